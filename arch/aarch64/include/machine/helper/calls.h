/* The system calls of the helper that differ between machines. */
#ifndef PTAP_MACHINE_HELPER_CALLS_H
#define PTAP_MACHINE_HELPER_CALLS_H

#include <seccomp.h>

/* The call that the C library's poll() makes. */
#define SEAL_POLL_CALL SCMP_SYS(ppoll)

#endif
