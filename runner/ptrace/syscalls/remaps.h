/* The system calls by which a program puts code in its memory without the loader: mmap and mprotect
   with PROT_EXEC, and mremap to a fixed address. */
#ifndef PTAP_RUNNER_PTRACE_SYSCALLS_REMAPS_H
#define PTAP_RUNNER_PTRACE_SYSCALLS_REMAPS_H

#include "runner/ptrace/threads/tracees.h"

/* Whether the thread is entering such a call, and one that its hook would announce. */
bool remaps_are_announced(const struct supervisor *supervisor, struct thread *thread);
void remaps_on_entry(struct thread *thread);
/* If the call has brought code that matters, the thread stays stopped until that is patched. True
   if the code is still to be filled in, which no hook may announce: the thread's next calls are
   then to be watched too. */
bool remaps_on_exit(struct supervisor *supervisor, struct thread *thread);
void remaps_on_other_exit(struct thread *thread);

#endif
