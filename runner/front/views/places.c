/* Counts by function and line, as text. */
#include "runner/front/views/places.h"

#include "runner/front/views/escape.h"
#include "runner/front/views/frames.h"
#include "support/file.h"
#include "support/order.h"

#include <inttypes.h>
#include <string.h>

enum {
    FUNCTIONS_WITH_LINES = 10,
};

struct counted_line {
    const char *file;
    unsigned line;
    int64_t count;
};

struct counted_function {
    const char *name, *object;
    int64_t count;
    VECTOR(struct counted_line) lines; /* one for each instruction that has a line */
};

typedef VECTOR(struct counted_function) function_list;

uint64_t place_of_stack(struct stack stack)
{
    uint64_t frame = 0;
    if (!stack.is_named && stack.size == sizeof(struct ptap_stack_record) + sizeof frame)
        memcpy(&frame, stack.bytes + sizeof(struct ptap_stack_record), sizeof frame);
    return ptap_frame_is_in_file(frame) ? frame : 0;
}

static void add_weight(struct view *view, const struct weight *weight, struct table *numbers,
                       function_list *functions)
{
    const frame_list *frames = view_frames(view, weight->stack);
    const struct named_frame *inner = frames->items, *outer = &VECTOR_LAST(frames);
    struct text key = {0};
    text_add_bytes(&key, outer->name, strlen(outer->name) + 1);
    text_add(&key, outer->object ?: "");
    void **number = table_slot_bytes(numbers, key.bytes, key.length);
    text_release(&key);
    if (!*number || !functions->count) {
        VECTOR_PUSH(functions, {.name = outer->name, .object = outer->object});
        *number = (void *)functions->count;
    }
    struct counted_function *function = &functions->items[(uintptr_t)*number - 1];
    function->count += weight->value;
    if (inner->file)
        VECTOR_PUSH(&function->lines, {inner->file, inner->line, weight->value});
}

static int compare_functions(const void *left_item, const void *right_item)
{
    const struct counted_function *left = left_item, *right = right_item;
    return COMPARE(right->count, left->count) ?: strcmp(left->name, right->name);
}

static int compare_lines(const void *left_item, const void *right_item)
{
    const struct counted_line *left = left_item, *right = right_item;
    return strcmp(left->file, right->file) ?: COMPARE(left->line, right->line);
}

static void begin_row(struct text *out, int64_t count, int64_t total)
{
    text_add_format(out, "%14" PRId64 " %5.1f%%  ", count,
                    total ? 100.0 * (double)count / (double)total : 0);
}

static void write_lines(struct text *out, struct counted_function *function, int64_t total)
{
    int64_t count = 0;
    VECTOR_SORT(&function->lines, compare_lines);
    VECTOR_EACH (line, &function->lines) {
        count += line->count;
        if (line < &VECTOR_LAST(&function->lines) && compare_lines(line, line + 1) == 0)
            continue;
        begin_row(out, count, total);
        text_add(out, "    ");
        escape_plain(out, line->file);
        text_add_format(out, ":%u\n", line->line);
        count = 0;
    }
}

static void write_functions(struct text *out, const struct metric *metric, function_list *functions)
{
    int64_t total = 0;
    bool has_hidden_lines = false;
    VECTOR_EACH (function, functions)
        total += function->count;
    VECTOR_SORT(functions, compare_functions);
    begin_row(out, total, total);
    escape_plain(out, metric->name);
    text_add(out, " in all\n");
    VECTOR_EACH (function, functions) {
        begin_row(out, function->count, total);
        escape_plain(out, function->name);
        if (function->object && *function->name != '[') {
            text_add(out, " [");
            escape_plain(out, file_name(function->object));
            text_add_character(out, ']');
        }
        text_add_character(out, '\n');
        if (function < functions->items + FUNCTIONS_WITH_LINES)
            write_lines(out, function, total);
        else
            has_hidden_lines |= function->lines.count > 0;
        VECTOR_RELEASE(&function->lines);
    }
    if (has_hidden_lines)
        text_add(out, "The formats callgrind, pprof and json have the lines of every function.\n");
}

bool places_write_table(struct view *view, const struct metric *metric)
{
    TABLE_EACH (entry, &metric->weights) {
        struct stack stack = ((const struct weight *)entry->value)->stack;
        if (!place_of_stack(stack) && !frames_are_listed_place(stack))
            return false;
    }
    struct table numbers = {0};
    function_list functions = {0};
    TABLE_EACH (entry, &metric->weights)
        add_weight(view, entry->value, &numbers, &functions);
    bool has_any = functions.count;
    if (has_any)
        write_functions(&view->out, metric, &functions);
    VECTOR_RELEASE(&functions);
    table_release(&numbers);
    return has_any;
}
