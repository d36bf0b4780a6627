/* Microsoft's calling convention, which a function asks for with the attribute ms_abi. */
#ifndef PTAP_ARCH_X86_64_BINARY_MICROSOFT_H
#define PTAP_ARCH_X86_64_BINARY_MICROSOFT_H

#include "binary/values/location.h"

/* Whether the code hints at it, though machine_has_second_convention() finds no proof. */
bool microsoft_is_likely(struct frame *frame);
/* Whether an argument or a result of that size goes by its address. */
bool microsoft_is_indirect(uint64_t size);
/* The register or the stack slot of the argument at `position`, counted from 0. */
struct location microsoft_argument(struct frame *frame, size_t position, bool is_float);

#endif
