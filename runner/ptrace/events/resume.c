/* First the features have their say, then resumption.c decides, and then the thread goes on. */
#include "runner/ptrace/events/resume.h"

#include "machine/ptrace/linux.h"
#include "runner/ptrace/events/features.h"
#include "runner/ptrace/signals/leave.h"
#include "runner/ptrace/syscalls/loans.h"
#include "runner/ptrace/threads/history.h"
#include "runner/ptrace/threads/invariants.h"
#include "runner/ptrace/threads/machine_keys.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/resumption.h"
#include "runner/ptrace/threads/tracee.h"

#include <sys/ptrace.h>

static void log_resumption(const struct thread *thread, struct resumption resumption)
{
    static const char *const names[] = {
        [RESUME_CONTINUE] = "freely",
        [RESUME_TO_CALL] = "until a system call",
        [RESUME_LISTEN] = "in its group stop",
    };
    if (resumption.interrupts)
        history_add_step(thread->tid, "is", "interrupted as it goes on", NULL, 0);
    if (thread->due_signal)
        history_add_step(thread->tid, "is", "given a signal", "number", thread->due_signal);
    history_add_step(thread->tid, "goes on", names[resumption.way],
                     resumption.way == RESUME_TO_CALL ? "reasons" : NULL,
                     thread_call_stops(thread));
}

static void carry_out(struct thread *thread, struct resumption resumption)
{
    static const enum __ptrace_request requests[] = {
        [RESUME_CONTINUE] = PTRACE_CONT,
        [RESUME_TO_CALL] = PTRACE_SYSCALL,
        [RESUME_LISTEN] = PTRACE_LISTEN,
    };
    struct call *call = &thread->program.call;
    enum __ptrace_request request =
        MACHINE_WATCHES_EARLY
            ? (enum __ptrace_request)machine_request_to_go_on(thread, requests[resumption.way])
            : requests[resumption.way];
    log_resumption(thread, resumption);
    if (resumption.interrupts) {
        thread_interrupt(thread);
        /* A thread that is leaving may stop for its report first, which cancels the interrupt. */
        thread->interrupt_due &= is_leaving(thread);
        if (thread->job_control == JOB_STOPPED || !is_leaving(thread))
            job_control_transition(thread, JOB_CONTINUED);
    }
    if (resumption.way != RESUME_TO_CALL) {
        call->entry_time = 0;
        if (call->state == CALL_ENTERED)
            call_transition(thread, CALL_NONE);
    }
    call->is_repeated &= resumption.way != RESUME_CONTINUE;
    thread_transition(thread, thread->stop == STOP_VFORK && !is_leaving(thread)
                                  ? RUN_RESUME_IN_VFORK
                                  : RUN_RESUME);
    ptrace(request, thread->tid, 0, thread->due_signal);
    /* After a pause, most threads will not be heard of again. */
    if (resumption.way == RESUME_TO_CALL || thread->stop > STOP_GROUP)
        reports_expect(thread);
    if (thread->stop == STOP_EXIT)
        reports_await(thread);
}

static void detach(struct supervisor *supervisor, struct thread *thread)
{
    history_add_step(thread->tid, "is", "detached", thread->due_signal ? "with signal" : NULL,
                     thread->due_signal);
    ptrace(PTRACE_DETACH, thread->tid, 0, thread->due_signal);
    thread_forget(supervisor, thread);
}

void thread_resume(struct supervisor *supervisor, struct thread *thread, int signal)
{
    const struct event event = {.supervisor = supervisor, .thread = thread};
    /* Only an interrupt that came while the thread waited for the helper has not taken effect. */
    thread->was_interrupted &= thread->run == THREAD_AWAITING_HELPER;
    thread->due_signal = signal;
    features_ask(EVENT_GOING_ON, &event);
    if (has_jobs(thread)) {
        thread_transition(thread, RUN_AWAIT_HELPER);
        return;
    }
    thread->missed_writing = false;
    thread->lone_writings = supervisor->lone_writings;
    /* A thread that was uninterruptible during the release may still be in ptap's code. */
    if (thread->process->space->life == SPACE_RELEASED && !is_leaving(thread) &&
        !is_exiting(thread))
        leave_now(supervisor, thread, false);
    /* The registers are written once, since on the way they may point at a trap. */
    thread_choose_context(supervisor, thread);
    features_ask(EVENT_RESUME, &event);
    thread_settle(supervisor, thread);
    features_ask(EVENT_SETTLED, &event);
    if (resumption_detaches(thread) && !loans_keep_on_release(supervisor, thread)) {
        detach(supervisor, thread);
        return;
    }
    struct resumption resumption = resumption_decide(thread);
    invariants_at_resume(supervisor, thread, resumption);
    carry_out(thread, resumption);
}
