/* Unwind rules from the stack depths in a Go program's table of functions. */
#include "binary/unwind/go_frames.h"

static void add_frames(struct go_function *function, inferred_rows *rows)
{
    if (function->flags & GO_IS_TOP_FRAME) {
        VECTOR_PUSH(rows,
                    {.start = function->start, .end = function->end, .shape.is_outermost = true});
        return;
    }
    struct go_stretch depth = go_stretch_before(function);
    while (go_stretch_next(function, &function->stack_program, &depth))
        VECTOR_PUSH(
            rows,
            {.start = depth.start, .end = depth.end, .shape = shape_of_go_frame(depth.value)});
}

void go_table_add_frames(const struct binary *binary, inferred_rows *rows)
{
    const struct go_table *table = &binary->go_table;
    struct go_function function;
    VECTOR(struct go_function) switching = {0};
    uint32_t current_goroutine = 0;
    for (size_t i = 0; i < go_function_count(table); i++) {
        if (!go_function_read(table, i, &function))
            continue;
        if (function.flags & GO_IS_TOP_FRAME || !go_needs_own_rules(&function)) {
            add_frames(&function, rows);
            continue;
        }
        VECTOR_PUSH(&switching, function);
        current_goroutine = current_goroutine ?: go_find_current_goroutine(binary, &function);
    }
    VECTOR_EACH (each, &switching)
        go_add_switching_frames(binary, each, current_goroutine, rows);
    VECTOR_RELEASE(&switching);
}
