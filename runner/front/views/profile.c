/* The sum of the weights that a script gives to stacks. Names are looked up only at the end. */
#include "runner/front/views/profile.h"
#include "runner/front/views/format.h"
#include "runner/front/views/frames.h"

#include <string.h>

static struct metric *metric_for(struct view *view, const struct view_event *event)
{
    VECTOR_EACH (metric, &view->metrics)
        if (strcmp(metric->name, event->name) == 0)
            return metric;
    VECTOR_PUSH(&view->metrics, {.name = arena_string(&view->arena, event->name),
                                 .unit = arena_string(&view->arena, event->detail)});
    return &VECTOR_LAST(&view->metrics);
}

static void add_weight(struct table *weights, struct stack stack, int64_t value,
                       struct arena *arena)
{
    void **entry = table_slot_bytes(weights, stack.bytes, stack.size);
    struct weight *weight = *entry;
    if (!weight) {
        *entry = weight = arena_allocate(arena, sizeof *weight);
        stack.bytes = memcpy(arena_allocate(arena, stack.size + 1), stack.bytes, stack.size);
        weight->stack = stack;
    }
    weight->value = (int64_t)((uint64_t)weight->value + value);
}

void profile_add(struct view *view, const struct view_event *event)
{
    add_weight(&metric_for(view, event)->weights, event->stack, event->record.value, &view->arena);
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
    struct table folded = {0};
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
        add_weight(&folded, (struct stack){names.bytes, names.length, true}, weight->value,
                   &view->arena);
    }
    TABLE_EACH (entry, &folded) {
        const struct weight *weight = entry->value;
        if (weight->value > 0)
            VECTOR_PUSH_IN(&view->arena, &list, *weight);
    }
    VECTOR_SORT(&list, compare_names);
    table_release(&folded);
    text_release(&names);
    return list;
}
