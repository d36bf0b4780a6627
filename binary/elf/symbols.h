/* A binary's symbol tables, merged. */
#ifndef PTAP_BINARY_ELF_SYMBOLS_H
#define PTAP_BINARY_ELF_SYMBOLS_H

#include "binary/elf/binary.h"
#include "binary/elf/names.h"
#include "support/vector.h"

struct symbol {
    uint64_t address, size; /* for STT_TLS, the offset in the file's thread-local block */
    const char *name;       /* as the linker has it, less the version */
    const char *version;    /* or NULL */
    const char *shown;      /* see symbol_shown_name() */
    uint8_t type;           /* STT_ */
    bool old_version;       /* name@VERSION rather than name@@VERSION */
    bool code;              /* a function, an IFUNC resolver or a label in code */
    bool stub;              /* "puts@plt": it is in no table, but gdb shows it so */
    bool exported;          /* global or weak */
};

/* Defined symbols by address. Of those at one address, the one to show comes first. */
struct symbol_list {
    VECTOR(struct symbol) symbols;
};

/* From the file's own tables, its debug file's and its MiniDebugInfo. It reads no DWARF. */
struct symbol_list *binary_symbols(struct binary *binary);
/* From the file's own tables alone. */
struct symbol_list *binary_own_symbols(struct binary *binary);

/* By linker name, or failing that by demangled name; exported ones first. NULL if there is none. */
struct symbol *symbol_named(struct binary *binary, struct symbol_list *list, const char *name);
/* The first of those that start at `address`, or NULL. */
struct symbol *symbol_starting_at(struct symbol_list *list, uint64_t address);
/* The next of those that start where `symbol` does, or NULL. */
static inline struct symbol *symbol_next_alias(const struct symbol_list *list,
                                               struct symbol *symbol)
{
    return symbol < &VECTOR_LAST(&list->symbols) && symbol[1].address == symbol->address
               ? symbol + 1
               : NULL;
}

#define SYMBOL_EACH_AT(each, list, address)                                                        \
    for (struct symbol * (each) = symbol_starting_at(list, address); each;                         \
         (each) = symbol_next_alias(list, each))

struct symbol *symbol_covering(struct binary *binary, struct symbol_list *list, uint64_t address);
/* Where it ends. Code of no stated size runs up to the next symbol. */
uint64_t symbol_end(struct binary *binary, const struct symbol_list *list,
                    const struct symbol *symbol);
/* Demangled, without parameters. */
const char *symbol_shown_name(struct binary *binary, struct symbol *symbol);

#endif
