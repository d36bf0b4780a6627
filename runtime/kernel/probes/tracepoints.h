/* The tracepoints that follow processes and system calls. */
#ifndef PTAP_RUNTIME_KERNEL_PROBES_TRACEPOINTS_H
#define PTAP_RUNTIME_KERNEL_PROBES_TRACEPOINTS_H

#include "runtime/kernel/run/run.h"

/* False after reporting why not. */
bool ptap_tracepoints_start(void);
/* Follows a change in which sites are armed. */
void ptap_tracepoints_update(void);
void ptap_tracepoints_remove(void);

#endif
