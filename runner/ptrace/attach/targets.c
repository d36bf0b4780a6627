/* Attaching stops no thread, unless the process has been lent or may be about to be. */
#include "runner/ptrace/attach/targets.h"

#include "runner/ptrace/attach/pause.h"
#include "runner/ptrace/attach/seizing.h"
#include "runner/ptrace/events/asking.h"
#include "runner/ptrace/events/wait.h"
#include "runner/ptrace/remote/custody.h"
#include "runner/ptrace/space/borrowers.h"
#include "runner/ptrace/space/facts.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/review.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/syscalls/sleepers.h"
#include "runner/ptrace/threads/records.h"
#include "support/clock.h"
#include "support/random.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* While a thread that calls exec changes its id, there may seem to be none. */
static int seize_all(struct supervisor *supervisor, pid_t pid, struct process **process)
{
    uint64_t deadline = clock_nanoseconds() + patience_with_clones(supervisor);
    for (;;) {
        int seized = seize_new_threads(supervisor, pid, process);
        if (seized > 0)
            continue;
        uint64_t now = clock_nanoseconds();
        if (seized < 0 || *process || now >= deadline || !task_live_thread(pid))
            return seized;
        events_wait(supervisor, now + MILLISECONDS(1));
    }
}

static bool attach(struct supervisor *supervisor, pid_t pid, bool was_lent, struct failure *failure)
{
    struct process *process = NULL;
    if (thread_find(supervisor, pid))
        return true;
    if (!task_check_traceable(pid, failure))
        return false;
    struct failure difference;
    bool is_admitted = credentials_admit(&supervisor->served, pid, &difference);
    if (!is_admitted && !task_live_thread(pid))
        return task_explain_refusal(pid, failure);
    if (!is_admitted)
        return fail(failure,
                    "process %d belongs to %s, and this run serves user %u as process %d has it: "
                    "the script's state is shared by all that it traces, so use one run for each "
                    "user",
                    pid, difference.message, supervisor->served.status.uids[0],
                    supervisor->served.status.pid);
    bool is_seal_due = false;
    if (!was_lent && !custody_admit(supervisor, pid, &is_seal_due, failure))
        return false;
    if (is_seal_due)
        helper_seal(supervisor);
    bool is_command =
        supervisor->run.options->command && pid == supervisor->run.target && !was_lent;
    bool must_wait = was_lent || (!is_command && borrowers_may_start_in(pid));
    int seized = seize_all(supervisor, pid, &process);
    if (process && seized == 0) {
        /* Until the process has its hooks, a leak check would find its threads traced by ptap. */
        if (must_wait) {
            sleepers_note(process->space);
            space_begin_pause(supervisor, process->space);
        }
        /* From now on a signal can cut a write short, and finishing that takes room for code. */
        if (!is_command)
            mappings_refresh(supervisor, process->space);
        process->space->map_changed = true;
        return true;
    }
    if (process)
        space_ask_release(process->space);
    return task_explain_refusal(pid, failure);
}

bool target_attach(struct supervisor *supervisor, pid_t pid, struct failure *failure)
{
    return attach(supervisor, pid, false, failure);
}

bool target_attach_again(struct supervisor *supervisor, pid_t pid, struct failure *failure)
{
    return attach(supervisor, pid, true, failure);
}

bool targets_attach(struct supervisor *supervisor, struct failure *failure)
{
    const struct module *module = supervisor->run.module;
    if (!has_process_sites(module))
        return true;
    if (supervisor->run.target && may_matter(supervisor, supervisor->run.target)) {
        if (!target_attach(supervisor, supervisor->run.target, failure))
            return false;
        struct space *space = VECTOR_LAST(&supervisor->spaces);
        if (supervisor->run.options->command) {
            struct filtering *filtering = &space->threads.items[0]->process->filtering;
            filtering->is_accounted_for = filtering->any;
        }
    }
    for (uint32_t index = 0; index < module->about.scope_count; index++)
        if (module->scopes[index].pid &&
            !target_attach(supervisor, (pid_t)module->scopes[index].pid, failure))
            return false;
    return true;
}

static void regain_if_replaced(struct supervisor *supervisor, const struct space *space)
{
    struct failure failure;
    /* After a release, the first thread of any process in the space may be all that is traced. */
    for (size_t index = space->life == SPACE_RELEASED ? space->threads.count : 0; index-- > 0;)
        seize_forget_if_replaced(supervisor, space->threads.items[index]->process->pid);
    if (space->life == SPACE_RELEASED || (space->loaded && space_task(space)) ||
        !seize_forget_if_replaced(supervisor, space->owner))
        return;
    if (target_attach(supervisor, space->owner, &failure))
        say_warning(&supervisor->run,
                    "process %d has called exec in a thread that was not traced: its first events "
                    "since then are missed",
                    space->owner);
    else if (task_goes_on(space->owner))
        say_warning(&supervisor->run, "%s", failure.message);
}

/* For what no hook has seen: calls from generated code, and processes that have no hooks. */
void targets_review(struct supervisor *supervisor)
{
    for (size_t index = 0; index < supervisor->spaces.count; index++)
        regain_if_replaced(supervisor, supervisor->spaces.items[index]);
    VECTOR_EACH (member, &supervisor->spaces) {
        struct space *space = *member;
        pid_t task = space_task(space);
        size_t turn = space->threads.count ? random_number() % space->threads.count : 0;
        VECTOR_EACH (other, &space->threads) {
            struct thread *thread = *other;
            if (is_gone(thread) || thread->phase == PHASE_EXECED ||
                thread->slot == SLOT_PASS_THROUGH || space->life == SPACE_RELEASED)
                continue;
            shared_thread(supervisor, thread)->survey_due = 1;
            review_name(supervisor, thread);
            if (thread->tid == task && review_status(supervisor, thread, true))
                process_describe(supervisor, thread->process, task);
            else if (other == space->threads.items + turn && thread->process->pid == space->owner)
                review_status(supervisor, thread, true);
        }
    }
}
