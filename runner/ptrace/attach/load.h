/* The commons in a target. The space must be paused. */
#ifndef PTAP_RUNNER_PTRACE_ATTACH_LOAD_H
#define PTAP_RUNNER_PTRACE_ATTACH_LOAD_H

#include "runner/ptrace/space/inject.h"

bool load_commons(struct injection *injection, struct failure *failure);
void unload_commons(struct injection *injection);

#endif
