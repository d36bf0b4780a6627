/* Starting the helper process, and sending to it. */
#ifndef PTAP_RUNNER_PTRACE_REMOTE_HELPER_H
#define PTAP_RUNNER_PTRACE_REMOTE_HELPER_H

#include "runner/ptrace/threads/tracees.h"

/* Starts it, and the process that runs commands if the script calls system(). */
bool helper_start(struct supervisor *supervisor, int commands);
/* Kills the helper, which must be idle, and starts one for these credentials, which it takes over.
 */
bool helper_start_anew(struct supervisor *supervisor, const struct credentials *credentials);
/* Starts only a helper. */
bool helper_fork(struct supervisor *supervisor);
/* False if the helper has gone. One that is overdue owes an answer all the same. */
bool helper_send(struct supervisor *supervisor, int channel, const struct message *message);
/* To be called during any wait for the helper, which may itself be waiting for an answer, or be
   frozen in the target's cgroup. */
void helper_attend(struct supervisor *supervisor);
bool helper_is_overdue(struct supervisor *supervisor);

#endif
