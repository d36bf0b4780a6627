/* Requests to a helper that are for no thread. */
#ifndef PTAP_RUNNER_PTRACE_EVENTS_ASKING_H
#define PTAP_RUNNER_PTRACE_EVENTS_ASKING_H

#include "runner/ptrace/threads/tracees.h"

/* It does not wait for the answer. */
void helper_order(struct tenant *tenant, const struct message *request);
/* These two have it run the begin probes, and the end probes. They do not wait for that. */
void helper_begin(struct tenant *tenant);
void helper_finish(struct tenant *tenant);

static inline bool helper_is_busy(const struct tenant *tenant)
{
    return tenant->own_debts && tenant->run.front >= 0;
}

/* Each of the rest waits for the answer. */
void helper_ask_for(struct tenant *tenant, const struct message *request);
void helper_start_timers(struct tenant *tenant);
/* Has their helpers put on the seccomp filter: see runner/ptrace/remote/custody.h. */
void helpers_seal(struct supervisor *supervisor, tenant_set tenants);
/* Does that for those that have come to need it. */
void helpers_review(struct supervisor *supervisor);
/* Ends each helper between two handlers, and starts one for the user who is now to be served.
   Takes over the credentials. */
void helpers_replace(struct supervisor *supervisor, const struct credentials *credentials);

#endif
