/* Starting the helper process, and sending to it. */
#ifndef PTAP_RUNNER_PTRACE_REMOTE_HELPER_H
#define PTAP_RUNNER_PTRACE_REMOTE_HELPER_H

#include "runner/ptrace/threads/tracees.h"

/* Starts it, and the process that runs commands if the script calls system(). */
bool helper_start(struct tenant *tenant, int commands);
/* Kills the helper, which must be idle. */
void helper_dismiss(struct tenant *tenant);
/* After that, starts one for the user who is now served. */
bool helper_start_anew(struct tenant *tenant);
/* Starts only a helper. */
bool helper_fork(struct tenant *tenant);
/* False if the helper has gone. One that is overdue owes an answer all the same. */
bool helper_send(struct tenant *tenant, int channel, const struct message *message);
/* To be called during any wait for the helper, which may itself be waiting for an answer, or be
   frozen in the target's cgroup. */
void helper_attend(struct tenant *tenant);
bool helper_is_overdue(struct tenant *tenant);

#endif
