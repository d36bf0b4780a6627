#include "runtime/kernel/run/run.h"

struct ptap_run ptap_run = {
    .news = __WAIT_QUEUE_HEAD_INITIALIZER(ptap_run.news),
    .waits = __WAIT_QUEUE_HEAD_INITIALIZER(ptap_run.waits),
};

void ptap_stop_running(void)
{
    for (uint32_t seen; (seen = READ_ONCE(ptap_status.phase)) < PTAP_PHASE_STOPPING;)
        cmpxchg(&ptap_status.phase, seen, PTAP_PHASE_STOPPING);
    wake_up_all(&ptap_run.waits);
    wake_up_all(&ptap_run.news);
}
