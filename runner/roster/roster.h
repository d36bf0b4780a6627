/* The roster: the running processes that the command line asks for. Those are the processes of -x
   with their descendants, and the members of the cgroup of --cgroup. */
#ifndef PTAP_RUNNER_ROSTER_ROSTER_H
#define PTAP_RUNNER_ROSTER_ROSTER_H

#include "runner/session/run.h"

/* The folder of a cgroup that is given by its folder, or by its path as /proc/PID/cgroup has it.
   For free(); or NULL. */
char *roster_find_cgroup(const char *name, struct failure *failure);

/* Each adds to a list that the caller releases. */

/* The whole roster, but for ptap's own processes, of which `front` is the first. The processes of
   -x come first, and a parent comes before its children. */
void roster_list(const struct runner_options *options, pid_t front, struct pids *found);
/* The processes in the cgroup and in those below it, ptap's own too. */
void roster_list_cgroup(const char *folder, struct pids *members);

/* Whether the process is `front` or descends from it. */
bool roster_is_own(pid_t front, pid_t pid);
/* Whether the user has named this very process: by -c, by -x or as process(PID). */
bool roster_names(const struct run *run, pid_t pid);
/* Whether no more processes can come: those of -x have ended, and the cgroup has been removed. The
   cgroup must stay away for a second, since systemd makes it anew when it restarts a unit. */
bool roster_is_over(struct run *run, uint64_t now);

#endif
