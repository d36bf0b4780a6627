#include "runtime/kernel/run/run.h"

#include <linux/irq_work.h>

struct ptap_run ptap_run = {
    .news = __WAIT_QUEUE_HEAD_INITIALIZER(ptap_run.news),
    .waits = __WAIT_QUEUE_HEAD_INITIALIZER(ptap_run.waits),
    .work = __WAIT_QUEUE_HEAD_INITIALIZER(ptap_run.work),
};

static void wake_all(struct irq_work *unused)
{
    wake_up_all(&ptap_run.waits);
    wake_up_all(&ptap_run.news);
    wake_up_all(&ptap_run.work);
}

static DEFINE_IRQ_WORK(waking, wake_all);

void ptap_wake_soon(void)
{
    irq_work_queue(&waking);
}

void ptap_wakes_finish(void)
{
    irq_work_sync(&waking);
}

void ptap_stop_running(void)
{
    for (uint32_t seen; (seen = READ_ONCE(ptap_status.phase)) < PTAP_PHASE_STOPPING;)
        cmpxchg(&ptap_status.phase, seen, PTAP_PHASE_STOPPING);
    ptap_wake_soon();
}
