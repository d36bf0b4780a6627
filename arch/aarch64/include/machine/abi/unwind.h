/* Where the unwinder finds return addresses: in x30, or anywhere in the frame, and perhaps signed.
 */
#ifndef PTAP_MACHINE_ABI_UNWIND_H
#define PTAP_MACHINE_ABI_UNWIND_H

#include "machine/abi/registers.h"

#define PTAP_HAS_LINK_REGISTER 1
#define PTAP_UNWIND_LINK PTAP_LR /* the usual column of the return address */

/* All that most frames need, in one word. */
union ptap_quick_rule {
    struct {
        uint64_t kind : 4;
        int64_t frame_size : 28;
        int64_t saved_frame_pointer : 16; /* relative to the CFA; 0 if the register is unchanged */
        int64_t saved_link : 16;
    };
    uint64_t word;
};

/* Where the return address is, from the CFA. */
static inline int64_t ptap_quick_return_address(union ptap_quick_rule rule)
{
    return rule.saved_link;
}

/* An offset that is too large does not read back. */
static inline void ptap_quick_set_return_address(union ptap_quick_rule *rule, int32_t offset)
{
    rule->saved_link = offset;
}

/* The address in a word that a function returns by. Only the processor knows how many bits a
   signature has. One without pointer authentication takes the instruction for a nop. */
static inline uint64_t ptap_machine_plain_address(uint64_t word)
{
    register uint64_t link __asm__("x30") = word;
    __asm__("hint #7" : "+r"(link)); /* xpaclri */
    return link;
}

#endif
