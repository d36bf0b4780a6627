/* Giving this process, which must have one thread, the credentials of a target. */
#ifndef PTAP_RUNNER_HELPER_ENTERING_H
#define PTAP_RUNNER_HELPER_ENTERING_H

#include "runner/session/credentials.h"

/* Closes every descriptor but the standard ones, the credentials' and these. The standard ones up
   to `last_silenced` become /dev/null. */
void entering_close_others(const struct credentials *credentials, const int *kept, size_t count,
                           int last_silenced);

/* The helper is to be sealed, so it may stay outside whatever it cannot enter. It never enters the
   pid namespace, where it would die with the first process, nor takes a security label, which
   could deny it ptap's channels. */
bool entering_as_helper(const struct credentials *credentials, struct failure *failure);
/* A command enters everything, or fails. The pid namespace is then that of this process's children,
   and the label comes with the next exec. */
bool entering_as_command(const struct credentials *credentials, struct failure *failure);

/* Makes the kernel choose this process before the target, if their cgroup runs out of memory. */
void entering_offer_to_die_first(pid_t pid);

#endif
