/* Following clone, fork, vfork, exec and exit. */
#ifndef PTAP_RUNNER_PTRACE_EVENTS_LIFECYCLE_H
#define PTAP_RUNNER_PTRACE_EVENTS_LIFECYCLE_H

#include "runner/ptrace/threads/tracees.h"

void lifecycle_on_clone(struct supervisor *supervisor, struct thread *thread);
/* After an exec, whichever thread made the call has the process's id, and the others are gone. This
   brings the records in line, and returns that thread; or NULL if it is not known. */
struct thread *lifecycle_find_exec_caller(struct supervisor *supervisor, pid_t pid);
void lifecycle_on_exec(struct supervisor *supervisor, struct thread *thread);
/* At the thread's exit stop. */
void lifecycle_on_exit(struct supervisor *supervisor, struct thread *thread);
/* It has been reaped or replaced, with or without that stop. */
void lifecycle_on_death(struct supervisor *supervisor, struct thread *thread);
/* Goes on with an exec or an exit, once the helper has answered. */
void lifecycle_advance(struct supervisor *supervisor, struct thread *thread);
/* For a process whose other threads have all been reaped: the record of the thread that has taken
   the first one's id by an exec, if that is still under its old id. */
struct thread *lifecycle_find_survivor(const struct supervisor *supervisor, pid_t pid);

#endif
