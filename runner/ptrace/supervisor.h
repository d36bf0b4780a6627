/* The supervisor of the user runtime, which holds the targets with ptrace. */
#ifndef PTAP_RUNNER_PTRACE_SUPERVISOR_H
#define PTAP_RUNNER_PTRACE_SUPERVISOR_H

#include "runner/session/session.h"

/* `front` is the channel to the front end; `commands` is for commands_main(). */
_Noreturn void supervisor_main(struct session *session, int front, int commands);

#endif
