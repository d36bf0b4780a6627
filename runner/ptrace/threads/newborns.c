/* A new thread's first stop can come before its creator has reported it. It waits for that report,
   which says whom it is to be like, unless there is reason to think that none will come. */
#include "runner/ptrace/parts.h"
#include "support/clock.h"

#include <sys/ptrace.h>

/* After a thread has died that may have been creating one. */
#define SHORT_WAIT MILLISECONDS(1000)

void strays_add(struct supervisor *supervisor, pid_t tid, int status)
{
    VECTOR_PUSH(&supervisor->strays, {tid, status, clock_nanoseconds()});
}

bool strays_take(struct supervisor *supervisor, pid_t tid, struct report *report)
{
    VECTOR_EACH (stray, &supervisor->strays)
        if (stray->tid == tid) {
            *report = *stray;
            VECTOR_DROP(&supervisor->strays, stray);
            return true;
        }
    return false;
}

static void let_go(struct supervisor *supervisor, struct report *stray)
{
    struct machine machine;
    if (machine_read(stray->tid, &machine) &&
        machine_context(&machine) - supervisor->run.commons->base < supervisor->run.commons->size) {
        machine_set_context(&machine,
                            (uint64_t)commons_context(supervisor->run.commons, SLOT_PASS_THROUGH));
        machine_write(stray->tid, &machine);
    }
    ptrace(PTRACE_DETACH, stray->tid, 0, 0);
    VECTOR_DROP(&supervisor->strays, stray);
}

void strays_review(struct supervisor *supervisor, uint64_t now)
{
    for (size_t index = supervisor->strays.count; index-- > 0;) {
        struct report *stray = &supervisor->strays.items[index];
        bool may_be_orphan = supervisor->creator_lost + SHORT_WAIT > stray->time;
        if (now < stray->time + (may_be_orphan ? SHORT_WAIT : supervisor->patience))
            continue;
        say_warning(&supervisor->run,
                    "probes do not fire in thread %d: its creator did not report it, and may have "
                    "been killed",
                    stray->tid);
        let_go(supervisor, stray);
    }
}

void strays_let_go(struct supervisor *supervisor)
{
    while (supervisor->strays.count)
        let_go(supervisor, &VECTOR_LAST(&supervisor->strays));
}
