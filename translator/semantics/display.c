/* A script's globals that are written and never read are printed when it ends. Each gets an end
   probe, written here as script. */
#include "translator/semantics/elaboration.h"
#include "translator/syntax/syntax.h"

#include <string.h>

static void choose(struct variable *variable, enum use use, struct source_span span, void *data)
{
    (void)use;
    (void)span;
    struct elaboration *elaboration = data;
    struct variable_facts *facts = variable->facts;
    if (variable->scope != VARIABLE_GLOBAL || variable->script->source->kind != SOURCE_USER ||
        facts->reads || facts->is_displayed)
        return;
    facts->is_displayed = true;
    VECTOR_PUSH_IN(elaboration->arena, &elaboration->displayed, variable);
}

static int compare_names(const void *left, const void *right)
{
    const struct body *first = *(struct body *const *)left, *second = *(struct body *const *)right;
    int order = strcmp(first->function->name, second->function->name);
    return order ? order : (first->order > second->order) - (first->order < second->order);
}

/* In SystemTap's order: by first use, in the probes and then in the functions by name. */
void choose_displayed_globals(struct elaboration *elaboration)
{
    if (elaboration->translation->options->hide_globals)
        return;
    VECTOR_EACH (handler, &elaboration->program->handlers)
        each_use_in_body((*handler)->facts, choose, elaboration);
    body_list functions = {0};
    VECTOR_EACH (body, &elaboration->live)
        if ((*body)->function)
            VECTOR_PUSH(&functions, *body);
    VECTOR_SORT(&functions, compare_names);
    VECTOR_EACH (body, &functions)
        each_use_in_body(*body, choose, elaboration);
    VECTOR_RELEASE(&functions);
}

static const char *conversion(enum type type, const char *number)
{
    return type == TYPE_STRING ? "\\\"%#s\\\"" : number;
}

/* Adds "k1, k2", or their conversions. */
static void add_keys(struct text *text, const struct variable *global, bool as_conversions)
{
    for (unsigned index = 0; index < global->key_count; index++) {
        text_add(text, index ? "," : "");
        if (as_conversions)
            text_add(text, conversion(global->key_types[index], "%#d"));
        else
            text_add_format(text, "__key%u", index);
    }
}

static void add_indexed(struct text *text, const struct variable *global, bool as_conversions)
{
    text_add_format(text, "%s%s", global->name, global->key_count ? "[" : "");
    add_keys(text, global, as_conversions);
    text_add(text, global->key_count ? "]" : "");
}

static void add_printf(struct text *text, const struct variable *global)
{
    bool is_statistic = global->type == TYPE_STATISTIC;
    text_add(text, "printf(\"");
    add_indexed(text, global, true);
    if (!is_statistic)
        text_add_format(text, "=%s", conversion(global->type, "%d"));
    static const enum extractor shown[] = {EXTRACTOR_COUNT, EXTRACTOR_MIN, EXTRACTOR_MAX,
                                           EXTRACTOR_SUM, EXTRACTOR_AVG};
    for (size_t index = 0; is_statistic && index < COUNT_OF(shown); index++)
        text_add_format(text, " %s=%%#d", extractor_text(shown[index]));
    text_add(text, global->key_count ? "\\n\", " : "\\n\"");
    add_keys(text, global, false);
    if (!is_statistic)
        text_add_format(text, ", %s", global->key_count ? "__value" : global->name);
    for (size_t index = 0; is_statistic && index < COUNT_OF(shown); index++) {
        text_add_format(text, ", %s(", extractor_text(shown[index]));
        add_indexed(text, global, false);
        text_add(text, ")");
    }
    text_add(text, ")");
}

static void add_display(struct elaboration *elaboration, const struct variable *global)
{
    struct text text = {0};
    text_add(&text, "probe end { ");
    if (global->key_count) {
        text_add(&text, global->type == TYPE_STATISTIC ? "foreach ([" : "foreach (__value = [");
        add_keys(&text, global, false);
        text_add_format(&text, "] in %s-) ", global->name);
    } else if (global->type == TYPE_STATISTIC) {
        text_add_format(&text, "if (@count(%s) == 0) printf(\"%s @count=0x0\\n\") else ",
                        global->name, global->name);
    }
    add_printf(&text, global);
    text_add(&text, " }");
    struct script *script =
        parse_synthetic(elaboration->translation, text_string(&text), NULL, 0, global->span);
    text_release(&text);
    if (script)
        derive_probe(elaboration, script->probes.items[0]);
}

static bool is_typed(const struct variable *global)
{
    for (unsigned index = 0; index < global->key_count; index++)
        if (global->key_types[index] != TYPE_LONG && global->key_types[index] != TYPE_STRING)
            return false;
    return global->type;
}

void add_display_probes(struct elaboration *elaboration)
{
    const handler_list *handlers = &elaboration->program->handlers;
    size_t first = handlers->count;
    VECTOR_EACH (global, &elaboration->program->globals)
        settle_variable(*global);
    VECTOR_EACH (global, &elaboration->displayed)
        if (is_typed(*global))
            add_display(elaboration, *global);
    expand_program(elaboration);
    for (size_t index = first; index < handlers->count; index++)
        infer_body(elaboration, handlers->items[index]->facts);
}
