/* Where calls enter an inlined copy, as far as its code shows what the DWARF leaves out. */
#ifndef PTAP_BINARY_DWARF_INLINE_ENTRY_H
#define PTAP_BINARY_DWARF_INLINE_ENTRY_H

#include "binary/dwarf/functions.h"

typedef VECTOR(uint64_t) address_list;

/* For a copy of which the DWARF gives only ranges, as LLVM's does: adds the start of each of its
   duplicates, lowest first, to a vector on the heap. False if there may be more: its first line
   runs again where that could be a new call or a loop of its own. */
bool inline_starts(struct binary *binary, struct function_copy *copy, address_list *starts);

/* The ways into a loop that are not the loop's own. */
struct loop_ways {
    address_list before; /* nops and jumps that lead straight to its head; on the heap */
    bool falls_in;       /* the instruction before the head does, and is neither */
};

/* False unless `start` is the head of a loop within the copy, with no other kind of way in. */
bool inline_starts_with_loop(struct binary *binary, struct function_copy *copy, uint64_t start,
                             struct loop_ways *ways);

#endif
