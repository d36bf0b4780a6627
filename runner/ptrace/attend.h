/* What the main loop does for the spaces. */
#ifndef PTAP_RUNNER_PTRACE_ATTEND_H
#define PTAP_RUNNER_PTRACE_ATTEND_H

#include "runner/ptrace/threads/tracees.h"

/* Updates, releases and frees whichever spaces are due. */
void spaces_attend(struct supervisor *supervisor);
/* Updates all those of the tenant, after a change in which of its sites are wanted. */
void rearm_spaces(struct tenant *tenant);

#endif
