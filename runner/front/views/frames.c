#include "runner/front/views/frames.h"

#include <string.h>

static void add_named_frames(struct view *view, struct stack stack)
{
    for (size_t end = stack.size, start; end; end = start ? start - 1 : 0) {
        const char *separator = memrchr(stack.bytes, ';', end);
        start = separator ? separator + 1 - stack.bytes : 0;
        if (start == end)
            continue;
        void **word = table_slot_bytes(&view->words, stack.bytes + start, end - start);
        if (!*word)
            *word = arena_copy(&view->arena, stack.bytes + start, end - start);
        VECTOR_PUSH(&view->frames, {.name = *word});
    }
}

const frame_list *view_frames(struct view *view, struct stack stack)
{
    view->frames.count = 0;
    if (stack.is_named)
        add_named_frames(view, stack);
    else
        names_list_frames(view->names, (const struct ptap_stack_record *)stack.bytes, stack.size,
                          &view->frames);
    if (!view->frames.count)
        VECTOR_PUSH(&view->frames, {.name = "[no stack]"});
    return &view->frames;
}
