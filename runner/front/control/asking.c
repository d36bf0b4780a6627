#include "runner/front/control/asking.h"

#include <poll.h>
#include <unistd.h>

bool await_unless_shut(void *descriptor, int channel)
{
    struct pollfd sources[] = {{channel, POLLIN, 0}, {*(int *)descriptor, 0, 0}};
    poll(sources, COUNT_OF(sources), -1);
    return sources[0].revents;
}

bool ask_supervisor(const struct asker *asker, enum message_kind kind, void *body, size_t size,
                    struct failure *failure)
{
    int ends[2];
    if (!channel_open(ends))
        return fail(failure, "cannot reach the supervisor: %m");
    channel_send(asker->supervisor, &(struct message){kind, 0, ends[1], {body, size, size}}, true);
    close(ends[1]);
    bool is_done = fail(failure, "the script did not answer: it is ending, or a handler is stuck");
    struct message answer;
    for (int count = 0;
         count < 2 && asker->await(asker->data, ends[0]) && channel_receive(ends[0], &answer);
         count++, message_release(&answer)) {
        is_done = answer.kind == MESSAGE_DONE;
        if (!is_done)
            failure_set(failure, "%s", text_string(&answer.body));
        else if (answer.body.length == size)
            memcpy(body, answer.body.bytes, size);
    }
    close(ends[0]);
    return is_done;
}
