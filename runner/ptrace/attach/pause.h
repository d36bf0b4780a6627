/* Pausing all the threads that share an address space. Events go on being handled meanwhile. */
#ifndef PTAP_RUNNER_PTRACE_ATTACH_PAUSE_H
#define PTAP_RUNNER_PTRACE_ATTACH_PAUSE_H

#include "runner/ptrace/threads/tracees.h"

/* Has its threads parked as they stop, until its next update. It does not wait for that. */
void space_begin_pause(struct supervisor *supervisor, struct space *space);
/* Parks all of its threads but those in an uninterruptible sleep. */
void space_pause(struct supervisor *supervisor, struct space *space);
/* The same, but it waits longer for a thread in a clone, which may copy the memory at any moment.
   Returns such a thread if one is left, or else 0. */
pid_t space_pause_for_writing(struct supervisor *supervisor, struct space *space);
/* Parks only that thread. NULL if it does not stop soon, or before a pause is asked for. */
struct thread *space_park_one(struct supervisor *supervisor, struct space *space, pid_t tid);
/* Marks the threads that the pause has missed, just before the space is written. */
void space_note_writing(const struct space *space);
void space_resume(struct supervisor *supervisor, struct space *space);

#endif
