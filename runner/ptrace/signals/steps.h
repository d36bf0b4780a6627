/* Running a thread for a few instructions. A step ends in a report: a system call that the
   supervisor waits for. */
#ifndef PTAP_RUNNER_PTRACE_SIGNALS_STEPS_H
#define PTAP_RUNNER_PTRACE_SIGNALS_STEPS_H

#include "runner/ptrace/threads/tracees.h"

/* Sets the thread up to run as far as `stop` or a jump, and to report. False if it cannot. */
bool step_begin(struct supervisor *supervisor, struct thread *thread, uint64_t stop);
/* Sets it up just to report. */
void step_nowhere(struct supervisor *supervisor, struct thread *thread);
/* For a thread at the entry of a system call: unless it is moved, it makes that call again after
   whichever call it makes now. */
void step_back_to_call(struct supervisor *supervisor, struct thread *thread);
/* Moves a thread from its report to where the instructions led. */
void step_finish(struct supervisor *supervisor, struct thread *thread);
/* If the thread is within a step, puts it at the instruction that it has come to. */
void step_abandon(struct supervisor *supervisor, struct thread *thread);

#endif
