/* madvise(MADV_DONTNEED) on a program's own code. It would take the patches out unseen, and tear a
   jump that lies across the edge of the pages. */
#ifndef PTAP_RUNNER_PTRACE_SYSCALLS_DISCARDS_H
#define PTAP_RUNNER_PTRACE_SYSCALLS_DISCARDS_H

#include "runner/ptrace/threads/tracees.h"

/* After a change of patches: tells the hooks of the space where those are. */
void discards_note_patches(const struct supervisor *supervisor, const struct space *space);
/* Whether the thread is entering a call that its hook would announce for this. */
bool discards_are_announced(const struct supervisor *supervisor, struct thread *thread);
/* For a thread at the end of the idle call that has stood in for such a call: does its work. */
void discards_imitate(struct supervisor *supervisor, struct thread *thread);

#endif
