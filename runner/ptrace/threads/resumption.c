/* The decisions are apart from ptrace, so that they can be checked before they are carried out. */
#include "runner/ptrace/threads/resumption.h"

/* A thread on its way out of a handler can be paused, and must be: the handler may be waiting for
   what the pause is to do. */
bool thread_must_run(const struct thread *thread)
{
    return thread->stop == STOP_BEFORE_FAULT ||
           (is_leaving(thread) && (thread->program.leaving.stage != LEAVING_HANDLER ||
                                   thread->process->space->life >= SPACE_DRAINING));
}

static bool stops_for_probes(const struct thread *thread)
{
    const struct space *space = thread->process->space;
    const struct call_sight *sight = &thread->program.call.sight;
    return sight->is_skipped ||
           (space->traces_syscalls &&
            (space->calls.stop || thread->program.is_muted || sight->sigreturns ||
             sight->awaits_end || sight->is_in_sigreturn));
}

unsigned thread_call_stops(const struct thread *thread)
{
    const struct call *call = &thread->program.call;
    bool has_remainder = call->state == CALL_IN_REMAINDER || call->state == CALL_REMAINDER_OVER;
    return call->stops | (stops_for_probes(thread) ? CALL_STOPS_FOR_PROBES : 0) |
           (is_leaving(thread) ? CALL_STOPS_FOR_LEAVING : 0) |
           (call->announcements ? CALL_STOPS_FOR_ANNOUNCEMENT : 0) |
           (call->limit.deadline ? CALL_STOPS_FOR_TIME_LIMIT : 0) |
           (call->calls_for_user ? CALL_STOPS_FOR_USER : 0) |
           (has_remainder ? CALL_STOPS_FOR_REMAINDER : 0);
}

bool resumption_detaches(const struct thread *thread)
{
    return thread->process->space->life == SPACE_RELEASED && !is_leaving(thread) &&
           thread->stop != STOP_BEFORE_FAULT;
}

/* Any other stop has cancelled an earlier interrupt, so this is asked at each resume. A thread that
   missed the first pause still has its begin probes to run. They use its context, so they cannot
   wait until it is in a handler. */
static bool needs_interrupt(const struct thread *thread)
{
    const struct space *space = thread->process->space;
    bool is_to_begin = thread->phase == PHASE_NEW ||
                       (thread->phase == PHASE_BEGUN &&
                        space_tenants_in(space, TENANCY_ACTIVE) & ~thread->program.begun);
    bool is_asked = thread->interrupt_due || thread->job_control == JOB_STOP_DEFERRED;
    return (is_to_be_parked(thread) || (is_asked && !is_leaving(thread)) ||
            (is_to_begin && space->life == SPACE_TRACED)) &&
           !thread_must_run(thread) && !is_exiting(thread);
}

struct resumption resumption_decide(const struct thread *thread)
{
    bool interrupts = needs_interrupt(thread);
    /* After PTRACE_LISTEN, an interrupt that came before it would wait for a SIGCONT. */
    if (thread->job_control == JOB_STOPPED && !interrupts && !is_leaving(thread))
        return (struct resumption){RESUME_LISTEN, false};
    return (struct resumption){thread_call_stops(thread) ? RESUME_TO_CALL : RESUME_CONTINUE,
                               interrupts};
}
