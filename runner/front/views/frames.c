#include "runner/front/views/frames.h"

#include "runner/link/packets.h"

#include <string.h>

enum {
    LIST_START = 2, /* a zero, with which no stack of names starts; and whether it is a place */
};

static bool is_listed(struct stack stack)
{
    return stack.is_named && stack.size >= LIST_START && !*stack.bytes;
}

bool frames_are_listed_place(struct stack stack)
{
    return is_listed(stack) && stack.bytes[1];
}

void frames_list(const frame_list *frames, bool is_place, bool has_addresses, struct text *bytes)
{
    text_add_bytes(bytes, (char[LIST_START]){0, (char)is_place}, LIST_START);
    VECTOR_EACH (frame, frames) {
        const char *const strings[] = {frame->name, frame->object, frame->file, frame->language,
                                       frame->label};
        const uint64_t numbers[] = {has_addresses ? frame->address : 0, frame->file_address,
                                    frame->line, frame->is_inlined, frame->kind};
        for (size_t index = 0; index < COUNT_OF(strings); index++)
            packet_add_string(bytes, strings[index]);
        for (size_t index = 0; index < COUNT_OF(numbers); index++)
            packet_add_number(bytes, numbers[index]);
    }
}

static void add_listed_frames(struct view *view, struct stack stack)
{
    struct byte_reader reader = packet_reader(stack.bytes + LIST_START, stack.size - LIST_START);
    while (reader.at < reader.end) {
        struct named_frame frame = {.name = packet_read_word(&reader)};
        frame.object = packet_read_string(&reader);
        frame.file = packet_read_string(&reader);
        frame.language = packet_read_string(&reader);
        frame.label = packet_read_string(&reader);
        frame.address = packet_read_number(&reader);
        frame.file_address = packet_read_number(&reader);
        frame.line = packet_read_number(&reader);
        frame.is_inlined = packet_read_number(&reader);
        uint64_t kind = packet_read_number(&reader);
        frame.kind = kind <= PTAP_FRAME_LANGUAGE ? kind : PTAP_FRAME_NATIVE;
        if (!reader.failed)
            VECTOR_PUSH(&view->frames, frame);
    }
}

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
    if (is_listed(stack))
        add_listed_frames(view, stack);
    else if (stack.is_named)
        add_named_frames(view, stack);
    else
        names_list_frames(view->names, (const struct ptap_stack_record *)stack.bytes, stack.size,
                          &view->frames);
    if (!view->frames.count)
        VECTOR_PUSH(&view->frames, {.name = "[no stack]"});
    return &view->frames;
}
