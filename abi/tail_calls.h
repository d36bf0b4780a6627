/* The note that a host keeps for one return slot: the probed calls that share the slot, because
   each ended in a jump to the next. */
#ifndef PTAP_ABI_TAIL_CALLS_H
#define PTAP_ABI_TAIL_CALLS_H

#include "abi/types.h"

#define PTAP_TAIL_LINKS 15

struct ptap_tail_frame {
    uint64_t return_address;
    uint64_t link_count;
    struct ptap_tail_link {
        uint64_t bias;
        uint32_t site;
        uint32_t calls : 31; /* that have certainly left */
        uint32_t open : 1;   /* one more has, unless it reaches a return instruction of its own */
    } links[PTAP_TAIL_LINKS];
};

#endif
