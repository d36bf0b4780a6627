#include "runtime/maps/rows.h"

#define BUCKETS_IN_ROW 1024

static bool is_allowed(struct ptap_context *context)
{
    if (!context->summary)
        ptap_error(context, "only a summary probe can export a metric");
    return context->summary;
}

static void add_samples(struct ptap_rows *rows, const int64_t *keys, unsigned string_keys,
                        struct ptap_statistic *statistic, const struct ptap_shape *shape)
{
    const struct ptap_distribution *distribution = ptap_distribution_of(statistic, shape);
    struct ptap_row_samples samples = {statistic->count, statistic->sum, statistic->min,
                                       statistic->max, 0};
    bool is_coarse = ptap_summary_is_for_scrape(rows->context->summary);
    uint32_t number = 0;
    for (int64_t count = ptap_distribution_next(distribution, &number); count;) {
        char *start =
            ptap_rows_start_row(rows, keys, string_keys, NULL,
                                sizeof samples + BUCKETS_IN_ROW * sizeof(struct ptap_row_bucket));
        struct ptap_row_bucket *buckets = (struct ptap_row_bucket *)(start + sizeof samples);
        for (; count && samples.buckets < BUCKETS_IN_ROW;
             number++, count = ptap_distribution_next(distribution, &number))
            if (is_coarse && samples.buckets &&
                ptap_fine_doubling(buckets[samples.buckets - 1].number) ==
                    ptap_fine_doubling(number))
                buckets[samples.buckets - 1].count += count;
            else
                buckets[samples.buckets++] = (struct ptap_row_bucket){count, number};
        __builtin_memcpy(start, &samples, sizeof samples);
        rows->next = (char *)(buckets + samples.buckets);
        samples = (struct ptap_row_samples){0};
    }
}

static void add_row(struct ptap_rows *rows, const int64_t *keys, unsigned string_keys,
                    const void *value, const struct ptap_shape *shape)
{
    if (rows->metric->kind == PTAP_METRIC_HISTOGRAM) {
        if (!ptap_is_empty(value))
            add_samples(rows, keys, string_keys, (struct ptap_statistic *)value, shape);
    } else if (rows->metric->kind != PTAP_METRIC_NOTE) {
        ptap_rows_add_number(rows, keys, string_keys, NULL, *(const int64_t *)value);
    } else if (*(const char *)value) {
        ptap_rows_add_number(rows, keys, string_keys, value, 1);
    }
}

void ptap_export(struct ptap_context *context, const struct ptap_metric *metric,
                 const int64_t *keys, unsigned string_keys, const void *value,
                 const struct ptap_shape *shape)
{
    if (!is_allowed(context))
        return;
    struct ptap_rows rows = ptap_rows_open(context, metric);
    add_row(&rows, keys, string_keys, value, shape);
    ptap_rows_close(&rows);
}

void ptap_export_map(struct ptap_context *context, const struct ptap_metric *metric,
                     struct ptap_map *map, const struct ptap_map_type *type)
{
    if (!is_allowed(context))
        return;
    struct ptap_rows rows = ptap_rows_open(context, metric);
    for (struct ptap_entry *entry = map->first; entry; entry = entry->next) {
        const void *value = ptap_entry_value(entry, type);
        add_row(&rows, entry->keys, type->string_keys,
                type->values == PTAP_STRINGS ? ptap_value_string(value) : value, type->shape);
    }
    ptap_rows_close(&rows);
}
