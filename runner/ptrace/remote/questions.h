/* What a handler has the supervisor do because it may not itself: read a task's name and usage from
   /proc, and, from the helper, signal the thread that it runs for. */
#ifndef PTAP_RUNNER_PTRACE_REMOTE_QUESTIONS_H
#define PTAP_RUNNER_PTRACE_REMOTE_QUESTIONS_H

#include "runner/ptrace/threads/tracees.h"

/* Whether an enum ptap_request is one. */
bool questions_include(uint32_t request);
/* Answers those that are waiting. It pauses nothing, so it serves while a pause waits for the very
   handler that asks. */
void questions_serve(struct tenant *tenant);

#endif
