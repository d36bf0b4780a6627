/* The types of ELF relocation that the runner applies when it reads a module. */
#ifndef PTAP_MACHINE_SESSION_RELOCATIONS_H
#define PTAP_MACHINE_SESSION_RELOCATIONS_H

#include <elf.h>

enum {
    RELOCATION_NONE = R_AARCH64_NONE,
    RELOCATION_RELATIVE = R_AARCH64_RELATIVE, /* a word that holds the load address and an addend */
    RELOCATION_ABSOLUTE = R_AARCH64_ABS64, /* a word that holds a symbol's address and an addend */
};

#endif
