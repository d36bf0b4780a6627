/* The probes on those system calls, and halves of calls, that no hook reports. */
#ifndef PTAP_RUNNER_PTRACE_REMOTE_CALL_PROBES_H
#define PTAP_RUNNER_PTRACE_REMOTE_CALL_PROBES_H

#include "runner/ptrace/threads/tracees.h"

void call_probes_on_entry(const struct event *event);
void call_probes_on_exit(const struct event *event);
void call_probes_on_going_on(const struct event *event);
void call_probes_on_resume(const struct event *event);

/* At the stop before a thread's death. */
void call_probes_on_thread_exit(struct supervisor *supervisor, struct thread *thread);
/* The number of the exec that a thread is in. Its slot must still be as the old program left it. */
int32_t call_probes_exec_number(const struct supervisor *supervisor, const struct thread *thread);
/* Has that call's return reported in the new program. */
void call_probes_on_exec(struct supervisor *supervisor, struct thread *thread, int32_t number);

/* A hook has asked that the end of the thread's next call be seen. */
void call_probes_see_end(struct thread *thread);
/* Whether the thread is in a syscall_delay() that this signal is not to end, since it is ignored.
 */
bool call_probes_sleep_through(const struct supervisor *supervisor, struct thread *thread,
                               int signal);

#endif
