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
    GO_IS_ASSEMBLY = 4, /* it is never preempted */
};

/* Values of a preemption program. The others start a short sequence of instructions again. */
enum {
    GO_PREEMPTION_ALLOWED = -1,
    GO_PREEMPTION_FORBIDDEN = -2,
    GO_PREEMPTION_RESTARTS_FUNCTION = -5,
};

/* A function ends where the next starts, so its programs may end before it does. */
struct go_function {
    const char *name;
    uint64_t start, end;
    struct byte_reader stack_program, preemption_program;
    unsigned flags, argument_size;
};

size_t go_function_count(const struct go_table *table);
/* False if the record is damaged. */
bool go_function_read(const struct go_table *table, size_t number, struct go_function *function);
bool go_function_around(const struct go_table *table, uint64_t address,
                        struct go_function *function);

/* A program gives a value to each stretch of a function's code. */
struct go_stretch {
    uint64_t start, end;
    int32_t value;
};

static inline struct go_stretch go_stretch_before(const struct go_function *function)
{
    return (struct go_stretch){function->start, function->start, -1};
}

/* Moves on to the next stretch. False at the program's end. */
bool go_stretch_next(const struct go_function *function, struct byte_reader *program,
                     struct go_stretch *stretch);

bool binary_has_go_table(const struct binary *binary);
/* The bytes of stack that callers of the function at `entry` provide. */
bool go_table_argument_size(const struct binary *binary, uint64_t entry, uint64_t *size);
/* Adds nothing if there is no table. */
void go_table_add_symbols(const struct binary *binary, struct symbol_list *list);

#endif
