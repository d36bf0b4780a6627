/* The uprobes on the instructions that have hooks. */
#ifndef PTAP_RUNTIME_KERNEL_PROBES_UPROBES_H
#define PTAP_RUNTIME_KERNEL_PROBES_UPROBES_H

#include "runtime/kernel/run/run.h"

/* Takes hooks from the runner. Returns 0 or a negated error number. */
long ptap_uprobes_add(const struct ptap_hooks *wanted);
/* Registers the uprobes of armed sites, and removes the others. False if it must be called again.
 */
bool ptap_uprobes_update(void);
/* Soon puts the uprobes into the processes that have come to be traced since they were registered.
 */
void ptap_uprobes_renew(void);
void ptap_uprobes_remove(void);

#endif
