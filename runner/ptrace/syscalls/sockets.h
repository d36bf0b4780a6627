/* Questions about a socket of a stopped thread. */
#ifndef PTAP_RUNNER_PTRACE_SYSCALLS_SOCKETS_H
#define PTAP_RUNNER_PTRACE_SYSCALLS_SOCKETS_H

#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/threads/tracees.h"

/* getsockopt(), by the thread itself if there is an injection and no other way. False if it could
   not be asked; `value` then stays as it is. */
bool socket_ask(const struct thread *thread, struct injection *injection, int descriptor,
                int option, void *value, size_t size);
bool socket_is_local(const struct thread *thread, int descriptor);
bool socket_is_stream(const struct thread *thread, int descriptor);

#endif
