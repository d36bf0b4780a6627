/* Each kind of stop has a function that returns a verdict on the thread. Only give_verdict() acts
   on that, so a stop is never left unanswered or answered twice. */
#include "runner/ptrace/events/dispatch.h"

#include "machine/ptrace/linux.h"
#include "runner/ptrace/events/features.h"
#include "runner/ptrace/events/lifecycle.h"
#include "runner/ptrace/events/resume.h"
#include "runner/ptrace/remote/call_probes.h"
#include "runner/ptrace/remote/life_probes.h"
#include "runner/ptrace/remote/samplers.h"
#include "runner/ptrace/remote/samples.h"
#include "runner/ptrace/remote/watchpoints.h"
#include "runner/ptrace/signals/faults.h"
#include "runner/ptrace/signals/holding.h"
#include "runner/ptrace/signals/inlays.h"
#include "runner/ptrace/signals/leave.h"
#include "runner/ptrace/signals/summons.h"
#include "runner/ptrace/space/bindings.h"
#include "runner/ptrace/syscalls/loans.h"
#include "runner/ptrace/threads/dispositions.h"
#include "runner/ptrace/threads/invariants.h"
#include "runner/ptrace/threads/machine_keys.h"
#include "runner/ptrace/threads/newborns.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/resumption.h"
#include "runner/ptrace/threads/tracee.h"
#include "runner/session/launch.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

struct verdict {
    enum {
        VERDICT_RESUME,
        VERDICT_PARK,
        VERDICT_AWAIT_HELPER, /* and then do what the thread's phase calls for */
        VERDICT_HOLD_AT_EXIT,
        VERDICT_KILLED, /* the thread is no longer stopped */
    } kind;
    int signal;
};

static const struct verdict killed = {VERDICT_KILLED, 0};

static struct verdict resume_with(int signal)
{
    return (struct verdict){VERDICT_RESUME, signal};
}

static void end_overdue_leaving(struct supervisor *supervisor, struct thread *thread)
{
    enum leaving_patience patience = thread->program.leaving.patience;
    if (patience == LEAVING_GIVEN_UP) {
        leave_no_more(thread);
    } else if (patience == LEAVING_OVERDUE && is_in_handler(supervisor, thread)) {
        say_warning(&(stack_owner(supervisor, thread) ?: primary_of(supervisor))->run,
                    "a handler in thread %d did not end, and was cut short", thread->tid);
        leave_handler_undone(supervisor, thread);
    }
}

/* The thread was interrupted, has just been created, or has been stopped by job control. */
static struct verdict on_interrupt(const struct event *event)
{
    struct supervisor *supervisor = event->supervisor;
    struct thread *thread = event->thread;
    const struct space *space = thread->process->space;
    if (!features_ask(EVENT_INTERRUPTION, event) ||
        (!is_leaving(thread) && !features_ask(EVENT_CAN_INJECT, event)))
        return killed;
    thread->interrupt_due = false;
    end_overdue_leaving(supervisor, thread);
    /* A trap or fault of ptap's making must be dealt with before its cause can go away, or the
       thread is moved from it. */
    if ((space->loaded && has_forced_signal_pending(thread)) || summons_must_be_taken(thread))
        thread->stop = STOP_BEFORE_FAULT;
    /* A thread that stayed stopped in a handler would keep that handler's locks. */
    else if (!is_leaving(thread) &&
             (thread->job_control == JOB_STOPPED || space->life >= SPACE_DRAINING))
        leave_now(supervisor, thread, false);
    if (thread->job_control == JOB_STOPPED &&
        (is_leaving(thread) || thread->stop == STOP_BEFORE_FAULT))
        job_control_transition(thread, JOB_STOP_DEFERRED);
    if (thread_must_run(thread))
        return resume_with(0);
    if (is_to_be_parked(thread))
        return (struct verdict){VERDICT_PARK, 0};
    if (space->kind == SPACE_ATTACHED && space->life == SPACE_NEW)
        return resume_with(0);
    samples_update_thread(supervisor, thread);
    watchpoints_update_thread(supervisor, thread);
    if (!is_stopped(thread))
        return killed;
    life_probes_begin(supervisor, thread);
    return resume_with(0);
}

static struct verdict on_summons(const struct event *event)
{
    if (!features_ask(EVENT_INTERRUPTION, event))
        return killed;
    samples_take(event->supervisor, event->thread, event->info);
    return resume_with(0);
}

static struct verdict on_call(const struct event *event)
{
    struct thread *thread = event->thread;
    struct call *call = &thread->program.call;
    bool entering = thread->stop == STOP_CALL_ENTRY;
    if (!entering && call_is_entered(call->state))
        call_transition(thread, CALL_NONE);
    if (is_leaving(thread))
        return resume_with(leave_on_call(event->supervisor, thread, entering));
    if (is_in_handler(event->supervisor, thread))
        return resume_with(0);
    /* This stop has cancelled an interrupt that came before it, but not one that came after. With a
       second interrupt, it is known at the end of the call that there was one. */
    thread->interrupt_due |= entering && thread->was_interrupted;
    leave_if_immediate(event->supervisor, thread);
    if (entering) {
        call->number = machine_call_number(thread_machine(thread));
        call_count_down(call);
    }
    if (!entering || call->state != CALL_IN_REMAINDER)
        call_transition(thread, entering ? CALL_ENTERED : CALL_NONE);
    return features_ask(entering ? EVENT_CALL_ENTRY : EVENT_CALL_EXIT, event) ? resume_with(0)
                                                                              : killed;
}

/* A signal is either of ptap's making, and is taken back, or the program's, and is passed on at a
   moment when its handler cannot see ptap. */
static struct verdict on_signal(struct event *event, int signal)
{
    struct supervisor *supervisor = event->supervisor;
    struct thread *thread = event->thread;
    siginfo_t info = {0};
    /* A thread that has been killed since the report may already be stopped at its exit. That
       stop's SIGTRAP would pass for a fault. */
    if (ptrace(PTRACE_GETSIGINFO, thread->tid, 0, &info) != 0 || info.si_signo != signal ||
        (info.si_code == (SIGTRAP | PTRACE_EVENT_EXIT << 8) && task_is_dying(thread->tid))) {
        thread_transition(thread, RUN_KILLED);
        return killed;
    }
    if (MACHINE_WATCHES_EARLY && machine_has_stepped(thread, &info))
        return resume_with(0);
    if (thread->program.context && signal_is_forced(&info)) {
        signal = faults_handle(supervisor, thread, &info);
        return is_stopped(thread) ? resume_with(signal) : killed;
    }
    if (holding_takes_token(thread, &info))
        return resume_with(leave_no_more(thread));
    struct event with_info = *event;
    with_info.info = &info;
    if (summons_is(thread, &info) || sampler_has_overflowed(thread, &info))
        return on_summons(&with_info);
    features_ask(EVENT_SIGNAL, &with_info);
    features_ask(EVENT_INTERRUPTION, &with_info);
    /* A stop signal runs no handler, and the group stop takes the thread out of ptap's code. Held
       back, the signal would outlast a SIGCONT that ought to cancel it. */
    if (signal_only_stops(thread, signal) ||
        call_probes_sleep_through(supervisor, thread, signal) ||
        (!is_leaving(thread) && leave_now(supervisor, thread, true)))
        return resume_with(signal);
    holding_begin(supervisor, thread, &info);
    return resume_with(0);
}

static struct verdict decide(struct supervisor *supervisor, struct thread *thread, int signal)
{
    struct event event = {supervisor, thread, NULL, thread->program.call.state};
    /* The other stops are in system calls, of which an inlay makes none. */
    if (thread->stop == STOP_INTERRUPT || thread->stop == STOP_GROUP ||
        thread->stop == STOP_SIGNAL || thread->stop == STOP_EXIT)
        inlays_take_out(supervisor, thread);
    switch (thread->stop) {
    case STOP_INTERRUPT:
    case STOP_GROUP:
        return on_interrupt(&event);
    case STOP_CALL_ENTRY:
    case STOP_CALL_EXIT:
        return on_call(&event);
    case STOP_SIGNAL:
        return on_signal(&event, signal);
    case STOP_CLONE:
    case STOP_VFORK:
        lifecycle_on_clone(supervisor, thread);
        return resume_with(0);
    case STOP_EXEC:
        lifecycle_on_exec(supervisor, thread);
        return has_jobs(thread) ? (struct verdict){VERDICT_AWAIT_HELPER, 0} : resume_with(0);
    case STOP_EXIT:
        lifecycle_on_exit(supervisor, thread);
        return loans_hold_at_exit(supervisor, thread) ? (struct verdict){VERDICT_HOLD_AT_EXIT, 0}
                                                      : resume_with(0);
    default:
        return resume_with(0);
    }
}

static void give_verdict(struct supervisor *supervisor, struct thread *thread,
                         struct verdict verdict)
{
    thread->due_signal = 0;
    switch (verdict.kind) {
    case VERDICT_RESUME:
        thread_resume(supervisor, thread, verdict.signal);
        break;
    case VERDICT_PARK:
        thread_transition(thread, RUN_PARK);
        break;
    case VERDICT_AWAIT_HELPER:
        thread_transition(thread, RUN_AWAIT_HELPER);
        break;
    case VERDICT_HOLD_AT_EXIT:
        thread_transition(thread, RUN_HOLD_AT_EXIT);
        break;
    case VERDICT_KILLED:
        break;
    }
}

static void on_reaped(struct supervisor *supervisor, struct thread *thread,
                      const struct report *report)
{
    TENANT_EACH (tenant, supervisor, ALL_TENANTS) {
        if (report->tid == tenant->helper)
            tenant->helper_status = report->status;
        bindings_on_reaped(tenant, report->tid);
    }
    /* A thread that is killed in its exec may report nothing but its death, under its new id. */
    struct thread *survivor =
        !thread || (thread->tid == thread->process->pid && thread->process->thread_count > 1)
            ? lifecycle_find_survivor(supervisor, report->tid)
            : NULL;
    if (thread)
        lifecycle_on_death(supervisor, thread);
    if (survivor)
        lifecycle_on_death(supervisor, survivor);
    struct run *run = &primary_of(supervisor)->run;
    if (report->tid == run->target && run->options->command)
        launch_on_exit(run, report->status);
}

static void on_unknown_stop(struct supervisor *supervisor, const struct report *report)
{
    bool is_exit = report->status >> 16 == PTRACE_EVENT_EXIT;
    /* If the thread is known by an old id, its death must be heard of. */
    if (report->status >> 16 == PTRACE_EVENT_EXEC ||
        (is_exit && lifecycle_find_survivor(supervisor, report->tid)))
        ptrace(PTRACE_CONT, report->tid, 0, 0);
    else if (is_exit)
        ptrace(PTRACE_DETACH, report->tid, 0, 0);
    else
        newborns_add(supervisor, report);
}

void dispatch_report(struct supervisor *supervisor, const struct report *report)
{
    struct thread *thread = thread_find(supervisor, report->tid);
    int ptrace_event = report->status >> 16;
    /* A newborn has more to report only if it is killed. */
    if (!thread)
        newborns_take(supervisor, report->tid, &(struct report){0});
    if (!WIFSTOPPED(report->status)) {
        on_reaped(supervisor, thread, report);
        return;
    }
    /* A second exit under one id is that of a thread that was killed before it reported its exec.
     */
    if (ptrace_event == PTRACE_EVENT_EXEC ||
        (ptrace_event == PTRACE_EVENT_EXIT && thread && is_exiting(thread)))
        thread = lifecycle_find_exec_caller(supervisor, report->tid);
    if (!thread) {
        on_unknown_stop(supervisor, report);
        return;
    }
    /* A signal that was left uncollected is reported again while its thread awaits the helper. */
    if ((thread->run == THREAD_AWAITING_HELPER && !ptrace_event) ||
        !stop_begin(supervisor, thread, report->status))
        return;
    invariants_at_stop(supervisor, thread);
    give_verdict(supervisor, thread, decide(supervisor, thread, WSTOPSIG(report->status)));
}
