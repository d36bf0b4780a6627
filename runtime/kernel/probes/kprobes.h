/* Probes on the kernel's own functions. */
#ifndef PTAP_RUNTIME_KERNEL_PROBES_KPROBES_H
#define PTAP_RUNTIME_KERNEL_PROBES_KPROBES_H

#include "runtime/kernel/run/run.h"

/* False after reporting why not. */
bool ptap_kprobes_start(void);
/* Follows a change in which sites are armed. */
void ptap_kprobes_update(void);
void ptap_kprobes_remove(void);

#endif
