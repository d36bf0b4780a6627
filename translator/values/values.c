/* The functions of translator/semantics/target_values.h: decides what kind of value a node is, and
   whether it belongs to the entry of a function that is returning. */
#include "translator/values/values.h"

#include "binary/values/machine.h"
#include "translator/values/clauses.h"
#include "translator/values/markers.h"
#include "translator/values/system_calls.h"
#include "translator/values/tracepoints.h"

#include <string.h>

static void release(void *state)
{
    struct values *values = state;
    TABLE_EACH (catalog, &values->catalogs)
        catalog_release(catalog->value);
    VECTOR_EACH (header, &values->headers)
        binary_close(*header);
    VECTOR_RELEASE(&values->headers);
    table_release(&values->catalogs);
    table_release(&values->modules);
    table_release(&values->details);
    table_release(&values->fetchers);
    table_release(&values->saved);
    table_release(&values->origins);
    table_release(&values->model_details);
    table_release(&values->fixed_layouts);
    terms_release(&values->terms);
    arena_release(&values->scratch);
}

struct values *values_of(struct translation *translation)
{
    struct values *values = translation_state(translation, "values", sizeof *values, release);
    values->translation = translation;
    return values;
}

static bool depends_on_site(const struct node *node)
{
    return node->kind == NODE_TARGET || node->kind == NODE_AT_VAR ||
           (node->kind == NODE_CAST && !node->module);
}

size_t sites_that_matter(const struct handler *handler, const struct node *node)
{
    return handler && handler->sites.count && depends_on_site(node) ? handler->sites.count : 1;
}

const struct site *site_at(const struct handler *handler, const struct node *node, size_t index)
{
    return handler && handler->sites.count && depends_on_site(node) ? handler->sites.items[index]
                                                                    : NULL;
}

static bool is_name(const struct node *node)
{
    return node->kind == NODE_TARGET && strcmp(node->name, "$$name") == 0;
}

/* Types matter only if the script follows a pointer that it holds. */
void values_partition(struct translation *translation, const site_list *sites,
                      const node_list *uses)
{
    struct values *values = values_of(translation);
    struct table groups = {0};
    struct text signature = {0};
    bool types_matter = false;
    VECTOR_EACH (use, uses)
        types_matter |= (*use)->kind == NODE_DEREFERENCE;
    for (size_t i = 0; sites->count > 1 && i < sites->count; i++) {
        text_truncate(&signature, 0);
        VECTOR_EACH (use, uses) {
            struct resolved resolved;
            if (!depends_on_site(*use))
                continue;
            if (provided_name(*use)) {
                struct call_variable variable = provided_at(sites->items[i], *use);
                text_add_format(&signature, "%d%s,", variable.type, variable.code);
                continue;
            }
            bool is_defined = resolve(values, sites->items[i], *use, &resolved);
            const struct type_detail *detail =
                is_defined && types_matter ? detail_of_resolved(values, *use, &resolved) : NULL;
            text_add_format(&signature, "%d%d%d%p,", is_defined,
                            is_defined && resolved_is_junk(&resolved),
                            is_defined && resolved.is_of_return, detail ? detail->layout : NULL);
        }
        arena_release(&values->scratch);
        void **group = table_slot(&groups, text_string(&signature));
        if (!*group)
            *group = (void *)groups.entries.count;
        sites->items[i]->group = (uintptr_t)*group - 1;
    }
    text_release(&signature);
    table_release(&groups);
}

static bool has_sites_of(const struct handler *handler, enum ptap_site_kind kind)
{
    return handler && handler->sites.count && handler->sites.items[0]->kind == kind;
}

static bool is_return(const struct handler *handler)
{
    return handler && handler->sites.count && site_is_return(handler->sites.items[0]) &&
           point_of(handler->sites.items[0]);
}

static bool has_entry(const struct handler *handler)
{
    return is_return(handler) || has_sites_of(handler, PTAP_SITE_SYSCALL_RETURN) ||
           has_sites_of(handler, PTAP_SITE_KPROBE_RETURN);
}

static bool has_name(const struct handler *handler)
{
    const struct code_point *point =
        handler && handler->sites.count ? point_of(handler->sites.items[0]) : NULL;
    return point && point->plt;
}

/* What stands for $address, $old or $new in a watchpoint's handler; otherwise NULL. */
static struct node *access_call(struct values *values, const struct handler *handler,
                                const struct node *node)
{
    struct arena *arena = &values->translation->arena;
    if (!(has_sites_of(handler, PTAP_SITE_DATA) || has_sites_of(handler, PTAP_SITE_KERNEL_DATA)) ||
        node->kind != NODE_TARGET || node->items.count || node->address_of)
        return NULL;
    if (strcmp(node->name, "$address") == 0 && !node->pretty)
        return node_call(arena, "_data_address", NULL, 0, node->span);
    bool is_new = strcmp(node->name, "$new") == 0;
    if (!is_new && strcmp(node->name, "$old") != 0)
        return NULL;
    return node_call(arena, node->pretty ? "_data_text" : "_data_value",
                     (struct node *[]){node_number(arena, is_new, node->span)}, 1, node->span);
}

/* What is known of a value without making anything of it. */
struct survey {
    bool is_defined, is_of_return, is_junk;
    const struct type_detail *detail;
};

/* A value that a module or a file qualifies is a global, which is read at the return. */
static struct survey survey_model(struct values *values, struct handler *handler,
                                  const struct node *node)
{
    bool is_local = node->kind == NODE_TARGET
                        ? strcmp(node->name, "$return") != 0 && strcmp(node->name, "$$return") != 0
                        : node->kind == NODE_AT_VAR && !node->module && !strchr(node->name, '@');
    return (struct survey){.is_defined =
                               !values->is_testing || model_defines(values, handler, node),
                           .is_of_return = !is_local};
}

static struct survey survey_of(struct values *values, struct handler *handler, struct node *node,
                               struct diagnostic **problem);

static bool are_children_defined(struct values *values, struct handler *handler, struct node *node)
{
    NODE_EACH_CHILD (place, node)
        if (!survey_of(values, handler, *place, NULL).is_defined)
            return false;
    return true;
}

static struct survey survey_sites(struct values *values, struct handler *handler, struct node *node,
                                  struct diagnostic **problem)
{
    struct survey survey = {.is_defined = true};
    const char *value = clause_value(values, handler, node);
    bool is_model = value && handler_is_model(handler);
    if (is_model)
        survey = survey_model(values, handler, node);
    for (size_t i = 0; !is_model && survey.is_defined && i < sites_that_matter(handler, node);
         i++) {
        struct resolved resolved;
        const struct site *site = site_at(handler, node, i);
        survey.is_defined = resolve(values, site, node, &resolved);
        survey.is_junk |= survey.is_defined && resolved_is_junk(&resolved);
        survey.is_of_return = resolved.is_of_return;
        if (!survey.is_defined && problem)
            *problem = resolve_problem(values, site, node, &resolved, "read");
        const struct type_detail *detail =
            survey.is_defined ? detail_of_resolved(values, node, &resolved) : NULL;
        survey.detail = !i || values_same_detail(detail, survey.detail) ? detail : NULL;
        arena_release(&values->scratch);
    }
    if (values->is_testing)
        clause_add(values, handler, "defined", survey.is_defined && !survey.is_junk, value, NULL);
    if (survey.is_defined)
        survey.detail = clause_note_detail(values, handler, value, survey.detail);
    return survey;
}

static struct survey survey_of(struct values *values, struct handler *handler, struct node *node,
                               struct diagnostic **problem)
{
    if (node->kind == NODE_ENTRY)
        return has_entry(handler) ? survey_of(values, handler, node->operand, NULL)
                                  : (struct survey){0};
    if (node->kind == NODE_DEFINED || provided_name(node) || (is_name(node) && has_name(handler)) ||
        access_call(values, handler, node))
        return (struct survey){.is_defined = true};
    if (!problem && !are_children_defined(values, handler, node))
        return (struct survey){0};
    if (!node_has_path(node))
        return (struct survey){.is_defined = true, .detail = node->detail};
    struct node copy = *node, operand;
    if (node->kind == NODE_DEREFERENCE && !node->operand->detail) {
        operand = *node->operand;
        operand.detail = survey_of(values, handler, node->operand, NULL).detail;
        copy.operand = &operand;
    }
    return survey_sites(values, handler, &copy, problem);
}

bool values_defined(struct translation *translation, struct handler *handler, struct node *node)
{
    struct values *values = values_of(translation);
    values->is_testing = true;
    struct survey survey = survey_of(values, handler, node, NULL);
    values->is_testing = false;
    return survey.is_defined && !survey.is_junk;
}

static struct node *refuse(struct values *values, const struct node *node,
                           struct diagnostic **problem, const char *message)
{
    *problem = diagnostic_new(&values->translation->diagnostics, node->span, "%s", message);
    return NULL;
}

static struct node *read_at_entry(struct values *values, struct handler *handler, struct node *node,
                                  struct diagnostic **problem)
{
    if (!has_entry(handler))
        return refuse(values, node, problem,
                      "@entry can be used only in a function's .return probe, or a system call's");
    struct node *call = entry_capture(values, handler, node->operand);
    call->detail = survey_of(values, handler, node->operand, NULL).detail;
    return call;
}

/* An index that is not a constant is known only at the return, so the path is cut before it. */
static struct node *read_snapshot(struct values *values, struct handler *handler, struct node *node,
                                  const struct type_detail *detail, struct diagnostic **problem)
{
    struct arena *arena = &values->translation->arena;
    size_t cut = 0;
    while (cut < node->items.count && (node->items.items[cut]->kind == NODE_MEMBER ||
                                       node->items.items[cut]->operand->kind == NODE_NUMBER))
        cut++;
    if (cut == node->items.count) {
        struct node *call = entry_capture(values, handler, node);
        call->detail = detail;
        return call;
    }
    struct node *head = node_copy(arena, node),
                *tail = node_new(arena, NODE_DEREFERENCE, node->span);
    head->items.count = cut;
    head->address_of = false;
    head->pretty = 0;
    tail->address_of = node->address_of;
    tail->pretty = node->pretty;
    for (size_t i = cut; i < node->items.count; i++)
        VECTOR_PUSH_IN(arena, &tail->items, node->items.items[i]);
    tail->operand = values_read(values->translation, handler, head, problem);
    return tail->operand ? fetcher_call(values, handler, tail, NULL, problem) : NULL;
}

static struct node *read_raw(struct values *values, struct node *node, struct diagnostic **problem)
{
    struct arena *arena = &values->translation->arena;
    node_list arguments = {0};
    const char *value;
    if (node->kind == NODE_UDEREF) {
        if (node->number != 1 && node->number != 2 && node->number != 4 && node->number != 8)
            return refuse(values, node, problem, "@uderef reads 1, 2, 4 or 8 bytes");
        VECTOR_PUSH_IN(arena, &arguments, node->operand);
        value = arena_format(arena, "PTAP_LOAD(%d, STAP_ARG_argument0)", (int)node->number);
    } else {
        const struct term *term = node->number >= 0 && node->number < INT16_MAX
                                      ? machine_register(&values->terms, node->number, 0)
                                      : NULL;
        if (!term)
            return refuse(values, node, problem, "no register has this number in DWARF");
        value = arena_format(arena,
                             term->operation == PTAP_OP_VECTOR
                                 ? "PTAP_COMPUTE(VECTOR, %d, 0, 0) /* pragma:needs:vectors */"
                                 : "PTAP_COMPUTE(REGISTER, %d, 0, 0)",
                             (int)term->number);
    }
    return fetcher_of_text(values, node, "long",
                           arena_format(arena, "    /* pure */\n    STAP_RETVALUE = %s;\n", value),
                           &arguments);
}

static struct node *read_value(struct values *values, struct handler *handler, struct node *node,
                               struct diagnostic **problem)
{
    struct translation *translation = values->translation;
    if (node->kind == NODE_ENTRY)
        return read_at_entry(values, handler, node, problem);
    if (!node_has_path(node))
        return read_raw(values, node, problem);
    if (provided_name(node))
        return provided_read(values, handler->sites.items[0], node);
    struct node *of_marker = marker_string(values, handler, node);
    if (of_marker)
        return of_marker;
    const char *of_tracepoint = tracepoint_string(site_at(handler, node, 0), node);
    if (of_tracepoint)
        return node_call(&translation->arena, of_tracepoint, NULL, 0, node->span);
    struct node *of_access = access_call(values, handler, node);
    if (of_access)
        return of_access;
    if (is_name(node) && has_name(handler))
        return node_call(&translation->arena, "ppfunc", NULL, 0, node->span);
    if (is_return(handler) && (node->kind == NODE_TARGET || node->kind == NODE_AT_VAR)) {
        struct survey survey = survey_sites(values, handler, node, problem);
        if (!survey.is_defined)
            return NULL;
        if (!survey.is_of_return) {
            clause_add(values, handler, "saved", 0, clause_value(values, handler, node), NULL);
            return read_snapshot(values, handler, node, survey.detail, problem);
        }
    }
    return fetcher_call(values, handler, node, NULL, problem);
}

/* Under --skip-badvars a missing value becomes 0, so a site that has it needs another handler. An
   optional probe that has no file yet is dropped, as it would be if that file never came. */
struct node *values_read(struct translation *translation, struct handler *handler,
                         struct node *node, struct diagnostic **problem)
{
    struct values *values = values_of(translation);
    struct node *value = read_value(values, handler, node, problem);
    if (value || !node_has_path(node))
        return value;
    if (translation->options->skip_bad_variables)
        clause_add(values, handler, "defined", 0, clause_value(values, handler, node), NULL);
    if (!handler_is_model(handler) || !(handler->probe->pattern->flags & PTAP_PATTERN_OPTIONAL) ||
        handler->probe->pattern->flags & PTAP_PATTERN_ANY_PROGRAM || node->kind == NODE_DEREFERENCE)
        return NULL;
    handler->probe->pattern->is_closed = true;
    return node->pretty ? node_string(&translation->arena, "", node->span)
                        : node_number(&translation->arena, 0, node->span);
}

struct node *values_write(struct translation *translation, struct handler *handler,
                          struct node *node, struct node *value, struct diagnostic **problem)
{
    struct values *values = values_of(translation);
    if (!node_has_path(node))
        return refuse(values, node, problem,
                      "only a variable, a member or an element can be assigned to");
    if (is_return(handler)) {
        struct survey survey = survey_sites(values, handler, node, problem);
        if (!survey.is_defined)
            return NULL;
        if (!survey.is_of_return)
            return refuse(values, node, problem,
                          "in a .return probe this is a copy made at the entry, and cannot be "
                          "written: use @entry($pointer)->member, or @var with a file or module");
    }
    return fetcher_call(values, handler, node, value, problem);
}

static void list_local(struct resolved *resolved, const struct site *site,
                       const struct local *local, struct text *text)
{
    struct frame *frame = &resolved->frame;
    struct value value;
    if (!local->name || local->is_hidden || strpbrk(local->name, "~.<"))
        return;
    if (local->kind == LOCAL_RESULT && site_is_return(site)
            ? scope_result(frame, &resolved->locals, local, &value)
            : scope_value(frame, &resolved->locals, local, &value))
        text_add_format(text, " $%s:%s", local->name, datatype_name(frame->arena, value.type));
}

void values_list(struct translation *translation, const struct site *site, struct text *text)
{
    struct values *values = values_of(translation);
    struct resolved resolved;
    struct value result;
    if (site_is_system_call(site)) {
        system_call_list(site, &values->scratch, text);
    } else if (site->kind == PTAP_SITE_DATA || site->kind == PTAP_SITE_KERNEL_DATA) {
        text_add(text, " $address:long $old:long $new:long");
    } else if (tracepoint_of(site)) {
        tracepoint_list_values(site, &values->scratch, text);
    } else if (marker_of(site)) {
        marker_list_values(site, &values->scratch, text);
    } else if (resolve_site(values, site, &resolved)) {
        if (site_is_return(site) && scope_result(&resolved.frame, &resolved.locals, NULL, &result))
            text_add_format(text, " $return:%s", datatype_name(&values->scratch, result.type));
        VECTOR_EACH (local, &resolved.locals)
            list_local(&resolved, site, local, text);
    }
    arena_release(&values->scratch);
}
