/* Binding the module's patterns to the files that a space has loaded. Each pattern is bound to each
   file once, however many processes load it. Meanwhile a new space waits for its first update, and
   in any other only the thread that is loading the file waits. */
#ifndef PTAP_RUNNER_PTRACE_SPACE_BINDINGS_H
#define PTAP_RUNNER_PTRACE_SPACE_BINDINGS_H

#include "runner/ptrace/threads/tracees.h"

/* Before an update: asks for the bindings that are missing, and sets `binding_since` if any is. */
void bindings_ask(struct tenant *tenant, struct space *space);
/* Starts on the bindings that a process is sure to need, if all objects so far are its own. */
void bindings_ask_ahead(struct tenant *tenant, pid_t task);
/* The tenants for whose bindings the space is still to wait. */
tenant_set bindings_are_awaited(const struct space *space);
/* For any child of the supervisor that has been reaped. */
void bindings_on_reaped(struct tenant *tenant, pid_t child);
/* From the main loop: takes the results that have come, and marks the spaces that they concern. */
void bindings_collect(struct tenant *tenant);
/* At a tick: lets a thread of a service go on if it has waited too long. */
void bindings_review(struct tenant *tenant, uint64_t now);

#endif
