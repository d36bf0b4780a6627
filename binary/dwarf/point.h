/* A place in a binary's code at which a probe fires, with what it takes to find variables there. */
#ifndef PTAP_BINARY_DWARF_POINT_H
#define PTAP_BINARY_DWARF_POINT_H

#include "binary/dwarf/debuginfo.h"

enum point_kind {
    POINT_ENTRY,     /* the first instruction of a function: its prologue has not run */
    POINT_INLINE,    /* where an inlined copy of a function begins */
    POINT_STATEMENT, /* a line, a label or any other address */
    POINT_RETURN,    /* the `ret` of the function that is entered at `address` */
};

/* What a thunk adds to `this`: a constant, and then the word at this offset in the object's virtual
   table, unless the offset is 0. */
struct this_adjustment {
    int64_t fixed, in_table;
};

struct code_point {
    struct binary *binary;
    enum point_kind kind;
    /* For Go, a POINT_ENTRY or POINT_RETURN has the address that follows the stack check; the
       registers and the stack pointer there are still those of the entry. */
    uint64_t address;
    uint64_t entry;   /* the first instruction of the machine function that holds `address` */
    const char *name; /* the function's, as ppfunc() gives it */
    bool go;
    bool plt;   /* `address` is a stub that jumps to the function `name` */
    bool clone; /* an .isra, .constprop or .part copy: the ABI does not say where arguments are */
    struct this_adjustment adjustment; /* still to be made, if the site is in a thunk */
    const struct marker *marker;       /* or NULL */
    /* The rest is filled by point_describe(), since most probes need no DWARF. */
    bool described, has_function;
    Dwarf_Die unit;
    /* A DW_TAG_subprogram with code, or a DW_TAG_inlined_subroutine: the function whose variables
       are meant. Blocks within it that cover `address` are not looked for. */
    Dwarf_Die function;
    Dwarf_Die subprogram; /* the machine function around `function`, or `function` itself */
};

#endif
