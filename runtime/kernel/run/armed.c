#include "runtime/kernel/run/armed.h"

#define ARMING_PATIENCE (10 * HZ)

struct ptap_armed ptap_armed;

bool ptap_arming_await(void)
{
    int ticket = atomic_inc_return(&ptap_armed.asked);
    wake_up(&ptap_run.work);
    long left = wait_event_killable_timeout(
        ptap_run.waits, smp_load_acquire(&ptap_armed.served) - ticket >= 0 || !ptap_is_running(),
        ARMING_PATIENCE);
    if (!left)
        ptap_note_timeout();
    return left > 0;
}
