/* Which processes are traced, and attaching to them. Attaching stops only one that has been lent
   or may be about to be. */
#include "runner/ptrace/parts.h"
#include "runner/ptrace/remote/custody.h"
#include "support/clock.h"
#include "support/random.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

bool scope_has(const struct supervisor *supervisor, uint32_t scope, const struct space *space,
               pid_t pid)
{
    if (scope == PTAP_NONE)
        return true;
    const struct ptap_scope *wanted = &supervisor->run.module->scopes[scope];
    return (!wanted->pid || wanted->pid == pid) &&
           (wanted->executable == PTAP_NONE || wanted->executable == space->executable);
}

bool may_matter(const struct supervisor *supervisor, pid_t pid)
{
    const struct module *module = supervisor->run.module;
    for (uint32_t index = 0; index < module->about.scope_count; index++)
        if (!module->scopes[index].pid || module->scopes[index].pid == pid)
            return true;
    return !module->about.scope_count;
}

uint32_t space_matters(const struct supervisor *supervisor, const struct space *space)
{
    const struct module *module = supervisor->run.module;
    uint32_t kinds = 0;
    for (uint32_t index = 0; index < module->about.site_count; index++) {
        const struct ptap_site *site = &module->sites[index];
        if (scope_has(supervisor, site->scope, space, space->owner) &&
            (site->object == PTAP_NONE || site->object == space->executable ||
             !module->objects[site->object].executable))
            kinds |= MODULE_KIND(site->kind);
    }
    if (!(kinds & MODULE_CODE_KINDS) && borrowers_may_run_in(supervisor, space))
        kinds |= MODULE_CODE_KINDS;
    return kinds & ~MODULE_OWN_KINDS;
}

bool targets_note_filters(struct thread *thread, const struct task_status *status)
{
    unsigned before = thread->filters;
    thread->filters = status->seccomp_mode + status->seccomp_filters;
    thread->filtered = status->seccomp_mode;
    thread->process->filtering.any |= thread->filtered;
    return thread->filters != before;
}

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
    if (!was_lent && !custody_admit(supervisor, pid, failure))
        return false;
    bool is_command =
        supervisor->run.options->command && pid == supervisor->run.target && !was_lent;
    bool must_wait = was_lent || (!is_command && borrowers_may_start_in(pid));
    int seized = seize_all(supervisor, pid, &process);
    if (process && seized == 0) {
        /* Until it has its hooks, a leak check would find its threads taken. */
        if (must_wait) {
            sleepers_note(process->space);
            space_begin_pause(supervisor, process->space);
        }
        /* From now on a signal can cut a write short, and finishing that takes a place for code. */
        if (!is_command)
            mappings_refresh(supervisor, process->space);
        process->space->map_changed = true;
        return true;
    }
    if (process)
        process->space->release_due = true;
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
            space->launching = true;
            space->attached = space->update_due = false;
        }
    }
    for (uint32_t index = 0; index < module->about.scope_count; index++)
        if (module->scopes[index].pid &&
            !target_attach(supervisor, (pid_t)module->scopes[index].pid, failure))
            return false;
    return true;
}

pid_t targets_first(struct supervisor *supervisor)
{
    const struct module *module = supervisor->run.module;
    if (!has_process_sites(module))
        return 0;
    if (supervisor->run.target)
        return supervisor->run.target;
    for (uint32_t index = 0; index < module->about.scope_count; index++)
        if (module->scopes[index].pid)
            return (pid_t)module->scopes[index].pid;
    struct pids found = {0};
    watch_find(supervisor, &found);
    pid_t first = found.count ? found.items[0] : 0;
    VECTOR_RELEASE(&found);
    return first;
}

static bool is_served(struct supervisor *supervisor, const struct thread *thread,
                      const struct task_status *status)
{
    struct failure difference;
    if (credentials_match(&supervisor->served, thread->tid, status, &difference))
        return true;
    say_warning(&supervisor->run, "process %d has become %s, and is no longer traced", status->pid,
                difference.message);
    return false;
}

static void review_name(const struct supervisor *supervisor, const struct thread *thread)
{
    if (supervisor->run.module->about.needs & PTAP_NEEDS_EXECNAME)
        task_read_name(thread->tid, shared_thread(supervisor, thread)->name);
}

/* Returns false if the thread has gone. */
static bool review_status(struct supervisor *supervisor, struct thread *thread, bool may_let_go)
{
    struct space *space = thread->process->space;
    struct task_status status;
    if (!task_read_status(thread->tid, &status, NULL))
        return false;
    thread->process->caught_signals = status.caught_signals;
    if (targets_note_filters(thread, &status) && space->loaded && may_let_go)
        space->filters_changed = space->update_due = true;
    if (may_let_go && status.shadow_stack && space->loaded && !space->release_due)
        space_give_up(supervisor, space, REFUSAL_OF_SHADOW_STACK);
    if (may_let_go && !is_served(supervisor, thread, &status))
        space->release_due = space->is_stranger = true;
    return true;
}

/* A filter, or a thread that is stuck in the kernel, can keep the commons from being taken out. */
void targets_on_release(struct supervisor *supervisor, const struct space *space)
{
    struct loaded_map map = {0};
    bool has_commons = false;
    if (space->is_stranger && loaded_map_read(space_task(space), &map, NULL))
        VECTOR_EACH (region, &map.regions)
            has_commons |=
                region->start == supervisor->run.commons->base && load_is_commons(region);
    loaded_map_release(&map);
    if (has_commons)
        helper_end(supervisor, "a process that has changed user cannot be parted from the script's "
                               "memory, so the run ends here, without its end probes");
}

void targets_review_thread(struct supervisor *supervisor, struct thread *thread, bool may_let_go)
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

bool targets_keep_after_exec(struct supervisor *supervisor, struct thread *thread)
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
        say_warning(&supervisor->run,
                    "process %d (%s) is setuid or setgid, but runs without that privilege, as it "
                    "does under any tracer that is not root",
                    status.pid, status.name);
    return is_served(supervisor, thread, &status);
}

static void regain_if_replaced(struct supervisor *supervisor, const struct space *space)
{
    struct failure failure;
    if (space->released || (space->loaded && space_task(space)) ||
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
            if (thread->gone || thread->exec_due || thread->slot == SLOT_PASS_THROUGH ||
                space->released)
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
