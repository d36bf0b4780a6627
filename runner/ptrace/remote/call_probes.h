/* process.syscall and process.syscall.return. */
#ifndef PTAP_RUNNER_PTRACE_REMOTE_CALL_PROBES_H
#define PTAP_RUNNER_PTRACE_REMOTE_CALL_PROBES_H

#include "runner/ptrace/threads/tracees.h"

void call_probes_on_entry(const struct event *event);
void call_probes_on_exit(const struct event *event);
void call_probes_on_going_on(const struct event *event);

#endif
