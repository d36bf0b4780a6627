/* Which probes are in place. One thread, the keeper, registers and removes them all, by the
   protocol in abi.h. A handler holds locks of the kernel's that registering may need, so it only
   asks the keeper, and waits for no more than a few seconds. */
#include "runtime/kernel/internal.h"

#include <linux/kthread.h>

#define RETIREMENT (HZ / 10)
#define KPROBE_TICK (HZ / 100 ?: 1)
#define ARMING_PATIENCE (10 * HZ)

static struct task_struct *keeper;
static DECLARE_WAIT_QUEUE_HEAD(keeper_work);
static bool *armed_probes;
static atomic_t arming_asked;
static int arming_served;
static unsigned arming_changes;
static int has_lost_patience;

bool ptap_is_armed(const struct ptap_site *site)
{
    return READ_ONCE(armed_probes[site->probe]) && !ptap_is_switched_off(site);
}

unsigned ptap_arming_changes(void)
{
    return smp_load_acquire(&arming_changes);
}

void ptap_note_impatience(void)
{
    WRITE_ONCE(has_lost_patience, true);
}

static void report_troubles(void)
{
    ptap_files_report_changes();
    if (xchg(&has_lost_patience, false))
        ptap_report(PTAP_RECORD_WARNING,
                    "a thread has gone on after waiting too long for ptap to place probes or read "
                    "a file, so events or frames may be missing");
}

bool ptap_arming_await(void)
{
    int ticket = atomic_inc_return(&arming_asked);
    wake_up(&keeper_work);
    long left = wait_event_killable_timeout(
        ptap_run.waits, READ_ONCE(arming_served) - ticket >= 0 || !ptap_is_running(),
        ARMING_PATIENCE);
    if (!left)
        ptap_note_impatience();
    return left > 0;
}

/* A kprobe cannot wait: the keeper finds `wanted` at its next tick. */
void ptap_host_arm(struct ptap_context *context)
{
    if (!ptap_is_running() || !ptap_sleep_begin(ptap_event(context)))
        return;
    ptap_arming_await();
    ptap_sleep_end(ptap_event(context));
}

static bool is_wanted(const struct ptap_probe_state *state)
{
    return READ_ONCE(state->enabled) || READ_ONCE(state->wanted);
}

static bool choose_wanted(void)
{
    bool changed = false;
    for (uint32_t probe = 0; probe < ptap_module.probe_count; probe++)
        if (!armed_probes[probe] && is_wanted(&ptap_module.probe_states[probe]))
            changed = armed_probes[probe] = true;
    return changed;
}

/* A probe goes once its condition has been false from one call of this to the next. */
static bool choose_retired(void)
{
    bool changed = false;
    for (uint32_t probe = 0; probe < ptap_module.probe_count; probe++) {
        struct ptap_probe_state *state = &ptap_module.probe_states[probe];
        if (!ptap_module.probes[probe].conditional || !armed_probes[probe] ||
            xchg(&state->wanted, READ_ONCE(state->enabled)))
            continue;
        smp_store_mb(state->disarmed, 1);
        armed_probes[probe] = is_wanted(state);
        changed = true;
    }
    return changed;
}

static bool apply_choice(void)
{
    bool is_complete = ptap_places_update();
    ptap_tracepoints_update();
    ptap_kprobes_update();
    ptap_samples_update();
    ptap_stepping_update();
    for (uint32_t probe = 0; probe < ptap_module.probe_count; probe++)
        smp_store_mb(ptap_module.probe_states[probe].disarmed, !armed_probes[probe]);
    smp_store_release(&arming_changes, arming_changes + 1);
    return is_complete;
}

static int keep(void *unused)
{
    unsigned long retirement = jiffies + RETIREMENT;
    long tick = ptap_run.kinds & PTAP_KPROBE_KINDS ? KPROBE_TICK : RETIREMENT;
    for (bool is_complete = true; !kthread_should_stop();) {
        wait_event_idle_timeout(
            keeper_work, atomic_read(&arming_asked) != arming_served || kthread_should_stop(),
            tick);
        int ticket = atomic_read_acquire(&arming_asked);
        bool is_due = choose_wanted() || ticket != arming_served || !is_complete;
        if (time_after_eq(jiffies, retirement)) {
            is_due |= choose_retired();
            retirement = jiffies + RETIREMENT;
        }
        if (is_due && ptap_is_running())
            is_complete = apply_choice();
        WRITE_ONCE(arming_served, ticket);
        if (is_due || !ptap_is_running())
            wake_up_all(&ptap_run.waits);
        ptap_heap_top_up();
        report_troubles();
    }
    return 0;
}

static bool start_keeper(void)
{
    struct task_struct *thread = kthread_run(keep, NULL, "ptap-keeper");
    if (IS_ERR(thread))
        ptap_report(PTAP_RECORD_ERROR, "cannot start a kernel thread (error %ld)",
                    -PTR_ERR(thread));
    else
        keeper = thread;
    return keeper;
}

bool ptap_arming_start(void)
{
    armed_probes = kvzalloc(ptap_module.probe_count + 1, PTAP_GFP);
    if (!armed_probes) {
        ptap_report(PTAP_RECORD_ERROR, "the kernel has no memory for the probes");
        return false;
    }
    for (uint32_t probe = 0; probe < ptap_module.probe_count; probe++) {
        ptap_module.probe_states[probe].wanted = 0;
        armed_probes[probe] =
            !ptap_module.probes[probe].conditional || ptap_module.probe_states[probe].enabled;
    }
    if (ptap_run.kinds & ~PTAP_OWN_KINDS) {
        if (!ptap_tracepoints_start())
            return false;
        ptap_processes_start();
    }
    ptap_heap_top_up();
    if (!ptap_deferrals_start() || !ptap_samples_start() || !ptap_kprobes_start() ||
        !ptap_stepping_start())
        return false;
    apply_choice();
    return start_keeper();
}

void ptap_arming_finish(void)
{
    if (keeper)
        kthread_stop(keeper);
    ptap_kprobes_remove();
    ptap_samples_remove();
    ptap_places_remove();
    ptap_deferrals_finish();
    ptap_stepping_finish();
    ptap_tracepoints_remove();
    report_troubles();
    kvfree(armed_probes);
}
