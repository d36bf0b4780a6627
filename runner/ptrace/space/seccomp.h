/* Whether a thread's seccomp filters allow the system calls that ptap would make in it. The thread
   must be stopped. */
#ifndef PTAP_RUNNER_PTRACE_SPACE_SECCOMP_H
#define PTAP_RUNNER_PTRACE_SPACE_SECCOMP_H

#include "runner/ptrace/threads/tracees.h"

#include <sys/socket.h>

/* Of the socket that a target makes to be sent the commons. A filter may look at it. */
#define HANDOVER_SOCKET_TYPE (SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC)

bool seccomp_check(const struct thread *thread, const struct task_status *status,
                   enum seccomp_purpose purpose, struct failure *failure);
/* For SECCOMP_TRACING: in this thread and the other parked ones, or only in those others. */
bool seccomp_allows(const struct thread *thread, struct failure *failure);
bool seccomp_allows_others(const struct thread *thread, struct failure *failure);
bool seccomp_allows_locking(const struct thread *thread, struct failure *failure);
bool seccomp_allows_restarting(const struct thread *thread);
bool seccomp_allows_asking(const struct thread *thread);
bool seccomp_allows_timing(const struct thread *thread, struct failure *failure);
bool seccomp_allows_resending(struct thread *thread);
/* For the struct sock_fprog at `address`, which the thread is about to install. */
bool seccomp_allows_new(struct thread *thread, uint64_t address, struct failure *failure);

#endif
