/* Bringing a space in line with what it has loaded and what is armed. */
#ifndef PTAP_RUNNER_PTRACE_ATTACH_UPDATE_H
#define PTAP_RUNNER_PTRACE_ATTACH_UPDATE_H

#include "runner/ptrace/threads/tracees.h"

/* It pauses the space if it has to. */
void space_update(struct supervisor *supervisor, struct space *space);
/* Whether its first update must wait for begin probes or for bindings. */
bool space_awaits_tenants(const struct supervisor *supervisor, const struct space *space);

#endif
