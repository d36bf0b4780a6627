/* A thread's user, name and seccomp filters are read from /proc. */
#include "runner/ptrace/space/review.h"

#include "runner/ptrace/space/facts.h"
#include "runner/ptrace/space/spaces.h"
#include "runner/ptrace/space/users.h"
#include "runner/ptrace/threads/audience.h"

#include <stdio.h>
#include <sys/stat.h>

bool review_note_filters(struct thread *thread, const struct task_status *status)
{
    struct thread_filters before = thread->filters;
    thread->filters.mode = status->seccomp_mode;
    thread->filters.version = status->seccomp_mode + status->seccomp_filters;
    thread->process->filtering.any |= status->seccomp_mode != 0;
    if (thread->filters.version == before.version)
        return false;
    thread->filters.resending = RESENDING_UNASKED;
    return true;
}

static bool is_served(struct supervisor *supervisor, const struct thread *thread,
                      const struct task_status *status)
{
    struct failure difference;
    if (credentials_match(&supervisor->served, thread->tid, status, &difference))
        return true;
    struct process *process = thread->process;
    process->was_served = true;
    process->space->is_to_be_escorted =
        thread->phase != PHASE_EXECED && users_may_turn_to(supervisor, process, status->uids[0]);
    if (!process->space->is_to_be_escorted)
        say_in(supervisor, thread->process->space, say_warning,
               "process %d has become %s, and is no longer traced", status->pid,
               difference.message);
    return false;
}

void review_name(const struct supervisor *supervisor, const struct thread *thread)
{
    TENANT_EACH (tenant, supervisor, space_tenants(thread->process->space))
        if (tenant->run.module->about.needs & PTAP_NEEDS_EXECNAME)
            task_read_name(thread->tid, tenant_thread(tenant, thread)->name);
}

bool review_status(struct supervisor *supervisor, struct thread *thread, bool may_let_go)
{
    struct space *space = thread->process->space;
    struct task_status status;
    if (!task_read_status(thread->tid, &status, NULL))
        return false;
    thread->process->caught_signals = status.caught_signals;
    if (review_note_filters(thread, &status) && space->loaded && may_let_go)
        space->filters_changed = space->update_due = true;
    if (may_let_go && status.shadow_stack && space->loaded && !is_releasing(space))
        space_give_up_commons(supervisor, space, REFUSAL_OF_SHADOW_STACK);
    if (may_let_go && !space->is_to_be_escorted && !is_served(supervisor, thread, &status)) {
        space->has_changed_user = true;
        space_ask_release(space);
    }
    return true;
}

void review_thread(struct supervisor *supervisor, struct thread *thread, bool may_let_go)
{
    struct space *space = thread->process->space;
    bool was_due = space->update_due, had_changed = space->filters_changed;
    if (thread->slot == SLOT_PASS_THROUGH || !review_status(supervisor, thread, may_let_go))
        return;
    /* A new filter has been seen on its way in. */
    space->update_due = was_due;
    space->filters_changed = had_changed;
    review_name(supervisor, thread);
    process_describe(supervisor, thread->process, thread->tid);
}

bool review_after_exec(struct supervisor *supervisor, struct thread *thread)
{
    struct task_status status;
    struct stat file;
    char path[64];
    if (!task_read_status(thread->tid, &status, NULL))
        return true;
    snprintf(path, sizeof path, "/proc/%d/exe", thread->tid);
    if (!status.no_new_privileges && stat(path, &file) == 0 &&
        ((file.st_mode & S_ISUID && file.st_uid != status.uids[1]) ||
         (file.st_mode & S_ISGID && file.st_gid != status.gids[1])))
        say_in(supervisor, thread->process->space, say_warning,
               "process %d (%s) is setuid or setgid, but runs without that privilege, as it "
               "does under any tracer that is not root",
               status.pid, status.name);
    return is_served(supervisor, thread, &status);
}
