/* Compiles a binary's unwind rules into the table that the runtime reads. */
#ifndef PTAP_BINARY_UNWIND_UNWIND_TABLE_H
#define PTAP_BINARY_UNWIND_UNWIND_TABLE_H

#include "binary/elf/state.h"
#include "support/text.h"

/* For binary_compile_table(). It leaves `table` empty if the binary has no rules. */
void compile_unwind_table(struct binary *binary, struct text *table);
/* A table that is right for the code of this one entry. */
void compile_unwind_entry(struct binary *binary, const struct frame_entry *entry,
                          struct text *table);

#endif
