/* Making the record of a tenant, taking in secondaries, and clearing up after one that is over. */
#ifndef PTAP_RUNNER_PTRACE_TENANTS_H
#define PTAP_RUNNER_PTRACE_TENANTS_H

#include "runner/ptrace/threads/tracees.h"

/* Gives it the lowest number that is free. `front` is the channel to its front end. */
struct tenant *tenant_add(struct supervisor *supervisor, struct session *session, int front);
/* Starts the run of a front end that is calling at the listener, or refuses it with the reason. */
void tenants_take_caller(struct supervisor *supervisor);
/* For a tenant that is over while others go on. A secondary's record is freed. */
void tenant_clear_up(struct tenant *tenant);

#endif
