/* The system calls that fail with EINTR after any stop, and where each has its time limit. */
#ifndef PTAP_RUNNER_PTRACE_SYSCALLS_TIME_LIMITS_H
#define PTAP_RUNNER_PTRACE_SYSCALLS_TIME_LIMITS_H

#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/threads/tracees.h"

enum limit_kind {
    LIMIT_NONE,
    LIMIT_MILLISECONDS,
    LIMIT_TIMESPEC,
    LIMIT_URING,
    LIMIT_RECEIVE, /* these three are a socket's own */
    LIMIT_SEND,
    LIMIT_SPLICE,
};

struct timed_call {
    const char *name;
    long number;
    enum limit_kind limit;
    unsigned argument; /* that has the limit, or the socket */
    long timed_out;    /* its result then */
};

/* NULL for any other call. */
const struct timed_call *time_limits_find(long number);
bool time_limits_may_apply(long number);

enum limit_answer {
    LIMIT_ABSENT,
    LIMIT_KNOWN,
    LIMIT_NEEDS_INJECTION, /* only the thread can ask its socket: see sockets.c */
};

/* For a thread at the end of that call. `injection` may be NULL. */
enum limit_answer time_limits_read(struct thread *thread, struct injection *injection,
                                   const struct timed_call *call, uint64_t *nanoseconds);
/* Changes the call's arguments, where that is safe, so that it waits only so long when it starts
   again. */
void time_limits_shorten(struct thread *thread, const struct timed_call *call,
                         uint64_t nanoseconds);

#endif
