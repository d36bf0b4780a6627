#include "runner/front/results/metrics.h"

#include <string.h>

struct metric *metrics_find(const metric_list *list, const struct metric *like)
{
    VECTOR_EACH (metric, list)
        if (strcmp(metric->name, like->name) == 0 &&
            (metric->labels && like->labels
                 ? metric->kind == like->kind && strcmp(metric->labels, like->labels) == 0
                 : metric->labels == like->labels))
            return metric;
    return NULL;
}

static struct metric empty_copy(const struct metric *like)
{
    struct metric metric = {.kind = like->kind};
    struct arena *arena = &metric.weights.keys;
    metric.name = arena_string(arena, like->name);
    metric.unit = arena_string(arena, like->unit);
    metric.help = arena_string(arena, like->help ?: "");
    metric.labels = like->labels ? arena_string(arena, like->labels) : NULL;
    return metric;
}

struct metric *metrics_obtain(metric_list *list, const struct metric *like)
{
    struct metric *metric = metrics_find(list, like);
    if (metric)
        return metric;
    VECTOR_PUSH(list, empty_copy(like));
    return &VECTOR_LAST(list);
}

void metric_clear(struct metric *metric)
{
    struct metric empty = empty_copy(metric);
    table_release(&metric->weights);
    *metric = empty;
}

struct weight *metric_add(struct metric *metric, struct stack stack, int64_t value)
{
    struct table *weights = &metric->weights;
    void **entry = table_slot_bytes(weights, stack.bytes, stack.size);
    struct weight *weight = *entry;
    if (!weight) {
        *entry = weight = ARENA_NEW(&weights->keys, struct weight);
        weight->stack = stack;
        weight->stack.bytes = VECTOR_LAST(&weights->entries).key;
        if (metric->kind == PTAP_METRIC_HISTOGRAM)
            weight->histogram = ARENA_NEW(&weights->keys, struct histogram_row);
    }
    weight->value = metric->kind == PTAP_METRIC_NOTE ? 1 : wrapping_sum(weight->value, value);
    return weight;
}

void metric_add_weight(struct metric *metric, struct stack stack, const struct weight *weight)
{
    struct weight *sum = metric_add(metric, stack, weight->value);
    if (sum->histogram)
        histogram_add_change(sum->histogram, &metric->weights.keys, weight->histogram, NULL);
}

int64_t metric_total(const struct metric *metric)
{
    int64_t total = 0;
    TABLE_EACH (entry, &metric->weights)
        total = wrapping_sum(total, ((const struct weight *)entry->value)->value);
    return total;
}

unsigned metric_label_count(const struct metric *metric)
{
    unsigned count = *metric->labels != 0;
    for (const char *next = metric->labels; *next; next++)
        count += *next == ',';
    return count;
}

void metrics_add_one(metric_list *to, const struct metric *metric)
{
    struct metric *sum = metrics_obtain(to, metric);
    TABLE_EACH (entry, &metric->weights) {
        const struct weight *weight = entry->value;
        metric_add_weight(sum, weight->stack, weight);
    }
}

void metrics_add(metric_list *to, const metric_list *from)
{
    VECTOR_EACH (metric, from)
        metrics_add_one(to, metric);
}

static int64_t amount_of(const struct weight *weight)
{
    return weight->histogram ? weight->histogram->count : weight->value;
}

/* A row that has gone down was deleted and has started again. A stack's total goes down only where
   it had an estimate in it, such as of a call that had not returned. */
static void add_change(struct metric *sum, const struct weight *now, const struct weight *before)
{
    if (!before || (sum->labels && amount_of(now) < amount_of(before))) {
        if (amount_of(now))
            metric_add_weight(sum, now->stack, now);
        return;
    }
    if (amount_of(now) <= amount_of(before))
        return;
    struct weight *change =
        metric_add(sum, now->stack, wrapping_difference(now->value, before->value));
    if (change->histogram)
        histogram_add_change(change->histogram, &sum->weights.keys, now->histogram,
                             before->histogram);
}

void metrics_add_change(metric_list *to, const metric_list *now, const metric_list *before)
{
    VECTOR_EACH (metric, now) {
        struct metric *sum = metrics_obtain(to, metric);
        bool grows = metric->kind == PTAP_METRIC_COUNTER || metric->kind == PTAP_METRIC_HISTOGRAM;
        const struct metric *earlier = metrics_find(before, metric);
        TABLE_EACH (entry, &metric->weights) {
            const struct weight *weight = entry->value;
            if (!grows)
                metric_add_weight(sum, weight->stack, weight);
            else
                add_change(sum, weight,
                           earlier ? table_get_bytes(&earlier->weights, entry->key, entry->key_size)
                                   : NULL);
        }
    }
}

void metrics_release(metric_list *list)
{
    VECTOR_EACH (metric, list)
        table_release(&metric->weights);
    VECTOR_RELEASE(list);
}
