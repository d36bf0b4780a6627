/* The memory of a script's arrays. */
#ifndef PTAP_RUNTIME_KERNEL_HANDLERS_HEAP_H
#define PTAP_RUNTIME_KERNEL_HANDLERS_HEAP_H

#include "runtime/kernel/run/run.h"

/* Makes the reserve from which kprobes allocate, if it has been used. */
void ptap_heap_top_up(void);
void ptap_heap_release(void);

#endif
