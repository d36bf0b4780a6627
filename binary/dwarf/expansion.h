/* Copies of debug files with their compressed sections expanded. */
#ifndef PTAP_BINARY_DWARF_EXPANSION_H
#define PTAP_BINARY_DWARF_EXPANSION_H

#include "binary/elf/state.h"

/* A descriptor of such a copy; -1 if libelf had better read the file itself, or if it fails. */
int expansion_open(const struct elf_file *file);

#endif
