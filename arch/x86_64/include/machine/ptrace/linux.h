/* Where Linux differs between machines, as far as the supervisor cares. */
#ifndef PTAP_MACHINE_PTRACE_LINUX_H
#define PTAP_MACHINE_PTRACE_LINUX_H

/* The forms of epoll_wait that take milliseconds. */
#define MACHINE_EPOLL_WAITS(WAIT) WAIT(epoll_wait), WAIT(epoll_pwait)

/* Whether the kernel rewinds an interrupted call before the stop for a signal, and not after it. */
#define MACHINE_REWINDS_EARLY 0

/* The calls that a module needs only on this machine: rows for runner/ptrace/space/seccomp.c. */
#define MACHINE_NEEDED_CALLS(CALL)

/* Whether a watchpoint stops a thread before the access, and not after it. */
#define MACHINE_WATCHES_EARLY 0

/* A page that /proc shows in every process, but that is no mapping of its own. */
#define MACHINE_GATE_NAME "[vsyscall]"

/* The names of the vDSO's functions that handlers call. */
#define MACHINE_VDSO_CLOCK_GETTIME "__vdso_clock_gettime"
#define MACHINE_VDSO_GETCPU "__vdso_getcpu"

#endif
