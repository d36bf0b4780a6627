/* A request to the supervisor that comes with a channel for its answer. */
#ifndef PTAP_RUNNER_FRONT_CONTROL_ASKING_H
#define PTAP_RUNNER_FRONT_CONTROL_ASKING_H

#include "runner/session/channel.h"
#include "support/failure.h"

struct asker {
    int supervisor; /* the channel to it */
    /* Waits until `channel` can be read, or returns false. The helper has the other end, and is not
       trusted to answer or to close it. */
    bool (*await)(void *data, int channel);
    void *data;
};

/* Returns once the request has taken effect. `body` is then that of the answer. */
bool ask_supervisor(const struct asker *asker, enum message_kind kind, void *body, size_t size,
                    struct failure *failure);
/* An `await` whose data is a descriptor, and which gives up once that has been shut down. */
bool await_unless_shut(void *descriptor, int channel);

#endif
