/* The supervisor's part in taking in a secondary: see application.h. */
#ifndef PTAP_RUNNER_JOINING_RECEPTION_H
#define PTAP_RUNNER_JOINING_RECEPTION_H

#include "runner/roster/instances.h"
#include "runner/session/session.h"

struct joining_room {
    bool for_run, for_tracing;
};

/* Each of these two returns a descriptor, or -1. */
int joining_listen(void);
/* For as long as it is open, runs that wait for the same program come to this supervisor. */
int joining_post_notice(const struct watched *watched);
/* Likewise for the runs on that cgroup, or on one above or below it. Adds the descriptors. */
void joining_post_cgroup_notices(const char *folder, struct descriptors *notices);
/* Answers one caller. Returns its session, with its channel and the descriptor for commands_main();
   or NULL if it is refused. */
struct session *joining_receive(int listener, struct joining_room room, int *channel,
                                int *commands);
void joining_release(struct session *session);

#endif
