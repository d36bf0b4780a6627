/* Unwind rules from the stack depths in a Go program's table of functions. */
#include "binary/unwind/go_frames.h"

#include "binary/elf/go_table.h"

static void add_frames(struct go_function *function, inferred_rows *rows)
{
    if (function->flags & (GO_IS_TOP_FRAME | GO_SWITCHES_STACK)) {
        VECTOR_PUSH(
            rows,
            {function->start, function->end, {.is_outermost = function->flags & GO_IS_TOP_FRAME}});
        return;
    }
    struct go_stretch depth = go_stretch_before(function);
    while (go_stretch_next(function, &function->stack_program, &depth))
        VECTOR_PUSH(rows, {depth.start, depth.end, shape_of_go_frame(depth.value)});
}

void go_table_add_frames(const struct binary *binary, inferred_rows *rows)
{
    const struct go_table *table = &binary->go_table;
    struct go_function function;
    for (size_t i = 0; i < go_function_count(table); i++)
        if (go_function_read(table, i, &function))
            add_frames(&function, rows);
}
