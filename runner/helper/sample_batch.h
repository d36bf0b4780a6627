/* The body of a MESSAGE_SAMPLES: a batch, and then samples of one thread. Its slot is the
   thread's, or SLOT_OWN if they are late. */
#ifndef PTAP_RUNNER_HELPER_SAMPLE_BATCH_H
#define PTAP_RUNNER_HELPER_SAMPLE_BATCH_H

#include "runner/session/machine.h"

/* By the time that late samples are handled, their thread's and process's slots may be another's.
 */
struct sample_batch {
    struct ptap_process process;
    char name[PTAP_TASK_NAME_SIZE];
    int32_t tid;
    uint32_t slot;
};

struct sample_firing {
    uint32_t site, count;
};

/* Its firings, its kernel frames and its copy of the stack follow, each in whole words. */
struct batched_sample {
    struct machine machine;
    int64_t time; /* 0 unless it is late */
    uint32_t is_in_kernel, firing_count, kernel_count, stack_size;
};

#endif
