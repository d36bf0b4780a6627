/* Where the unwinder finds return addresses: a call pushes its own. */
#ifndef PTAP_MACHINE_ABI_UNWIND_H
#define PTAP_MACHINE_ABI_UNWIND_H

#include "machine/abi/registers.h"

#define PTAP_HAS_LINK_REGISTER 0
#define PTAP_UNWIND_LINK PTAP_PC /* the usual column of the return address */

/* All that most frames need, in one word. */
union ptap_quick_rule {
    struct {
        int32_t frame_size;
        int16_t saved_frame_pointer; /* relative to the CFA; 0 if the register is unchanged */
        uint16_t kind;
    };
    uint64_t word;
};

/* Where the return address is, from the CFA. */
static inline int64_t ptap_quick_return_address(union ptap_quick_rule rule)
{
    (void)rule;
    return -(int64_t)sizeof(uint64_t);
}

/* A rule that cannot say so is left as it is. */
static inline void ptap_quick_set_return_address(union ptap_quick_rule *rule, int32_t offset)
{
    (void)rule, (void)offset;
}

/* The address in a word that a function returns by. */
static inline uint64_t ptap_machine_plain_address(uint64_t word)
{
    return word;
}

#endif
