/* The seal: a seccomp filter under which a process can compute, sleep, and use the descriptors that
   it has or is sent, and can name no file, socket or other process. */
#ifndef PTAP_RUNNER_HELPER_SEAL_H
#define PTAP_RUNNER_HELPER_SEAL_H

#include "support/failure.h"

/* For all threads of this process. Any other call then fails with EPERM. */
bool seal_process(struct failure *failure);

#endif
