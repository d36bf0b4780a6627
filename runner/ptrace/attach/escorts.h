/* Processes that go between being escorted and being served: see runner/ptrace/space/users.h. */
#ifndef PTAP_RUNNER_PTRACE_ATTACH_ESCORTS_H
#define PTAP_RUNNER_PTRACE_ATTACH_ESCORTS_H

#include "runner/ptrace/threads/tracees.h"

/* What an update is to an escorted space. If its process can be served, if need be by a turn, the
   space becomes one that has just been attached to, and stays paused for its first update. */
void escort_review(struct supervisor *supervisor, struct space *space);

#endif
