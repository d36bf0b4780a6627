/* The supervisor's calls of the C library that the linker turns into calls of the model. */
#ifndef PTAP_TESTSUITE_SIMULATION_WRAPPED_H
#define PTAP_TESTSUITE_SIMULATION_WRAPPED_H

#include <poll.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
long __wrap_ptrace(enum __ptrace_request request, pid_t tid, void *address, void *data);
int __wrap_tgkill(pid_t pid, pid_t tid, int signal);
int __wrap_waitid(idtype_t kind, id_t tid, siginfo_t *info, int options);
pid_t __wrap_waitpid(pid_t tid, int *status, int options);
int __wrap_sigtimedwait(const sigset_t *signals, siginfo_t *info, const struct timespec *limit);
int __wrap_ppoll(struct pollfd *sources, nfds_t count, const struct timespec *limit,
                 const sigset_t *mask);
ssize_t __wrap_read(int descriptor, void *bytes, size_t size);
ssize_t __real_read(int descriptor, void *bytes, size_t size);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time);
/* NOLINTEND(bugprone-reserved-identifier) */

#endif
