/* The table of functions that a Go program (1.18 or later) keeps for its own runtime. Stripping
   leaves it in. */
#ifndef PTAP_BINARY_ELF_GO_TABLE_H
#define PTAP_BINARY_ELF_GO_TABLE_H

#include "binary/elf/go_module.h"
#include "binary/elf/symbols.h"
#include "support/byte_reader.h"

/* The flags of a function. */
enum {
    GO_IS_TOP_FRAME = 1,
    GO_SWITCHES_STACK = 2,
};

struct go_function {
    const char *name;
    uint64_t start, end;
    struct byte_reader stack_program;
    unsigned flags, argument_size;
};

size_t go_function_count(const struct go_table *table);
/* False if the record is damaged. */
bool go_function_read(const struct go_table *table, size_t number, struct go_function *function);

bool binary_has_go_table(const struct binary *binary);
/* The bytes of stack that callers of the function at `entry` provide. */
bool go_table_argument_size(const struct binary *binary, uint64_t entry, uint64_t *size);
/* Adds nothing if there is no table. */
void go_table_add_symbols(const struct binary *binary, struct symbol_list *list);

#endif
