/* The table that marks a file as the implementation of a language. */
#ifndef PTAP_BINARY_UNWIND_LANGUAGE_TABLE_H
#define PTAP_BINARY_UNWIND_LANGUAGE_TABLE_H

#include "binary/elf/binary.h"
#include "support/text.h"

/* Adds a struct ptap_language_table, or nothing for most files. */
void compile_language_table(struct binary *binary, struct text *table);
/* Whether the file implements a language whose compiler generates code all the time. No such
   compiler emits a system call. */
bool language_has_compiler(struct binary *binary);

#endif
