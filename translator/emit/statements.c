/* Statements. Loops are C's own; `try`, `return` and `next` are jumps. */
#include "translator/emit/emitter.h"

#define SCOPE_STATEMENTS_MAX 64
/* Past this depth an `else` is a jump, since clang would refuse a long chain of nested ones. */
#define NESTED_ELSE_MAX 12

static void emit_statement(struct emitter *emitter, const struct node *node);

static const char *emit_condition(struct emitter *emitter, const struct node *node)
{
    unsigned strings = emitter->body->strings;
    const char *text = emit_value(emitter, node).text;
    emitter->body->strings = strings;
    return text;
}

static size_t action_count(const struct node *node)
{
    return node->kind == NODE_BLOCK && node->items.count ? node->items.count : 1;
}

void emit_counted(struct emitter *emitter, const struct node *node, bool always)
{
    const bool *given = emitter->limits.given;
    bool is_exact =
        (given[LIMIT_ACTIONS] || given[LIMIT_ACTIONS_ALONE]) && users_span(node->span).source;
    if (always || is_exact)
        spend_actions(emitter, action_count(node), node);
    emit_statement(emitter, node);
}

static void emit_if(struct emitter *emitter, const struct node *node)
{
    line(emitter, "if (%s) {", emit_condition(emitter, node->condition));
    emit_counted(emitter, node->then, false);
    if (node->otherwise && emitter->body->depth > NESTED_ELSE_MAX) {
        const char *end = new_name(emitter, "end_if");
        line(emitter, "goto %s;", end);
        line(emitter, "}");
        emit_counted(emitter, node->otherwise, false);
        label(emitter, end);
        return;
    }
    if (node->otherwise) {
        line(emitter, "} else {");
        emit_counted(emitter, node->otherwise, false);
    }
    line(emitter, "}");
}

/* Closes the C loop. `entry` is NULL unless that walks an array. */
static void emit_loop_body(struct emitter *emitter, const struct node *node, const char *entry)
{
    const struct node *step = node->kind == NODE_FOR ? node->step : NULL;
    struct loop loop = {step ? new_name(emitter, "step") : NULL, .node = node, .entry = entry,
                        .outer = emitter->body->loop};
    emitter->body->loop = &loop;
    spend_actions(emitter, action_count(node->body), node);
    emit_statement(emitter, node->body);
    emitter->body->loop = loop.outer;
    if (loop.is_continued)
        label(emitter, loop.step_label);
    if (step)
        emit_discarded(emitter, step);
    line(emitter, "}");
}

static void emit_continue(struct emitter *emitter)
{
    struct loop *loop = emitter->body->loop;
    if (loop->step_label) {
        loop->is_continued = true;
        line(emitter, "goto %s;", loop->step_label);
    } else {
        line(emitter, "continue;");
    }
}

static void emit_for(struct emitter *emitter, const struct node *node)
{
    if (node->initial)
        emit_discarded(emitter, node->initial);
    line(emitter, "for (;;) {");
    if (node->condition) {
        line(emitter, "if (!%s)", emit_condition(emitter, node->condition));
        line(emitter, "    break;");
    }
    emit_loop_body(emitter, node, NULL);
}

static void store_cell(struct emitter *emitter, const struct node *target, const char *text)
{
    emit_store(emitter, target->variable, (struct c_value){.text = text});
}

/* The name of a variable that holds how many rounds are left, or NULL. */
static const char *emit_limit(struct emitter *emitter, const struct node *node)
{
    return node->limit ? new_long(emitter, emit_value(emitter, node->limit).text).text : NULL;
}

static const char *within_limit(struct emitter *emitter, const char *limit)
{
    return limit ? c_format(emitter, " && %s-- > 0", limit) : "";
}

static void emit_foreach_bucket(struct emitter *emitter, const struct node *node)
{
    const struct node *operand = node->base->operand;
    const char *limit = emit_limit(emitter, node);
    const char *statistic = emit_statistic(emitter, operand);
    const char *index = new_name(emitter, "bucket");
    line(emitter, "for (int64_t %s = 0; %s < shape_%s.buckets%s; %s++) {", index, index,
         named_variable(operand)->identifier, within_limit(emitter, limit), index);
    store_cell(emitter, node->keys->items.items[0], index);
    if (node->value)
        store_cell(emitter, node->value,
                   c_format(emitter, "ptap_bucket(%s, %s)", statistic, index));
    emit_loop_body(emitter, node, NULL);
}

/* The name of an array of the slice's keys, or NULL if every entry is in it. */
static const char *emit_slice(struct emitter *emitter, const struct node *node)
{
    if (!given_keys(&node->items))
        return NULL;
    const struct c_value *keys = emit_values(emitter, &node->items, NULL);
    struct text cells = {0};
    for (size_t i = 0; i < node->items.count; i++)
        text_add_format(&cells, "%s%s", i ? ", " : "",
                        as_cell(emitter, stabilize(emitter, keys[i])));
    const char *name = new_name(emitter, "slice");
    line(emitter, "const int64_t %s[] = {%s};", name, text_string(&cells));
    text_release(&cells);
    emitter->body->other_bytes += node->items.count * BYTES_PER_CELL;
    return name;
}

static void bind_entry(struct emitter *emitter, const struct node *node, const char *entry)
{
    const struct variable *map = node->base->variable;
    for (size_t i = 0; i < map->key_count; i++)
        store_cell(emitter, node->keys->items.items[i],
                   c_format(emitter,
                            map->key_types[i] == TYPE_STRING ? "PTAP_STRING(%s->keys[%zu])"
                                                             : "%s->keys[%zu]",
                            entry, i));
    if (node->value && map->type != TYPE_STATISTIC)
        store_cell(emitter, node->value,
                   c_format(emitter, "ptap_value_%s(ptap_entry_value(%s, &type_%s))",
                            type_text(map->type), entry, map->identifier));
}

/* Whether nothing that the body runs can undo the order which its foreach gives the array. */
static bool stays_sorted(const struct emitter *emitter, const struct variable *map)
{
    VECTOR_EACH (use, &emitter->body->effects->globals)
        if (use->global == map && use->access & ~(ACCESS_READ | ACCESS_CLEAR))
            return false;
    return emitter->globals[map->index].sorts == 1;
}

/* A foreach inside another loop, as for each slice in turn, sorts only the first time if it can. */
static void emit_sort(struct emitter *emitter, const struct node *node, const char *limit)
{
    const struct variable *map = node->base->variable;
    struct c_function *body = emitter->body;
    bool is_once = body->loop && !limit && stays_sorted(emitter, map);
    if (is_once) {
        line(emitter, "if (!is_sorted[%u]) {", body->sort_flags);
        line(emitter, "is_sorted[%u] = true;", body->sort_flags++);
    }
    if (node->sort.extractor == EXTRACTOR_PERCENTILE && !node->sort.column)
        line(emitter, "ptap_map_note_percentiles(context, %s, %d, %d);",
             map_arguments(emitter, map), node->sort.part, node->sort.whole);
    line(emitter, "ptap_map_sort(context, %s, (struct ptap_order){%d, %u, %s}, %s);",
         map_arguments(emitter, map), node->sort.direction, node->sort.column,
         extractor_name(node->sort.extractor, map), limit ? limit : c_number(emitter, INT64_MAX));
    if (is_once)
        line(emitter, "}");
}

/* As in SystemTap, the limit counts the entries that are outside the slice too. */
static void emit_foreach_entry(struct emitter *emitter, const struct node *node)
{
    const struct variable *map = node->base->variable;
    const char *limit = emit_limit(emitter, node);
    const char *slice = emit_slice(emitter, node);
    if (node->sort.direction)
        emit_sort(emitter, node, limit);
    const char *entry = new_name(emitter, "entry");
    if (slice)
        slice = c_format(emitter, "&type_%s, %s, %#x", map->identifier, slice,
                         given_keys(&node->items));
    if (slice && !limit)
        line(emitter,
             "for (struct ptap_entry *%s = ptap_slice_first(context, &%s, %s); %s; "
             "%s = ptap_slice_next(context, %s, %s)) {",
             entry, variable_text(emitter, map), slice, entry, entry, entry, slice);
    else
        line(emitter, "for (struct ptap_entry *%s = %s.first; %s%s; %s = %s->next) {", entry,
             variable_text(emitter, map), entry, within_limit(emitter, limit), entry, entry);
    if (slice && limit) {
        line(emitter, "ptap_host_yield(context);");
        line(emitter, "if (!ptap_entry_matches(%s, %s))", entry, slice);
        line(emitter, "    continue;");
    }
    bind_entry(emitter, node, entry);
    emit_loop_body(emitter, node, entry);
}

static void emit_try(struct emitter *emitter, const struct node *node)
{
    struct c_function *body = emitter->body;
    const char *outer = body->failure;
    const char *handler = new_name(emitter, "catch");
    body->failure = handler;
    emit_counted(emitter, node->body, false);
    body->failure = outer;
    line(emitter, "if (false) {");
    label(emitter, handler);
    line(emitter, "if (!ptap_catch(context, %s))",
         node->value ? variable_text(emitter, node->value->variable) : "NULL");
    line(emitter, "    goto out;");
    if (node->otherwise)
        emit_counted(emitter, node->otherwise, false);
    line(emitter, "}");
}

static void emit_return(struct emitter *emitter, const struct node *node)
{
    enum type type = emitter->body->function->type;
    if (node->operand) {
        struct c_value value = emit_value(emitter, node->operand);
        if (type != TYPE_NONE)
            line(emitter, type == TYPE_STRING ? "ptap_string_copy(result, %s);" : "result = %s;",
                 value.text);
    }
    line(emitter, "goto out;");
}

static void emit_simple(struct emitter *emitter, const struct node *node)
{
    switch (node->kind) {
    case NODE_IF:
        emit_if(emitter, node);
        break;
    case NODE_FOR:
        emit_for(emitter, node);
        break;
    case NODE_FOREACH:
        (node->base->kind == NODE_HISTOGRAM ? emit_foreach_bucket : emit_foreach_entry)(emitter,
                                                                                        node);
        break;
    case NODE_DELETE:
        emit_delete(emitter, node->operand);
        break;
    case NODE_TRY:
        emit_try(emitter, node);
        break;
    case NODE_RETURN:
        emit_return(emitter, node);
        break;
    case NODE_NEXT:
        if (emitter->body->function)
            line(emitter, "context->unwinding = PTAP_UNWINDING_NEXT;");
        line(emitter, "goto out;");
        break;
    case NODE_BREAK:
        line(emitter, "break;");
        break;
    case NODE_CONTINUE:
        emit_continue(emitter);
        break;
    default:
        emit_discarded(emitter, node->operand);
    }
}

/* The C compiler checks each goto against each declaration in scope, so a long block is cut into
   short ones. */
static void emit_block(struct emitter *emitter, const node_list *items)
{
    bool is_cut = items->count > SCOPE_STATEMENTS_MAX;
    for (size_t i = 0; i < items->count; i++) {
        if (is_cut && i % SCOPE_STATEMENTS_MAX == 0)
            line(emitter, i ? "} {" : "{");
        emit_statement(emitter, items->items[i]);
    }
    if (is_cut)
        line(emitter, "}");
}

static void emit_statement(struct emitter *emitter, const struct node *node)
{
    if (node->kind == NODE_BLOCK) {
        emit_block(emitter, &node->items);
        return;
    }
    mark_line(emitter, node->span);
    cover(emitter, "line", "", node->span);
    unsigned strings = emitter->body->strings;
    emit_simple(emitter, node);
    emitter->body->strings = strings;
}
