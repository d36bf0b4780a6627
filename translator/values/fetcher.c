/* Writes the function that reads, writes or shows one value at all the sites of a handler. A few
   distinct terms become the cases of a switch. Many become code for the interpreter, which costs
   the C compiler next to nothing, as does all that makes strings. */
#include "binary/values/machine.h"
#include "translator/values/clauses.h"
#include "translator/values/show.h"

#include <ctype.h>
#include <string.h>

#define CASES_MOST 32

struct fetcher {
    struct values *values;
    const struct node *node;
    node_list arguments;
    bool is_string, is_store, uses_vectors, uses_image, sees_kernel;
    size_t site_count;
    uint32_t *choices; /* for each site: an index in `terms`, or an offset in `showing` */
    uint64_t *entry_registers;
    struct table terms;
    struct showing showing;
    const struct type_detail *detail;
    const char *value; /* as a clause has it, if a site that is bound later has its own */
    struct text body;
};

static const struct term *term_at(const struct fetcher *fetcher, size_t index)
{
    const struct term *term;
    memcpy(&term, fetcher->terms.entries.items[index].key, sizeof term);
    return term;
}

const struct term *fetcher_store_term(const struct node *node, size_t count,
                                      struct resolved *resolved)
{
    struct frame *frame = &resolved->frame;
    const struct term *stored = term_leaf(frame->terms, PTAP_OP_ARGUMENT, count);
    const struct term *home = resolved->home ?: resolved->term;
    if (node->pretty || node_is_variable_set(node) || node->address_of)
        (void)frame_fail(frame, "only a variable, a member or an element can be assigned to");
    else if (frame->is_unset)
        (void)frame_absent(frame, "it has no place until the function's prologue has run");
    else if (frame->catalog)
        return value_write(frame, &resolved->value, stored);
    else if (home->operation == PTAP_OP_REGISTER)
        return term_unary(frame->terms, PTAP_OP_SET_REGISTER, stored, home->number);
    else
        (void)frame_fail(frame, "it can only be read");
    return NULL;
}

void fetcher_warn(struct values *values, const struct node *node, const struct resolved *resolved)
{
    if (resolved->lacks_debuginfo)
        report_warning(&values->translation->diagnostics, node->span, "%s is empty: %s", node->name,
                       resolved->frame.failure.message);
    if (resolved_is_junk(resolved))
        report_warning(&values->translation->diagnostics, node->span,
                       "$%s has not been set at the function's entry, so this is whatever its "
                       "place on the stack holds; a .statement probe can read its value",
                       resolved->local->name);
}

static bool add_site(struct fetcher *fetcher, size_t index, const struct site *site,
                     struct resolved *resolved)
{
    struct demands demands = {0};
    if (!resolve(fetcher->values, site, fetcher->node, resolved))
        return false;
    const struct term *term =
        fetcher->is_store
            ? fetcher_store_term(fetcher->node, fetcher->arguments.count - 1, resolved)
            : resolved->term;
    if (fetcher->is_store && !term)
        return false;
    fetcher_warn(fetcher->values, fetcher->node, resolved);
    if (!fetcher->value)
        clause_note_fixed(fetcher->values, fetcher->node, resolved);
    if (fetcher->is_string) {
        fetcher->choices[index] =
            show_resolved(&fetcher->showing, site, fetcher->node, resolved, &demands);
    } else {
        void **place = table_slot_bytes(&fetcher->terms, &term, sizeof term);
        if (!*place)
            *place = (void *)fetcher->terms.entries.count;
        fetcher->choices[index] = (uintptr_t)*place - 1;
        demands_add(&demands, term);
    }
    fetcher->uses_vectors |= demands.vectors;
    fetcher->uses_image |= demands.image;
    fetcher->sees_kernel |= catalog_is_kernels(fetcher->values, resolved->frame.catalog);
    fetcher->entry_registers[index] = demands.entry_registers;
    const struct type_detail *detail = detail_of_resolved(fetcher->values, fetcher->node, resolved);
    fetcher->detail = !index || values_same_detail(detail, fetcher->detail) ? detail : NULL;
    return true;
}

static bool is_uniform(const struct fetcher *fetcher)
{
    for (size_t i = 1; i < fetcher->site_count; i++)
        if (fetcher->choices[i] != fetcher->choices[0])
            return false;
    return true;
}

/* Returns the C for the current site's choice. */
static const char *write_choices(struct fetcher *fetcher, struct handler *handler)
{
    struct arena *arena = &fetcher->values->translation->arena;
    if (is_uniform(fetcher))
        return arena_format(arena, "%u", fetcher->choices[0]);
    text_add(&fetcher->body, "    static const uint32_t choices[] = {");
    for (size_t i = 0; i < fetcher->site_count; i++) {
        text_add_format(&fetcher->body, i % 16 ? "%u," : "\n        %u,", fetcher->choices[i]);
        if (!handler->sites.items[i]->data)
            handler->sites.items[i]->data = arena_format(arena, "(void *)%zu", i);
    }
    text_add(&fetcher->body, "};\n");
    return "choices[PTAP_SITE_NUMBER]";
}

static void write_switch(struct fetcher *fetcher, struct handler *handler)
{
    struct text *body = &fetcher->body;
    size_t count = fetcher->terms.entries.count;
    if (count > 1)
        text_add_format(body, "    switch (%s) {\n", write_choices(fetcher, handler));
    for (size_t i = 0; i < count; i++) {
        if (count > 1)
            text_add_format(body, "    case %zu:\n    ", i);
        text_add(body, "    STAP_RETVALUE = ");
        write_term(body, term_at(fetcher, i));
        text_add(body, count > 1 ? ";\n        break;\n" : ";\n");
    }
    text_add(body, count > 1 ? "    }\n" : "");
}

static void encode_terms(struct fetcher *fetcher)
{
    size_t count = fetcher->terms.entries.count;
    uint32_t *offsets = memory_resize(NULL, count, sizeof *offsets);
    for (size_t i = 0; i < count; i++) {
        offsets[i] = fetcher->showing.whole.length;
        encode_value(&fetcher->showing.whole, term_at(fetcher, i));
    }
    for (size_t i = 0; i < fetcher->site_count; i++)
        fetcher->choices[i] = offsets[fetcher->choices[i]];
    free(offsets);
}

static void write_arguments(struct fetcher *fetcher, const char *indent)
{
    text_add_format(&fetcher->body, "%sconst uint64_t arguments[] = {", indent);
    for (size_t i = 0; i < fetcher->arguments.count; i++)
        text_add_format(&fetcher->body, "STAP_ARG_argument%zu, ", i);
    text_add(&fetcher->body, "0};\n");
}

/* At a site that is bound at run time, the interpreter runs the code that came with the binding. */
static void write_bound(struct fetcher *fetcher, uint32_t slot)
{
    struct text *body = &fetcher->body;
    text_add(body, "    if (PTAP_IS_BOUND) {\n");
    write_arguments(fetcher, "        ");
    text_add_format(
        body,
        fetcher->is_string
            ? "        ptap_value_show(CONTEXT, STAP_RETVALUE, PTAP_FETCH(%u), arguments);\n"
            : "        STAP_RETVALUE = ptap_value_run(CONTEXT, PTAP_FETCH(%u), arguments);\n",
        slot);
    if (fetcher->is_store)
        text_add_format(body, "        STAP_RETVALUE = STAP_ARG_argument%zu;\n",
                        fetcher->arguments.count - 1);
    text_add(body, "        goto out;\n    }\n");
}

static void write_code(struct fetcher *fetcher, struct handler *handler)
{
    struct text *body = &fetcher->body;
    if (!fetcher->is_string)
        encode_terms(fetcher);
    text_add(body, "    static const char code[] =\n        ");
    write_literal(body, text_string(&fetcher->showing.whole), fetcher->showing.whole.length);
    text_add(body, ";\n");
    write_arguments(fetcher, "    ");
    const char *start = write_choices(fetcher, handler);
    text_add_format(body,
                    fetcher->is_string
                        ? "    ptap_value_show(CONTEXT, STAP_RETVALUE, code, %s, arguments);\n"
                        : "    STAP_RETVALUE = ptap_value_run(CONTEXT, code, %s, arguments);\n",
                    start);
}

static const char *name_for(struct values *values, const struct node *node)
{
    struct text spelling = {0}, name = {0};
    print_node(&spelling, node);
    text_add(&name, "__value_");
    for (const char *at = text_string(&spelling); *at && name.length < 48; at++)
        if (isalnum((unsigned char)*at) && isascii(*at))
            text_add_character(&name, *at);
        else if (name.bytes[name.length - 1] != '_')
            text_add_character(&name, '_');
    const char *result =
        arena_format(&values->translation->arena, "%s%s%u", name.bytes,
                     name.bytes[name.length - 1] == '_' ? "" : "_", ++values->serial);
    text_release(&spelling);
    text_release(&name);
    return result;
}

static void add_parameters(struct text *text, size_t count, const char *suffix)
{
    for (size_t i = 0; i < count; i++)
        text_add_format(text, "%sargument%zu%s", i ? ", " : "", i, suffix);
}

/* Under --skip-badvars what cannot be read at run time is 0 as well. */
static void add_function(struct values *values, const struct node *node, const char *name,
                         const char *type, const char *body, size_t count)
{
    bool skips = values->translation->options->skip_bad_variables && strcmp(type, "long") == 0;
    struct text text = {0};
    text_add_format(&text, "%%{\n#include \"runtime/values/access.h\"\n%%}\nfunction %s%s:%s(",
                    name, skips ? "_or_fail" : "", type);
    add_parameters(&text, count, ":long");
    text_add_format(&text, ") %%{\n%s%%}\n", body);
    if (skips) {
        text_add_format(&text, "function %s:long(", name);
        add_parameters(&text, count, ":long");
        text_add_format(&text, ") { try { return %s_or_fail(", name);
        add_parameters(&text, count, "");
        text_add(&text, ") } catch { return 0 } }\n");
    }
    translation_add_text(values->translation, text_string(&text), node->span);
    text_release(&text);
}

/* A function's errors are reported at the place for which it was made, so only handlers that came
   from the same place in the script share one. */
struct node *fetcher_of_text(struct values *values, const struct node *node, const char *type,
                             const char *body, const node_list *arguments)
{
    struct arena *arena = &values->translation->arena;
    char *key = memory_format("%s %zu %s", span_text(arena, node->span), arguments->count, body);
    const char *name = table_get(&values->fetchers, key);
    if (!name) {
        name = name_for(values, node);
        *table_slot(&values->fetchers, key) = (void *)name;
        add_function(values, node, name, type, body, arguments->count);
    }
    free(key);
    return node_call(arena, name, arguments->items, arguments->count, node->span);
}

static struct node *make_call(struct fetcher *fetcher, struct handler *handler)
{
    struct text *body = &fetcher->body;
    const struct term *only = fetcher->terms.entries.count == 1 ? term_at(fetcher, 0) : NULL;
    if (only && only->operation == PTAP_OP_CONSTANT && !fetcher->arguments.count) {
        clause_add(fetcher->values, handler, "constant", (int64_t)only->number, fetcher->value,
                   NULL);
        return node_number(&fetcher->values->translation->arena, (int64_t)only->number,
                           fetcher->node->span);
    }
    uint32_t slot = fetcher->value ? handler->slot_count++ : 0;
    text_add(body, fetcher->is_store ? "" : "    /* pure */\n");
    text_add(body, fetcher->uses_vectors ? "    /* pragma:needs:vectors */\n" : "");
    text_add(body, fetcher->uses_image ? "    /* pragma:needs:image */\n" : "");
    text_add(body, fetcher->sees_kernel ? "    PTAP_SEES_KERNEL;\n" : "");
    if (fetcher->value)
        write_bound(fetcher, slot);
    if (fetcher->site_count && (fetcher->is_string || fetcher->terms.entries.count > CASES_MOST))
        write_code(fetcher, handler);
    else
        write_switch(fetcher, handler);
    if (fetcher->is_store)
        text_add_format(body, "    STAP_RETVALUE = STAP_ARG_argument%zu;\n",
                        fetcher->arguments.count - 1);
    if (handler)
        entry_save_registers(fetcher->values, handler, fetcher->entry_registers,
                             fetcher->site_count, fetcher->node->span);
    struct node *call =
        fetcher_of_text(fetcher->values, fetcher->node, fetcher->is_string ? "string" : "long",
                        text_string(body), &fetcher->arguments);
    bool skips = fetcher->values->translation->options->skip_bad_variables;
    clause_add(fetcher->values, handler,
               fetcher->is_store ? "write"
               : skips           ? "skip"
                                 : "read",
               slot, fetcher->value, call->name);
    return call;
}

struct node *fetcher_call(struct values *values, struct handler *handler, struct node *node,
                          struct node *stored, struct diagnostic **problem)
{
    struct fetcher fetcher = {.values = values,
                              .node = node,
                              .arguments = resolve_arguments(values, node),
                              .is_string = node->pretty || node_is_variable_set(node),
                              .is_store = stored != NULL,
                              .site_count = sites_that_matter(handler, node),
                              .value = clause_value(values, handler, node)};
    if (fetcher.value && handler_is_model(handler)) {
        fetcher.site_count = 0;
        fetcher.uses_image = node->kind == NODE_AT_VAR;
    }
    if (stored)
        VECTOR_PUSH_IN(&values->translation->arena, &fetcher.arguments, stored);
    fetcher.choices = memory_resize(NULL, fetcher.site_count, sizeof *fetcher.choices);
    fetcher.entry_registers = memory_resize(NULL, fetcher.site_count, sizeof(uint64_t));
    *problem = NULL;
    for (size_t i = 0; i < fetcher.site_count && !*problem; i++) {
        const struct site *site = site_at(handler, node, i);
        struct resolved resolved;
        if (!add_site(&fetcher, i, site, &resolved))
            *problem = resolve_problem(values, site, node, &resolved, stored ? "write" : "read");
        arena_release(&values->scratch);
    }
    struct node *call = *problem ? NULL : make_call(&fetcher, handler);
    if (call)
        call->detail = clause_note_detail(values, handler, fetcher.value, fetcher.detail);
    free(fetcher.choices);
    free(fetcher.entry_registers);
    table_release(&fetcher.terms);
    showing_release(&fetcher.showing);
    text_release(&fetcher.body);
    return call;
}
