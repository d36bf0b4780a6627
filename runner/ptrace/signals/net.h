/* The *net* catches the first system call that is made from a space's generated code, which until
   then costs nothing. It is the kernel's syscall user dispatch for one range of addresses, which
   came with Linux 6.17. */
#ifndef PTAP_RUNNER_PTRACE_SIGNALS_NET_H
#define PTAP_RUNNER_PTRACE_SIGNALS_NET_H

#include "runner/ptrace/threads/tracees.h"

/* For a paused space: whether the net can be put over the range. */
bool net_can_cover(struct supervisor *supervisor, struct space *space, struct ptap_range range);
/* Gives the thread its space's net, or takes that away. */
void net_on_resume(const struct event *event);
/* Whether the signal is the net's. If so, the space's threads stop at their calls from now on, and
   this one is about to make its call again. */
bool net_has_caught(struct thread *thread, const siginfo_t *info);
/* Takes a killed ptap's net from a stopped thread, if its switch is in that memory. */
void net_remove_old(const struct thread *thread, struct ptap_range memory);

#endif
