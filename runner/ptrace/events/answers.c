/* When the helper has done the last job of a thread, that thread goes on. */
#include "runner/ptrace/events/answers.h"

#include "runner/ptrace/events/lifecycle.h"
#include "runner/ptrace/events/resume.h"
#include "runner/ptrace/remote/custody.h"
#include "runner/ptrace/remote/helper.h"
#include "runner/ptrace/signals/leave.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"

#include <string.h>
#include <unistd.h>

static void take_registers(struct supervisor *supervisor, struct thread *thread)
{
    struct machine changed = *thread_machine(thread);
    machine_import(&changed, commons_context(supervisor->run.commons, thread->slot));
    if (!custody_shields(supervisor, thread->process->space))
        *thread_change(thread) = changed;
    else if (memcmp(&changed, &thread->machine, sizeof changed) != 0)
        say_warning(&supervisor->run,
                    "a handler may not change the registers of process %d: a more confined process "
                    "shares the script's memory",
                    thread->process->pid);
}

static void on_job_done(struct supervisor *supervisor, struct thread *thread)
{
    if (--thread->jobs)
        return;
    struct ptap_thread *shared = shared_thread(supervisor, thread);
    /* After an exec the registers would go to a new program, which may be privileged. */
    if (is_stopped(thread) && thread->phase != PHASE_EXECED && shared->syscall_number >= 0)
        take_registers(supervisor, thread);
    shared->mode = PTAP_MODE_TARGET;
    shared->syscall_number = -1;
    if (SHARED_GET(supervisor->run.commons->host->arm_wanted)) {
        struct space *space = thread->process->space;
        supervisor->rung = space->update_due = true;
        space_ask_pause(space);
    }
    /* A pause may have put the thread in a stub, where no signal handler must find it. */
    if (thread->run == THREAD_AWAITING_HELPER && thread->due_signal)
        leave_if_immediate(supervisor, thread);
    lifecycle_advance(supervisor, thread);
    if (is_gone(thread))
        thread_forget(supervisor, thread);
    else if (thread->run == THREAD_AWAITING_HELPER)
        thread_resume(supervisor, thread, thread->due_signal);
}

/* With no reason, the run ends without an error. */
static void on_helper_lost(struct supervisor *supervisor, const char *reason)
{
    close(supervisor->helper_events);
    close(supervisor->helper_finishing);
    supervisor->helper_events = supervisor->helper_finishing = -1;
    supervisor->helper_busy = false;
    supervisor->helper_debts = 0;
    if (reason)
        say_error(&supervisor->run, "%s", reason);
    stop_running(&supervisor->run);
    for (size_t slot = 0; slot < SLOT_FIRST_FREE; slot++)
        commons_free_locks(supervisor->run.commons, supervisor->run.module, slot);
    for (size_t slot = 0; slot < supervisor->by_slot.count; slot++) {
        struct thread *thread = supervisor->by_slot.items[slot];
        if (thread && thread->jobs) {
            commons_free_locks(supervisor->run.commons, supervisor->run.module, slot);
            thread->jobs = 1;
            on_job_done(supervisor, thread);
        }
    }
}

void helper_end(struct supervisor *supervisor, const char *reason)
{
    custody_kill_helper(supervisor);
    on_helper_lost(supervisor, reason);
}

void helper_check(struct supervisor *supervisor)
{
    helper_attend(supervisor);
    /* Nobody is left to read what its handlers print, and they may be waiting for that. */
    if (supervisor->run.front < 0 && supervisor->helper_events >= 0)
        helper_end(supervisor, NULL);
    else if (helper_is_overdue(supervisor))
        helper_end(supervisor,
                   "the process that runs begin, end and timer handlers does not answer, "
                   "and has been ended (PTAP_PATIENCE gives it more seconds)");
}

/* The helper is trusted no more than a target. */
void helper_on_readable(struct supervisor *supervisor, int channel)
{
    struct message message;
    if (!channel_receive(channel, &message)) {
        on_helper_lost(supervisor,
                       custody_helper_fell_with_target(supervisor)
                           ? NULL
                           : "the process that runs begin, end and timer handlers has died");
        return;
    }
    struct thread *thread = message.number < supervisor->by_slot.count
                                ? supervisor->by_slot.items[message.number]
                                : NULL;
    if (message.kind == MESSAGE_ERROR) {
        helper_end(supervisor, text_string(&message.body));
    } else if (message.number == SLOT_OWN ? supervisor->helper_busy : thread && thread->jobs) {
        supervisor->helper_debts--;
        supervisor->helper_deadline = clock_nanoseconds() + supervisor->patience;
        if (thread)
            on_job_done(supervisor, thread);
        else
            supervisor->helper_busy = false;
    }
    message_release(&message);
}
