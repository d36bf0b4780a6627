/* Names for the kernel's code, from /proc/kallsyms. */
#ifndef PTAP_RUNNER_FRONT_NAMES_KERNEL_SYMBOLS_H
#define PTAP_RUNNER_FRONT_NAMES_KERNEL_SYMBOLS_H

#include "binary/elf/binary.h"
#include "support/text.h"
#include "support/vector.h"

struct kernel_symbol {
    uint64_t address;
    const char *name, *object;
};

struct kernel_symbols {
    bool is_read;
    struct text text;
    VECTOR(struct kernel_symbol) symbols;
};

/* `object` becomes "[kernel]" or a module's name in brackets, even if there is no symbol. The
   strings last as long as the symbols. */
bool kernel_symbol_at(struct kernel_symbols *kernel, uint64_t address, struct binary_symbol *symbol,
                      const char **object);
void kernel_symbols_release(struct kernel_symbols *kernel);

#endif
