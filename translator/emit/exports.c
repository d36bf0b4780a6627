/* @export_counter and its siblings: see runtime/maps/rows.h. */
#include "translator/emit/emitter.h"

/* Returns the name of a static that describes it. */
static const char *describe(struct emitter *emitter, const struct exported *metric)
{
    const char *name = new_name(emitter, "metric"), *labels = metric->labels;
    if (metric->kind == PTAP_METRIC_NOTE)
        labels = c_format(emitter, "%s%s" PTAP_NOTE_LABEL, labels, *labels ? "," : "");
    line(emitter, "static const struct ptap_metric %s = {%d, %u, {%s, %s, %s, %s}};", name,
         metric->kind, metric->key_count, c_string(emitter, metric->name),
         c_string(emitter, labels), c_string(emitter, metric->unit),
         c_string(emitter, metric->help));
    emitter->body->must_finish = true;
    return name;
}

static bool declare(struct node *node, void *emitter)
{
    if (node->kind == NODE_EXPORT)
        line(emitter, "ptap_rows_declare(context, &%s);", describe(emitter, node->exported));
    return true;
}

void emit_metrics(struct emitter *emitter, const struct handler *handler)
{
    node_walk(handler->body, declare, emitter);
}

/* The keys come first, since working one out could delete the element. */
static void export_row(struct emitter *emitter, const struct node *node, const char *metric)
{
    const struct c_value *keys = emit_values(emitter, &node->items, node->operand);
    const char *value, *shape = "NULL";
    if (node->exported->kind == PTAP_METRIC_HISTOGRAM) {
        value = emit_statistic(emitter, node->operand);
        shape = c_format(emitter, "&shape_%s", named_variable(node->operand)->identifier);
    } else {
        struct c_value given = emit_value(emitter, node->operand);
        value = given.is_string ? given.text : c_format(emitter, "&(int64_t){%s}", given.text);
    }
    unsigned string_keys = 0;
    for (size_t index = 0; index < node->items.count; index++)
        string_keys |= (unsigned)keys[index].is_string << index;
    fill_cells(emitter, keys, node->items.count);
    line(emitter, "ptap_export(context, &%s, %s, %#x, %s, %s);", metric,
         node->items.count ? "cells" : "NULL", string_keys, value, shape);
}

struct c_value emit_export(struct emitter *emitter, const struct node *node)
{
    unsigned strings = emitter->body->strings;
    const char *metric = describe(emitter, node->exported);
    if (exports_array(node))
        line(emitter, "ptap_export_map(context, &%s, %s);", metric,
             map_arguments(emitter, node->operand->variable));
    else
        export_row(emitter, node, metric);
    check(emitter, node);
    emitter->body->strings = strings;
    return (struct c_value){"0", .is_stable = true};
}
