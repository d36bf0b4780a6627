/* On a machine with no register to spare, a thread looks its context up by a key that comes from
   its thread pointer. Only an architecture that sets MACHINE_HAS_KEYS implements the first part of
   this. */
#ifndef PTAP_RUNNER_PTRACE_THREADS_MACHINE_KEYS_H
#define PTAP_RUNNER_PTRACE_THREADS_MACHINE_KEYS_H

#include "runner/ptrace/threads/tracees.h"

/* Whether the next function may have something to do, for a thread that is about to go on. */
bool machine_keys_are_due(const struct thread *thread);
/* Makes the thread find `program.context`, or none. Its registers have been read. */
void machine_enter_keys(const struct supervisor *supervisor, struct thread *thread);
void machine_remove_keys(const struct supervisor *supervisor, struct thread *thread);
/* For a thread in the hook before the instruction at `address`, which sets its thread pointer.
   Returns whether it will still find its context. */
bool machine_enter_coming_key(const struct supervisor *supervisor, struct thread *thread,
                              uint64_t address);
/* Keeps a stopped thread that has no record from finding its creator's context. */
void machine_spoil_key(const struct supervisor *supervisor, pid_t tid);

/* The rest is for one that sets MACHINE_WATCHES_EARLY. Its kernel turns a thread's watchpoints off
   for the instruction that has met one, and a stop just then keeps it from turning them on again.
 */

/* Why there can be no watchpoints; or NULL. */
extern const char *const machine_watch_refusal;
/* The instruction at `pc` has met one. The thread's registers have been read. */
void machine_note_access(struct thread *thread, uint64_t pc);
/* The ptrace request by which a thread that has had watchpoints is to go on, in place of this one.
 */
int machine_request_to_go_on(struct thread *thread, int request);
/* Whether that request has caused the signal. */
bool machine_has_stepped(const struct thread *thread, const siginfo_t *info);

#endif
