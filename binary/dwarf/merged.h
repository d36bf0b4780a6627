/* Functions that a compiler or a linker has *merged*, because their code was the same. Unlike
   aliases, each has a definition of its own in the DWARF. */
#ifndef PTAP_BINARY_DWARF_MERGED_H
#define PTAP_BINARY_DWARF_MERGED_H

#include "binary/dwarf/functions.h"

/* The function that has kept its code comes first. */
struct merged_functions {
    VECTOR(struct source_function *) sources;
};

/* Those whose calls may arrive at the entry; NULL if they are all one function's. */
const struct merged_functions *merged_functions_at(struct binary *binary, uint64_t entry);

#endif
