#include "runner/front/views/streams.h"

#include "runner/front/views/profile.h"

#define OTHERS "[others]"

static const struct metric spans = {"spans", "nanoseconds", "How long the spans have lasted",
                                    "name", .kind = PTAP_METRIC_HISTOGRAM},
                           instants = {"instants", "", "How many instants there have been", "name",
                                       .kind = PTAP_METRIC_COUNTER},
                           quantities = {"quantities", "", "The last value of each emit_counter",
                                         "name", .kind = PTAP_METRIC_GAUGE};

/* What follows a parenthesis is a call's arguments, which would give each call a row. */
static struct weight *add_to_row(struct metric *metric, const char *name, int64_t value,
                                 size_t most_rows)
{
    char *label = memory_format("%.*s", (int)(strcspn(name, "(") ?: strlen(name)), name);
    struct stack labels = {label, strlen(label) + 1, true};
    if (metric->weights.entries.count >= most_rows &&
        !table_get_bytes(&metric->weights, labels.bytes, labels.size))
        labels = (struct stack){OTHERS, sizeof OTHERS, true};
    struct weight *weight = metric_add(metric, labels, value);
    free(label);
    return weight;
}

void streams_add(metric_list *totals, const struct view_event *event, size_t most_rows)
{
    uint32_t kind = event->record.kind;
    int64_t value = event->record.value;
    if (kind == PTAP_EVENT_STACK) {
        profile_add(totals, event);
    } else if (kind == PTAP_EVENT_INSTANT) {
        add_to_row(metrics_obtain(totals, &instants), event->name, 1, most_rows);
    } else if (kind == PTAP_EVENT_COUNTER) {
        add_to_row(metrics_obtain(totals, &quantities), event->name, 0, most_rows)->value = value;
    } else if (kind != PTAP_EVENT_BEGIN) {
        struct metric *metric = metrics_obtain(totals, &spans);
        struct histogram_row *row = add_to_row(metric, event->name, value, most_rows)->histogram;
        histogram_add_bucket(row, &metric->weights.keys,
                             (struct ptap_row_bucket){1, ptap_fine_bucket(value)});
        histogram_add_count(row, 1, value, value);
    }
}
