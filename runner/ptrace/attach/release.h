/* Letting a space go. */
#ifndef PTAP_RUNNER_PTRACE_ATTACH_RELEASE_H
#define PTAP_RUNNER_PTRACE_ATTACH_RELEASE_H

#include "runner/ptrace/threads/tracees.h"

/* Leaves the space as it was found, and detaches its threads, unless it is to be escorted. */
void space_release(struct supervisor *supervisor, struct space *space);

#endif
