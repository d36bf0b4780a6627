/* The one way in which a stopped thread goes on. */
#ifndef PTAP_RUNNER_PTRACE_EVENTS_RESUME_H
#define PTAP_RUNNER_PTRACE_EVENTS_RESUME_H

#include "runner/ptrace/threads/tracees.h"

/* Resumes the thread with that signal, or detaches it if its space has been let go; its record may
   then be freed. A thread for which the helper has work goes on when that is done. */
void thread_resume(struct supervisor *supervisor, struct thread *thread, int signal);

#endif
