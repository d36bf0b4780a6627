/* A compiler makes several symbols of one function. A *part* is code that a call reaches only after
   its entry. A *variant* has an entry of its own: a thunk, or a form of a constructor or
   destructor. It may do the work itself, or *forward* the call to a later variant, and that is no
   second call. */
#ifndef PTAP_BINARY_DWARF_VARIANTS_H
#define PTAP_BINARY_DWARF_VARIANTS_H

#include "binary/dwarf/functions.h"
#include "binary/dwarf/point.h"
#include "binary/elf/instruction.h"

/* Where the name of a part stops being that of its function; NULL for any other name. */
const char *name_part_suffix(const char *name);
/* What follows "_Z" in the name of the function that a thunk stands for; NULL for any other name.
   `adjustment` may be NULL. */
const char *thunk_target(const char *name, struct this_adjustment *adjustment);
/* By their linker names. */
bool variant_precedes(const char *earlier, const char *later);

/* Where in this file a call or a jump leads, also by way of a stub or a slot; or 0. */
uint64_t variant_destination(struct binary *binary, const struct instruction *instruction);

/* A place is a line above 32 bits of column, or 0. These give that of an inlined copy's call, and
   that of an address in a copy. */
uintptr_t copy_call_place(struct function_copy *copy);
uintptr_t copy_place_at(struct binary *binary, const struct function_copy *copy, uint64_t address);

/* Whether the variant around an inlined copy has forwarded its call to it. */
bool copy_is_forwarded_to(struct binary *binary, struct function_copy *copy);
/* Whether a call is to be counted at an inlined copy. It is not if the copy only continues the
   call, or forwards it to a machine function. */
bool copy_starts_call(struct binary *binary, struct function_copy *copy);

#endif
