/* A new thread's first stop can come before its creator has reported it. It waits for that report,
   which says whom it is to be like, unless there is reason to think that none will come. */
#include "runner/ptrace/threads/newborns.h"

#include "runner/ptrace/threads/audience.h"
#include "runner/ptrace/threads/machine_keys.h"
#include "support/clock.h"

#include <sys/ptrace.h>

/* After a thread has died that may have been creating one. */
#define SHORT_WAIT MILLISECONDS(1000)

void newborns_add(struct supervisor *supervisor, const struct report *report)
{
    VECTOR_PUSH(&supervisor->newborns, {report->tid, report->status, clock_nanoseconds()});
}

bool newborns_take(struct supervisor *supervisor, pid_t tid, struct report *report)
{
    VECTOR_EACH (newborn, &supervisor->newborns)
        if (newborn->tid == tid) {
            *report = *newborn;
            VECTOR_DROP(&supervisor->newborns, newborn);
            return true;
        }
    return false;
}

/* One that was born before the first patches has no context, and may share memory that has them. */
static void let_go(struct supervisor *supervisor, struct report *newborn)
{
    struct machine machine = {0};
    if (MACHINE_HAS_KEYS)
        machine_spoil_key(supervisor, newborn->tid);
    if (machine_read(newborn->tid, &machine) &&
        (!machine_context(&machine) ||
         machine_context(&machine) - supervisor->commons->base < supervisor->commons->size)) {
        machine_set_context(&machine,
                            (uint64_t)commons_context(supervisor->commons, SLOT_PASS_THROUGH));
        machine_write(newborn->tid, &machine);
        supervisor->turning.is_possible = false;
    }
    ptrace(PTRACE_DETACH, newborn->tid, 0, 0);
    VECTOR_DROP(&supervisor->newborns, newborn);
}

void newborns_review(struct supervisor *supervisor, uint64_t now)
{
    for (size_t index = supervisor->newborns.count; index-- > 0;) {
        struct report *newborn = &supervisor->newborns.items[index];
        bool may_be_orphan = supervisor->creator_lost + SHORT_WAIT > newborn->time;
        if (now < newborn->time + (may_be_orphan ? SHORT_WAIT : supervisor->patience))
            continue;
        say_to(supervisor, ALL_TENANTS, say_warning,
               "probes do not fire in thread %d: its creator did not report it, and may have "
               "been killed",
               newborn->tid);
        let_go(supervisor, newborn);
    }
}

void newborns_let_go(struct supervisor *supervisor)
{
    while (supervisor->newborns.count)
        let_go(supervisor, &VECTOR_LAST(&supervisor->newborns));
}
