/* Has each traced thread come by before every instruction. Whatever brings the thread into the
   kernel, be it a trap, a signal or a system call, withdraws its trap and queues its stepper again.
 */
#include "runtime/kernel/stepping/stepping.h"

#include "runtime/kernel/handlers/events.h"
#include "runtime/kernel/run/armed.h"
#include "runtime/kernel/run/callbacks.h"
#include "runtime/kernel/run/output.h"
#include "runtime/kernel/run/workers.h"
#include "runtime/kernel/stepping/steppers.h"
#include "runtime/kernel/stepping/steps.h"
#include "runtime/kernel/stepping/traps.h"

#include <linux/workqueue.h>

static bool is_stepping;
static unsigned long shared_sites_seen;

static void step_thread(struct ptap_stepper *stepper)
{
    struct pt_regs *registers = task_pt_regs(current);
    ptap_trap_withdraw(stepper, registers);
    if (current->flags & PF_EXITING)
        return;
    ptap_trap_hide(stepper, registers);
    if (ptap_step(stepper, registers))
        ptap_trap_request(stepper, registers);
}

static void on_signal(void *data, int signal, struct kernel_siginfo *details,
                      struct k_sigaction *action)
{
    struct ptap_stepper *stepper = ptap_active_stepper();
    if (!stepper)
        return;
    ptap_trap_withdraw(stepper, task_pt_regs(current));
    if (action->sa.sa_handler != SIG_DFL && action->sa.sa_handler != SIG_IGN)
        ptap_step_interrupt(stepper, task_pt_regs(current), signal);
    ptap_stepper_queue(stepper);
}

/* No trap is requested for a system call that was seen coming; this is for any other way in. */
static void on_call_entered(void *data, struct pt_regs *registers, long number)
{
    struct ptap_stepper *stepper = ptap_active_stepper();
    if (stepper)
        ptap_trap_withdraw_in_call(stepper, registers);
}

static void on_call_left(void *data, struct pt_regs *registers, long result)
{
    struct ptap_stepper *stepper = ptap_step_if_traced(current) ?: ptap_active_stepper();
    if (!stepper)
        return;
    stepper->has_run = stepper->has_left_call = true;
    ptap_stepper_queue(stepper);
}

static struct ptap_callback signal_callback = {"signal_deliver", on_signal,
                                               TRACEPOINT_DEFAULT_PRIO};
static struct ptap_callback entry_callback = {"sys_enter", on_call_entered,
                                              TRACEPOINT_DEFAULT_PRIO};
static struct ptap_callback exit_callback = {"sys_exit", on_call_left, TRACEPOINT_DEFAULT_PRIO};

static bool set_stepping_callback(struct ptap_callback *callback, bool wanted)
{
    if (ptap_callback_set(callback, wanted))
        return true;
    ptap_report(PTAP_RECORD_ERROR, "itrace and btrace cannot use the kernel's tracepoint %s",
                callback->name);
    return false;
}

/* The tracepoints at system calls slow every process down. */
static void watch_calls(bool wanted)
{
    set_stepping_callback(&entry_callback, wanted);
    set_stepping_callback(&exit_callback, wanted);
}

static void review_threads(struct work_struct *work);
static DECLARE_DELAYED_WORK(review_work, review_threads);

/* The review also repeats by itself, for what a kprobe has switched on, and for dead threads. */
static void review_threads(struct work_struct *work)
{
    struct task_struct *leader, *task;
    rcu_read_lock();
    if (ptap_steps_is_any_site(ptap_steps_is_site_on))
        for_each_process_thread(leader, task) ptap_step_if_traced(task);
    rcu_read_unlock();
    ptap_steppers_reap();
    if (READ_ONCE(ptap_status.phase) <= PTAP_PHASE_RUNNING)
        schedule_delayed_work(&review_work, HZ / 10);
}

/* The event's handlers may have switched itrace or btrace on. */
static void notice_switches(struct ptap_event *event)
{
    if (event->mode == PTAP_MODE_ATOMIC || !ptap_is_running())
        return;
    if (event->process)
        ptap_step_if_traced(event->task);
    unsigned long sites = ptap_steps_shared_sites_on();
    if (sites != READ_ONCE(shared_sites_seen) && sites & ~xchg(&shared_sites_seen, sites))
        mod_delayed_work(system_wq, &review_work, 0);
}

bool ptap_stepping_start(void)
{
    if (!(ptap_run.kinds & PTAP_STEPPING_KINDS))
        return true;
    if (!ptap_steps_start() || !set_stepping_callback(&signal_callback, true))
        return false;
    ptap_events_observe(notice_switches);
    ptap_traps_listen();
    ptap_steppers_open(step_thread);
    is_stepping = true;
    return true;
}

void ptap_stepping_update(void)
{
    if (!is_stepping)
        return;
    watch_calls(ptap_steps_is_any_site(ptap_is_armed) ||
                ptap_callbacks_must_stay(PTAP_STEPPING_KINDS));
    mod_delayed_work(system_wq, &review_work, 0);
}

void ptap_stepping_finish(void)
{
    if (!is_stepping)
        return;
    cancel_delayed_work_sync(&review_work);
    ptap_steppers_close(ptap_trap_withdraw);
    watch_calls(false);
    set_stepping_callback(&signal_callback, false);
    ptap_traps_stop_listening();
    tracepoint_synchronize_unregister();
    ptap_steppers_release();
}

/* A handler that was running as the run ended may have asked for one more review. */
void ptap_stepping_release(void)
{
    cancel_delayed_work_sync(&review_work);
    ptap_steps_release();
}
