/* Answering the module and live control. */
#ifndef PTAP_RUNNER_KERNEL_REQUESTS_H
#define PTAP_RUNNER_KERNEL_REQUESTS_H

#include "runner/kernel/state.h"

void kernel_serve_requests(struct kernel_run *run);
/* Serves a request of live control. */
void kernel_serve_control(struct kernel_run *run, struct message *request);
void kernel_switch_all_off(struct kernel_run *run);

#endif
