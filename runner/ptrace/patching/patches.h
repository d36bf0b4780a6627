/* Writing jumps into a paused space, and taking them out. */
#ifndef PTAP_RUNNER_PTRACE_PATCHING_PATCHES_H
#define PTAP_RUNNER_PTRACE_PATCHING_PATCHES_H

#include "machine/patch/jumps.h"
#include "runner/ptrace/patching/planning.h"
#include "runner/ptrace/threads/tracees.h"

/* The changes' stubs must be installed, and the injection ended. False if the memory cannot be
   written. */
bool patches_apply(struct supervisor *supervisor, struct space *space,
                   const struct changes *changes);
/* If this fails, some jumps may still lead to their stubs. */
bool patches_remove(struct supervisor *supervisor, struct space *space, struct failure *failure);
/* Gives addresses, one of which is in the stub that the thread is in or will return to, if any. */
#define PATCHES_MOST_CLUES (2 + STUB_RETURN_WORDS)
size_t patches_find_clues(const struct supervisor *supervisor, struct thread *thread,
                          uint64_t clues[PATCHES_MOST_CLUES]);
/* For a space whose patches are not known: all that may have one is made what its file has. */
void patches_wipe(struct space *space);
/* For a new child, whose memory may have been copied in the midst of any lone writing after that
   many. What it has only in part is taken out, and left to its first update. */
void patches_mend_child(struct supervisor *supervisor, struct space *space, uint64_t lone_writings);

#endif
