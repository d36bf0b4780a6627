/* What translator/values/ may add to the program while pass 2 runs. */
#include "translator/semantics/elaboration.h"
#include "translator/syntax/syntax.h"

bool translation_add_text(struct translation *translation, const char *text,
                          struct source_span span)
{
    struct script *script = parse_synthetic(translation, text, NULL, 0, span);
    if (!script)
        return false;
    VECTOR_EACH (global, &script->globals)
        (*global)->is_private = false;
    VECTOR_EACH (function, &script->functions)
        (*function)->is_private = false;
    index_script(translation->elaboration, script);
    use_script(translation->elaboration, script);
    return true;
}

static struct node *parse_body(struct translation *translation, const char *start, const char *text,
                               struct node *const *arguments, size_t count, struct source_span span)
{
    char *whole = memory_format("function f() { %s%s\n}", start, text);
    struct script *script = parse_synthetic(translation, whole, arguments, count, span);
    free(whole);
    return script ? script->functions.items[0]->body : NULL;
}

struct node *translation_parse_expression(struct translation *translation, const char *text,
                                          struct node *const *arguments, size_t count,
                                          struct source_span span)
{
    struct node *body = parse_body(translation, "return ", text, arguments, count, span);
    return body ? body->items.items[0]->operand : NULL;
}

struct node *translation_parse_statements(struct translation *translation, const char *text,
                                          struct node *const *arguments, size_t count,
                                          struct source_span span)
{
    return parse_body(translation, "", text, arguments, count, span);
}

struct site *translation_copy_site(struct translation *translation, const struct site *site)
{
    struct site *copy = arena_copy(&translation->arena, site, sizeof *site);
    copy->handler = NULL;
    copy->group = 0;
    copy->flags |= PTAP_SITE_INTERNAL;
    return copy;
}

struct handler *translation_add_handler(struct translation *translation,
                                        const struct handler *beside, struct site *const *sites,
                                        size_t count, struct node *body)
{
    site_list list = {0};
    for (size_t index = 0; index < count; index++)
        VECTOR_PUSH_IN(&translation->arena, &list, sites[index]);
    struct probe model = *beside->probe;
    model.condition = NULL;
    model.pattern = NULL;
    return add_handler(translation->elaboration, &model, list, body);
}

void translation_add_prologue(struct translation *translation, struct handler *handler,
                              struct node *statement)
{
    VECTOR_PUSH_IN(&translation->arena, &handler->facts->prologue, statement);
}
