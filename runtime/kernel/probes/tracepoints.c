/* The kernel's tracepoints: three to follow processes, and two for system calls, which slow every
   process down and so, where that is safe, are registered only while a probe on them is armed. */
#include "runtime/kernel/probes/tracepoints.h"

#include "runtime/kernel/handlers/events.h"
#include "runtime/kernel/probes/calls.h"
#include "runtime/kernel/probes/lifecycle.h"
#include "runtime/kernel/processes/processes.h"
#include "runtime/kernel/run/armed.h"
#include "runtime/kernel/run/callbacks.h"
#include "runtime/kernel/run/output.h"
#include "runtime/kernel/run/workers.h"
#include "runtime/system_calls/table.h"

#include <asm/syscall.h>
#include <linux/compat.h>

static struct ptap_event syscall_event(void *data, struct pt_regs *registers)
{
    return (struct ptap_event){.mode = PTAP_SYSCALL_TRACEPOINTS_SLEEP ? PTAP_MODE_TASK
                                                                      : PTAP_MODE_TRACEPOINT,
                               .tracepoint = data,
                               .task = current,
                               .process = in_compat_syscall() ? NULL : ptap_process_of(current),
                               .registers = registers,
                               .is_syscall = true};
}

/* A kprobe cannot find out what a process has loaded, so for a target that is done as it leaves the
 * kernel. */
static bool prepares_images(void)
{
    return ptap_run.kinds & PTAP_KERNEL_KINDS && ptap_module.needs & PTAP_IMAGE_NEEDS &&
           ptap_run.configuration.has_targets;
}

static void fire_call(struct ptap_event *event, const struct ptap_site *const *sites,
                      bool is_newborn)
{
    for (; event->process && *sites && ptap_is_running(); sites++)
        if (!(is_newborn && (*sites)->flags & PTAP_SITE_ONE_CALL) &&
            !ptap_event_offer(event, *sites))
            break;
    if (event->context)
        ptap_event_end(event);
    ptap_tracepoint_end(event);
}

static void on_syscall(void *data, struct pt_regs *registers, long number)
{
    const struct ptap_site *const *sites = ptap_sites_of_call(number, false);
    if (!*sites)
        return;
    struct ptap_event event = syscall_event(data, registers);
    fire_call(&event, sites, false);
}

/* A child starts by returning from a call that it never made, which syscall.NAME leaves out. */
static void on_syscall_return(void *data, struct pt_regs *registers, long result)
{
    int number = syscall_get_nr(current, registers);
    const struct ptap_site *const *sites = ptap_sites_of_call(number, true);
    if (!*sites && !prepares_images())
        return;
    struct ptap_event event = syscall_event(data, registers);
    if (event.process && prepares_images() && ptap_is_running() && ptap_event_begin(&event))
        ptap_event_end(&event);
    const struct ptap_system_call *call = result ? NULL : ptap_system_call_at(number);
    fire_call(&event, sites, call && call->result == PTAP_RESULT_CHILD);
}

/* The lowest priority puts a callback last, as ptap_sleep_begin() needs. */
static struct tracepoint_use {
    struct ptap_callback callback;
    uint32_t kinds; /* of the sites that need it, or 0 if all do */
} tracepoint_uses[] = {
    {{"sched_process_exit", ptap_on_exit, INT_MIN}},
    {{"sched_process_exec", ptap_on_exec, INT_MIN}},
    {{"sched_process_fork", ptap_on_fork, INT_MIN}},
    {{"sys_enter", on_syscall, INT_MIN}, PTAP_KIND(SYSCALL)},
    {{"sys_exit", on_syscall_return, INT_MIN}, PTAP_KIND(SYSCALL_RETURN)},
};

#define EACH_USE(use)                                                                              \
    for (struct tracepoint_use * (use) = tracepoint_uses;                                          \
         (use) < tracepoint_uses + ARRAY_SIZE(tracepoint_uses); (use)++)

static bool were_tracepoints_used;

static bool set_tracepoint(struct tracepoint_use *use, bool wanted)
{
    if (ptap_callback_set(&use->callback, wanted))
        return true;
    ptap_report(PTAP_RECORD_ERROR,
                "the kernel's tracepoint %s cannot be used; it needs CONFIG_TRACEPOINTS and "
                "CONFIG_FTRACE_SYSCALLS",
                use->callback.name);
    return false;
}

bool ptap_tracepoints_start(void)
{
    were_tracepoints_used = true;
    if (!ptap_calls_start()) {
        ptap_report(PTAP_RECORD_ERROR, "there is no memory for the table of system calls");
        return false;
    }
    EACH_USE(use)
    if (!use->kinds && !set_tracepoint(use, true))
        return false;
    return true;
}

void ptap_tracepoints_update(void)
{
    uint32_t kinds = prepares_images() ? PTAP_KIND(SYSCALL_RETURN) : 0;
    PTAP_EACH_SITE(site)
    kinds |= ptap_is_armed(site) ? 1U << site->kind : 0;
    EACH_USE(use)
    if (use->kinds)
        set_tracepoint(use, kinds & use->kinds || ptap_callbacks_must_stay(use->kinds));
}

void ptap_tracepoints_remove(void)
{
    if (!were_tracepoints_used)
        return;
    EACH_USE(use)
    set_tracepoint(use, false);
    /* After this, whoever is still in a callback, ours or another run's, is a reader of the SRCU.
     */
    synchronize_rcu_expedited();
    tracepoint_synchronize_unregister();
    ptap_calls_release();
}
