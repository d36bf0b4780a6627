/* What is left to do of a system call that a stop has cut short after it had done a part. */
#ifndef PTAP_RUNNER_PTRACE_SYSCALLS_REMAINDERS_H
#define PTAP_RUNNER_PTRACE_SYSCALLS_REMAINDERS_H

#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/threads/tracees.h"

#include <sys/socket.h>

enum {
    REMAINDER_MOST_PIECES = 32, /* of a vector, at one go: the stack may be small */
};

/* What goes on the thread's stack, as far as it is needed. */
struct remainder {
    struct machine_remainder frame;
    struct msghdr message;
    struct iovec pieces[REMAINDER_MOST_PIECES];
};

/* These are for a thread at the end of a call. */

/* Whether its result is short of what it would have waited for. */
bool remainder_is_due(struct thread *thread);
/* Sets `machine` to make the call that does the remainder, from `code` and with `remainder` at its
   stack pointer. Returns how many bytes of that are needed, or 0 if nothing is left. */
size_t remainder_prepare(struct thread *thread, uint64_t code, struct machine *machine,
                         struct remainder *remainder);
/* Takes away what the interruption has left on the call's socket. `injection` may be NULL. */
void remainder_clear_error(struct thread *thread, struct injection *injection);

#endif
