/* One thread, the arming thread, registers and removes all probes, as runtime/host/arming.h
   chooses. A handler holds locks of the kernel's that registering may need, so it only asks that
   thread, and waits for no more than a few seconds. */
#include "runtime/kernel/probes/arming.h"

#include "runtime/host/arming.h"
#include "runtime/kernel/handlers/heap.h"
#include "runtime/kernel/probes/finals.h"
#include "runtime/kernel/probes/kernel_data.h"
#include "runtime/kernel/probes/kprobes.h"
#include "runtime/kernel/probes/lifecycle.h"
#include "runtime/kernel/probes/netfilter.h"
#include "runtime/kernel/probes/perf.h"
#include "runtime/kernel/probes/samples.h"
#include "runtime/kernel/probes/tracepoints.h"
#include "runtime/kernel/probes/traces.h"
#include "runtime/kernel/probes/uprobes.h"
#include "runtime/kernel/probes/watchpoints.h"
#include "runtime/kernel/processes/files.h"
#include "runtime/kernel/run/armed.h"
#include "runtime/kernel/run/deferred.h"
#include "runtime/kernel/run/output.h"
#include "runtime/kernel/stepping/stepping.h"

#include <linux/kthread.h>

#define RETIREMENT (HZ / 10)
#define TOP_UP_TICK (HZ / 100 ?: 1)

static struct task_struct *arming_thread;

static void report_troubles(void)
{
    static bool has_told_of_load;
    ptap_files_report_changes();
    if (READ_ONCE(ptap_run.was_overloaded) && !xchg(&has_told_of_load, true))
        ptap_report(PTAP_RECORD_WARNING,
                    "handlers have kept a processor from its other work for half of a second, so "
                    "hits are being left out: probe less, or do less in each handler");
    if (xchg(&ptap_armed.has_timed_out, false))
        ptap_report(PTAP_RECORD_WARNING,
                    "a thread has gone on after waiting too long for ptap to place probes or read "
                    "a file, so events or frames may be missing");
}

static struct ptap_arming module_arming(void)
{
    return (struct ptap_arming){ptap_module.probes, ptap_module.probe_states, ptap_armed.probes,
                                ptap_armed.addresses, ptap_module.probe_count};
}

static bool apply_choice(void)
{
    ptap_arming_spare_registers(module_arming(), ptap_module.sites, ptap_module.site_count);
    bool is_complete = ptap_uprobes_update();
    ptap_tracepoints_update();
    ptap_traces_update();
    ptap_kprobes_update();
    ptap_samples_update();
    ptap_stepping_update();
    ptap_watchpoints_update();
    ptap_kernel_data_update();
    ptap_perf_update();
    ptap_arming_publish(module_arming());
    smp_store_release(&ptap_armed.changes, ptap_armed.changes + 1);
    return is_complete;
}

static int serve_arming(void *unused)
{
    unsigned long retirement = jiffies + RETIREMENT;
    long tick = ptap_run.has_atomic_events ? TOP_UP_TICK : RETIREMENT;
    for (bool is_complete = true; !kthread_should_stop();) {
        wait_event_idle_timeout(
            ptap_run.work,
            atomic_read(&ptap_armed.asked) != ptap_armed.served || kthread_should_stop(), tick);
        int ticket = atomic_read_acquire(&ptap_armed.asked);
        bool is_due = ptap_arming_choose_wanted(module_arming()) || ticket != ptap_armed.served ||
                      !is_complete;
        if (time_after_eq(jiffies, retirement)) {
            is_due |= ptap_arming_choose_retired(module_arming());
            retirement = jiffies + RETIREMENT;
            ptap_watchpoints_sweep();
            ptap_perf_sweep();
        }
        if (is_due && ptap_is_running())
            is_complete = apply_choice();
        smp_store_release(&ptap_armed.served, ticket);
        if (is_due || !ptap_is_running())
            wake_up_all(&ptap_run.waits);
        ptap_heap_top_up();
        report_troubles();
    }
    return 0;
}

static bool start_arming_thread(void)
{
    struct task_struct *thread = kthread_run(serve_arming, NULL, "ptap-arming");
    if (IS_ERR(thread))
        ptap_report(PTAP_RECORD_ERROR, "cannot start a kernel thread (error %ld)",
                    -PTR_ERR(thread));
    else
        arming_thread = thread;
    return arming_thread;
}

bool ptap_arming_start(void)
{
    ptap_armed.probes = kvzalloc(ptap_module.probe_count + 1, PTAP_GFP);
    ptap_armed.addresses = kvcalloc(ptap_module.probe_count + 1, sizeof(uint64_t), PTAP_GFP);
    if (!ptap_armed.probes || !ptap_armed.addresses) {
        ptap_report(PTAP_RECORD_ERROR, "the kernel has no memory for the probes");
        return false;
    }
    ptap_arming_choose_first(module_arming());
    if (ptap_run.kinds & ~PTAP_OWN_KINDS) {
        if (!ptap_deferrals_start() || !ptap_tracepoints_start())
            return false;
        ptap_lifecycle_start();
    }
    ptap_heap_top_up();
    if (!ptap_samples_start() || !ptap_traces_start() || !ptap_kprobes_start() ||
        !ptap_netfilter_start() || !ptap_stepping_start())
        return false;
    apply_choice();
    return start_arming_thread();
}

void ptap_arming_finish(void)
{
    if (arming_thread)
        kthread_stop(arming_thread);
    ptap_kprobes_remove();
    ptap_traces_remove();
    ptap_netfilter_remove();
    ptap_kernel_data_remove();
    ptap_perf_remove();
    ptap_samples_remove();
    ptap_uprobes_remove();
    ptap_watchpoints_remove();
    ptap_deferrals_drain();
    ptap_stepping_finish();
    ptap_tracepoints_remove();
    ptap_finals_fire();
    ptap_deferrals_finish();
    report_troubles();
    kvfree(ptap_armed.probes);
    kvfree(ptap_armed.addresses);
}
