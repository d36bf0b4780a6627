/* Unwind rules from a Go program's table of functions. */
#ifndef PTAP_BINARY_UNWIND_GO_FRAMES_H
#define PTAP_BINARY_UNWIND_GO_FRAMES_H

#include "binary/elf/go_table.h"
#include "binary/unwind/inference.h"

/* Adds nothing if there is no table. */
void go_table_add_frames(const struct binary *binary, inferred_rows *rows);

enum go_manner {
    GO_KEEPS_FRAME_POINTER,
    GO_SYSTEMSTACK,
    GO_MORESTACK,
    GO_ASMCGOCALL,
    GO_NEVER_RETURNS, /* what it calls is the start of a stack */
};

enum go_manner go_manner_of(const char *name);

/* What a row's `offset` and `second_offset` mean. */
enum go_detour {
    GO_NO_DETOUR,
    /* systemstack: its own frame lies at the saved stack pointer. The offset is that of m.curg. */
    GO_TO_GOROUTINE_FRAME,
    /* morestack: its caller is at the saved pc. The second offset is that of the goroutine's saved
       link register, or 0. */
    GO_TO_GOROUTINE_CALLER,
    GO_BY_REGISTER, /* asmcgocall, up to its call: the register that has the old stack pointer */
    GO_BY_SLOTS,    /* and from there: where the depth and the goroutine are on the stack */
    /* A call that a signal handler has made up: how far below the CFA the link register is. */
    GO_TO_INTERRUPTED,
};

/* For a row that has a detour: changes the steps that were made from its shape. */
void go_take_detour(struct unwind_builder *builder, const struct inferred_row *row,
                    struct frame_state *state);

/* The machine's part, for the runtime's functions that switch stacks. */

bool go_needs_own_rules(const struct go_function *function);
/* Where a thread keeps the goroutine that it runs, if the function's code tells; otherwise 0. */
uint32_t go_find_current_goroutine(const struct binary *binary, const struct go_function *function);
void go_add_switching_frames(const struct binary *binary, struct go_function *function,
                             uint32_t current_goroutine, inferred_rows *rows);

#endif
