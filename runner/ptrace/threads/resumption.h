/* How a stopped thread is to go on. These functions only read the records, and call nothing. */
#ifndef PTAP_RUNNER_PTRACE_THREADS_RESUMPTION_H
#define PTAP_RUNNER_PTRACE_THREADS_RESUMPTION_H

#include "runner/ptrace/threads/tracees.h"

/* Whether the thread has to get somewhere before it can be parked. */
bool thread_must_run(const struct thread *thread);

/* All the reasons, as bits, for which it is to stop at its system calls. */
unsigned thread_call_stops(const struct thread *thread);

enum resume_way {
    RESUME_CONTINUE,
    RESUME_TO_CALL, /* until the next entry or exit of a system call */
    RESUME_LISTEN,  /* it stays in its group stop */
};

struct resumption {
    enum resume_way way;
    bool interrupts; /* it is to stop again before it runs any code */
};

/* Whether the thread is to be detached, and not resumed. */
bool resumption_detaches(const struct thread *thread);
struct resumption resumption_decide(const struct thread *thread);

#endif
