/* Unwind rules from the stack depths in a Go program's table of functions. */
#include "binary/unwind/go_frames.h"

#include "binary/elf/go_table.h"

/* The program is pairs of a change in the stack's depth, with its sign in the lowest bit, and the
   length of code for which the result holds. */
static void add_frames(struct go_function *function, inferred_rows *rows)
{
    if (function->flags & (GO_IS_TOP_FRAME | GO_SWITCHES_STACK)) {
        VECTOR_PUSH(
            rows,
            {function->start, function->end, {.is_outermost = function->flags & GO_IS_TOP_FRAME}});
        return;
    }
    uint32_t depth = -1;
    for (uint64_t start = function->start; start < function->end;) {
        uint64_t change = read_unsigned(&function->stack_program);
        uint64_t length = change ? read_unsigned(&function->stack_program) : 0;
        if (!length || length > function->end - start)
            return;
        depth += change & 1 ? ~(change >> 1) : change >> 1;
        VECTOR_PUSH(rows, {start, start + length, shape_of_go_frame(depth)});
        start += length;
    }
}

void go_table_add_frames(const struct binary *binary, inferred_rows *rows)
{
    const struct go_table *table = &binary->go_table;
    struct go_function function;
    for (size_t i = 0; i < go_function_count(table); i++)
        if (go_function_read(table, i, &function))
            add_frames(&function, rows);
}
