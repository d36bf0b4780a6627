/* The helper: the process that runs the handlers which have no thread of a target to run in. */
#ifndef PTAP_RUNNER_HELPER_HELPER_H
#define PTAP_RUNNER_HELPER_HELPER_H

#include "runner/session/session.h"

/* The helper's ends of its channels. */
struct helper_channels {
    int events;    /* from the supervisor */
    int finishing; /* likewise, for MESSAGE_FINISH, which an event may be waiting for */
};

/* Takes on the credentials, and answers the supervisor's messages until that has gone. */
_Noreturn void helper_main(struct session *session, struct helper_channels channels,
                           const struct credentials *credentials, bool is_sealed);

#endif
