/* Putting all kinds of probes in place, and removing them. */
#ifndef PTAP_RUNTIME_KERNEL_PROBES_ARMING_H
#define PTAP_RUNTIME_KERNEL_PROBES_ARMING_H

#include "runtime/kernel/run/run.h"

/* Puts the probes in place. False after reporting why not. */
bool ptap_arming_start(void);
/* Removes the probes, and waits for the handlers that are running. */
void ptap_arming_finish(void);

#endif
