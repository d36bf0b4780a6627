/* The sites on system calls, by number. */
#ifndef PTAP_RUNTIME_KERNEL_PROBES_CALLS_H
#define PTAP_RUNTIME_KERNEL_PROBES_CALLS_H

#include "runtime/kernel/run/run.h"

/* False if there is no memory. */
bool ptap_calls_start(void);
void ptap_calls_release(void);
/* Those that fire at the entry of a call, or at its return, in order and ending with NULL. */
const struct ptap_site *const *ptap_sites_of_call(long number, bool has_returned);

#endif
