/* kernel.trace: the tracepoints that the script names. */
#ifndef PTAP_RUNTIME_KERNEL_PROBES_TRACES_H
#define PTAP_RUNTIME_KERNEL_PROBES_TRACES_H

#include "runtime/kernel/run/run.h"

/* False after reporting why not. */
bool ptap_traces_start(void);
/* Follows a change in which sites are armed. */
void ptap_traces_update(void);
void ptap_traces_remove(void);

#endif
