/* The front end's part in joining the supervisor of another run: see application.h. */
#ifndef PTAP_RUNNER_JOINING_SECONDARY_H
#define PTAP_RUNNER_JOINING_SECONDARY_H

#include "runner/session/session.h"

/* Of two runs that start at once, one must have its supervisor before the other looks for it. This
   waits a little for that, and returns a descriptor that makes others wait; or -1. */
int joining_take_precedence(void);
/* The supervisor that traces any of the run's processes, or waits for the same program or
   cgroup; or 0. It adds the processes that are running to `processes`. */
pid_t joining_find_supervisor(const struct session *session, struct pids *processes);

enum joining_outcome {
    JOINING_DONE,
    JOINING_REFUSED,
    JOINING_UNANSWERED, /* the supervisor may be ending, so it is worth starting again */
};

/* The session must have its commons. `commands` is the channel for those of system(). If it is
   done, `channel` is the one to the supervisor; otherwise `failure` has the reason. */
enum joining_outcome joining_ask(const struct session *session, pid_t supervisor,
                                 const int commands[2], int *channel, struct failure *failure);

#endif
