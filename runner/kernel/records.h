/* Passing the module's records on to the front end's ring. */
#ifndef PTAP_RUNNER_KERNEL_RECORDS_H
#define PTAP_RUNNER_KERNEL_RECORDS_H

#include "runner/kernel/state.h"

enum kernel_flow {
    KERNEL_FLOW_DRAINED,
    KERNEL_FLOW_MORE,
    KERNEL_FLOW_BLOCKED, /* the front end's ring is full */
};

enum kernel_flow kernel_pass_records(struct kernel_run *run);

#endif
