/* Unwind rules from a Go program's table of functions. */
#ifndef PTAP_BINARY_UNWIND_GO_FRAMES_H
#define PTAP_BINARY_UNWIND_GO_FRAMES_H

#include "binary/elf/go_table.h"
#include "binary/unwind/inference.h"

/* Adds nothing if there is no table. */
void go_table_add_frames(const struct binary *binary, inferred_rows *rows);

/* The machine's part, for the runtime's functions that switch stacks. */

bool go_needs_own_rules(const struct go_function *function);
/* Where a thread keeps the goroutine that it runs, if the function's code tells; otherwise 0. */
uint32_t go_find_current_goroutine(const struct binary *binary, const struct go_function *function);
void go_add_switching_frames(const struct binary *binary, struct go_function *function,
                             uint32_t current_goroutine, inferred_rows *rows);
/* For a row that has a detour: changes the steps that were made from its shape. */
void go_take_detour(struct unwind_builder *builder, const struct inferred_row *row,
                    struct frame_state *state);

#endif
