/* The director is the kernel thread that takes a run from its begin probes to its end probes. */
#ifndef PTAP_RUNTIME_KERNEL_DIRECTOR_H
#define PTAP_RUNTIME_KERNEL_DIRECTOR_H

#include "runtime/kernel/run/run.h"

int ptap_director(void *unused);

#endif
