/* The sum of the weights that a script gives to stacks. Names are looked up only at the end. */
#include "runner/front/views/profile.h"
#include "runner/front/results/rows.h"
#include "runner/front/views/format.h"
#include "runner/front/views/frames.h"

#include <inttypes.h>
#include <string.h>

void profile_add(metric_list *metrics, const struct view_event *event)
{
    struct metric like = {event->name, event->detail,
                          .kind = event->record.is_gauge ? PTAP_METRIC_GAUGE : PTAP_METRIC_COUNTER};
    metric_add(metrics_obtain(metrics, &like), event->stack, event->record.value);
}

static void name_frames(struct text *frames, const struct metric *metric, const struct weight *row)
{
    text_truncate(frames, 0);
    text_add(frames, *metric->labels ? "" : metric->name);
    LABEL_EACH (label, metric, row) {
        text_add(frames, frames->length ? ";" : "");
        for (const char *next = label.value; *next; next++)
            text_add_character(frames, (char)(*next == ';' ? ':' : *next));
    }
}

static void add_doublings(struct metric *to, struct text *frames, const struct histogram_row *row,
                          const struct unit *unit)
{
    int64_t counts[DOUBLING_BUCKETS];
    size_t length = frames->length;
    histogram_by_doublings(row, counts);
    for (int bits = 1 - DOUBLING_BUCKETS / 2; bits < DOUBLING_BUCKETS / 2; bits++) {
        int64_t inner = bits ? (int64_t)1 << (abs(bits) - 1) : 0,
                outer = bits ? inner - 1 + inner : 0;
        if (!counts[DOUBLING_BUCKETS / 2 + bits])
            continue;
        text_truncate(frames, length);
        text_add_format(frames, ";%" PRId64 " to %" PRId64 " %s", bits < 0 ? -outer : inner,
                        bits < 0 ? -inner : outer, unit->is_time ? "ns" : unit->name);
        metric_add(to, (struct stack){frames->bytes, frames->length, true},
                   counts[DOUBLING_BUCKETS / 2 + bits]);
    }
}

static void add_rows(metric_list *metrics, const struct metric *metric, bool by_doublings)
{
    struct unit unit = unit_of(metric);
    struct text frames = {0};
    struct metric *to = metrics_obtain(
        metrics, by_doublings ? &(struct metric){.name = unit.counted, .unit = "count"}
                              : &(struct metric){.name = metric->name, .unit = unit.name});
    TABLE_EACH (entry, &metric->weights) {
        const struct weight *row = entry->value;
        name_frames(&frames, metric, row);
        if (by_doublings)
            add_doublings(to, &frames, row->histogram, &unit);
        else
            metric_add(to, (struct stack){frames.bytes, frames.length, true}, row->value);
    }
    text_release(&frames);
}

void profile_add_all(metric_list *metrics, const metric_list *from)
{
    VECTOR_EACH (metric, from) {
        if (!metric->labels)
            metrics_add_one(metrics, metric);
        else if (*unit_of(metric).counted)
            add_rows(metrics, metric, true);
        if (metric->labels && metric->kind != PTAP_METRIC_NOTE)
            add_rows(metrics, metric, false);
    }
}

const struct metric *profile_metric(const struct view *view)
{
    const char *colon = strchr(view->options->format, ':');
    VECTOR_EACH (metric, &view->metrics)
        if (colon && strcmp(metric->name, colon + 1) == 0)
            return metric;
    return view->metrics.items;
}

static int compare_names(const void *left_item, const void *right_item)
{
    const struct stack *left = left_item, *right = right_item;
    int order =
        memcmp(left->bytes, right->bytes, left->size < right->size ? left->size : right->size);
    return order ? order : (left->size > right->size) - (left->size < right->size);
}

weight_list profile_fold(struct view *view, const struct metric *metric)
{
    weight_list list = {0};
    if (!metric)
        return list;
    struct metric folded = {0};
    struct text names = {0};
    TABLE_EACH (entry, &metric->weights) {
        const struct weight *weight = entry->value;
        const frame_list *frames = view_frames(view, weight->stack);
        text_truncate(&names, 0);
        for (size_t index = frames->count; index-- > 0;) {
            const struct named_frame *frame = &frames->items[index];
            const char *name = frame->label ? frame->label : frame->name;
            text_add_bytes(&names, name, strlen(name) + 1);
            text_add_character(&names, (char)frame->kind);
        }
        metric_add(&folded, (struct stack){names.bytes, names.length, true}, weight->value);
    }
    TABLE_EACH (entry, &folded.weights) {
        struct weight weight = *(const struct weight *)entry->value;
        if (weight.value <= 0)
            continue;
        weight.stack.bytes = arena_copy(&view->arena, weight.stack.bytes, weight.stack.size);
        VECTOR_PUSH_IN(&view->arena, &list, weight);
    }
    VECTOR_SORT(&list, compare_names);
    table_release(&folded.weights);
    text_release(&names);
    return list;
}
