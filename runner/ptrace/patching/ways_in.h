/* Ways into windows that show only at run time. */
#ifndef PTAP_RUNNER_PTRACE_PATCHING_WAYS_IN_H
#define PTAP_RUNNER_PTRACE_PATCHING_WAYS_IN_H

#include "runner/ptrace/patching/planning.h"
#include "runner/ptrace/threads/tracees.h"

/* A thread is going to go on at `address`, or has. The space is updated soon. */
void ways_in_add(struct space *space, uint64_t address);
/* The same for a computed jump, which may be made again at any time. */
void ways_in_add_jump(struct supervisor *supervisor, struct space *space, uint64_t address);
/* For a paused space: makes the added addresses, and those to which signal handlers will return,
   entrances of the changes. */
void ways_in_heed(struct supervisor *supervisor, struct space *space, struct changes *changes);
/* The same for changes that have been planned anew in the same pause. */
void ways_in_learn(struct supervisor *supervisor, struct space *space, struct changes *changes);
/* Adds the addresses to which the signal handlers that a stopped thread is in will return. */
void ways_in_find_frames(const struct supervisor *supervisor, struct thread *thread,
                         addresses *found);
/* For a thread that may have been put back within a window. */
void ways_in_on_resume(const struct event *event);

#endif
