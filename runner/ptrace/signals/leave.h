/* Getting a thread out of ptap's code. */
#ifndef PTAP_RUNNER_PTRACE_SIGNALS_LEAVE_H
#define PTAP_RUNNER_PTRACE_SIGNALS_LEAVE_H

#include "runner/ptrace/threads/tracees.h"

/* True if the thread is in the program's own code, or could be moved there. Otherwise it is set up
   to get there, and is to be resumed. */
bool leave_now(struct supervisor *supervisor, struct thread *thread, bool for_signal);
/* As leave_now(), but a thread that would have to run first is left as it is. */
bool leave_if_immediate(struct supervisor *supervisor, struct thread *thread);
/* Has the thread run one instruction, wherever it is, and then leave. False if that cannot be done.
 */
bool leave_after_one(struct supervisor *supervisor, struct thread *thread);
/* At a system call of a thread that is leaving. Returns the signal to deliver. */
int leave_on_call(struct supervisor *supervisor, struct thread *thread, bool entering);
/* Puts a thread whose stub faulted back at the program's instruction. Returns the signal to
   deliver. */
int leave_after_fault(struct supervisor *supervisor, struct thread *thread, siginfo_t *info);
/* Cuts short the handler that the thread is in. */
void leave_handler_undone(struct supervisor *supervisor, struct thread *thread);
/* Gives the thread its signals back. Returns the one that was held, set up for delivery; or 0. */
int leave_no_more(struct thread *thread);
/* If these registers of the thread's are in a stub or the code cache, changes them to those that
   the program would have there. The thread itself stays. */
void leave_find_place(const struct supervisor *supervisor, const struct thread *thread,
                      struct machine *machine);

#endif
