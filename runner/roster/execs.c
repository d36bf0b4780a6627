/* These are the permission events of fanotify(7), which are always answered with yes. */
#include "runner/roster/execs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/fanotify.h>
#include <unistd.h>

enum {
    EVENTS_AT_ONCE = 32,
};

int execs_open(void)
{
    return fanotify_init(FAN_CLASS_CONTENT | FAN_CLOEXEC | FAN_NONBLOCK | FAN_REPORT_TID |
                             FAN_UNLIMITED_QUEUE,
                         O_RDONLY | O_CLOEXEC);
}

bool execs_hold_at(int descriptor, const char *path)
{
    return fanotify_mark(descriptor, FAN_MARK_ADD, FAN_OPEN_EXEC_PERM, AT_FDCWD, path) == 0;
}

void execs_take(int descriptor, held_exec_list *held)
{
    struct fanotify_event_metadata events[EVENTS_AT_ONCE];
    ssize_t size = read(descriptor, events, sizeof events);
    for (const struct fanotify_event_metadata *event = events; FAN_EVENT_OK(event, size);
         event = FAN_EVENT_NEXT(event, size))
        VECTOR_PUSH(held, {event->pid, event->fd});
}

/* The answer fails only if the thread has been killed. */
void execs_let_go(int descriptor, struct held_exec held)
{
    struct fanotify_response yes = {held.file, FAN_ALLOW};
    TEMP_FAILURE_RETRY(write(descriptor, &yes, sizeof yes));
    close(held.file);
}
