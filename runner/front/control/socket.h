/* The socket between ptap-ctl and a running ptap. Each end checks who the other is.

   A request is words, each ending with a zero, and then the end of the stream. The answer is one
   byte, CONTROL_DONE or CONTROL_REFUSED, and then text for the user. */
#ifndef PTAP_RUNNER_FRONT_CONTROL_SOCKET_H
#define PTAP_RUNNER_FRONT_CONTROL_SOCKET_H

#include "support/failure.h"

#include <sys/types.h>

enum {
    CONTROL_DONE = '+',
    CONTROL_REFUSED = '-',
};

/* For this process. Each returns a descriptor, or -1. */
int control_listen(void);
int control_connect(pid_t pid, struct failure *failure);

/* Whether the peer is this user or root. */
bool control_admits(int connection);
bool control_send(int connection, const void *bytes, size_t size);

#endif
