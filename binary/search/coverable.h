/* The places in a binary that a coverage report speaks of. */
#ifndef PTAP_BINARY_SEARCH_COVERABLE_H
#define PTAP_BINARY_SEARCH_COVERABLE_H

#include "binary/elf/binary.h"
#include "support/vector.h"

enum coverable_kind {
    COVERABLE_FUNCTION,
    COVERABLE_STATEMENT,
    COVERABLE_BRANCH, /* a conditional jump */
};

struct coverable {
    uint64_t address;
    uint64_t function; /* the start of the run of code that it lies in */
    const char *file;
    const char *name; /* of a COVERABLE_FUNCTION, as the linker has it */
    unsigned line;
    enum coverable_kind kind;
};

typedef VECTOR(struct coverable) coverable_list;

/* Adds all that the line tables describe, to a vector on the heap. The strings are the binary's. */
void coverables_list(struct binary *binary, coverable_list *list);

#endif
