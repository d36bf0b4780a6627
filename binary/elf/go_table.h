/* The table of functions that a Go program (1.18 or later) keeps for its own runtime. Stripping
   leaves it in. */
#ifndef PTAP_BINARY_ELF_GO_TABLE_H
#define PTAP_BINARY_ELF_GO_TABLE_H

#include "binary/unwind/inference.h"

bool binary_has_go_table(const struct binary *binary);
/* The bytes of stack that callers of the function at `entry` provide. */
bool go_table_argument_size(const struct binary *binary, uint64_t entry, uint64_t *size);
/* Each adds nothing if there is no table. */
void go_table_add_symbols(const struct binary *binary, struct symbol_list *list);
void go_table_add_frames(const struct binary *binary, inferred_rows *rows);

#endif
