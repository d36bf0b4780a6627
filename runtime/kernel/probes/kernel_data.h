/* kernel.data: watchpoints on the kernel's own memory. */
#ifndef PTAP_RUNTIME_KERNEL_PROBES_KERNEL_DATA_H
#define PTAP_RUNTIME_KERNEL_PROBES_KERNEL_DATA_H

#include "runtime/kernel/run/run.h"

/* Follows a change in which sites are armed. */
void ptap_kernel_data_update(void);
void ptap_kernel_data_remove(void);

#endif
