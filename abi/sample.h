/* What a host knows of a sample besides the thread's registers, which are those of user space. */
#ifndef PTAP_ABI_SAMPLE_H
#define PTAP_ABI_SAMPLE_H

#include "abi/types.h"

struct ptap_sample {
    uint32_t is_in_kernel;
    uint32_t kernel_count;         /* 0 if the kernel's stack may not be read */
    const uint64_t *kernel_frames; /* the innermost first */

    /* The rest is for the user host. A late sample's thread has gone on since `time`, so that of
       its memory only this copy of the stack and the code of its files can be trusted. */
    int64_t time; /* 0 unless it is late */
    const uint8_t *stack;
    uint64_t stack_address, stack_size;
    uint64_t reach; /* how far above `stack_address` the handlers have read, not counting code */
};

#endif
