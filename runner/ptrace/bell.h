/* Hearing a tenant's handlers, and letting them know if the supervisor dies. */
#ifndef PTAP_RUNNER_PTRACE_BELL_H
#define PTAP_RUNNER_PTRACE_BELL_H

#include "runner/ptrace/threads/tracees.h"

/* Holds the gate of its commons, and makes the supervisor's doorbell readable when its bell rings.
 */
bool bell_start(struct tenant *tenant);
/* For a secondary: stops that, and closes its gate. */
void bell_stop(struct tenant *secondary);

#endif
