/* Which processes are traced, and attaching to them. Attaching stops nothing. */
#include "runner/supervisor/parts.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <unistd.h>

enum {
    OPTIONS = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
              PTRACE_O_TRACEVFORK | PTRACE_O_TRACEVFORKDONE | PTRACE_O_TRACEEXEC |
              PTRACE_O_TRACEEXIT,
};

bool has_process_sites(const struct module *module)
{
    return module->site_kinds & ~MODULE_OWN_KINDS;
}

bool scope_has(const struct supervisor *supervisor, uint32_t scope, const struct space *space,
               pid_t pid)
{
    if (scope == PTAP_NONE)
        return true;
    const struct ptap_scope *wanted = &supervisor->module->scopes[scope];
    return (!wanted->pid || wanted->pid == pid) &&
           (wanted->executable == PTAP_NONE || wanted->executable == space->executable);
}

bool may_matter(const struct supervisor *supervisor, pid_t pid)
{
    const struct module *module = supervisor->module;
    for (uint32_t index = 0; index < module->about.scope_count; index++)
        if (!module->scopes[index].pid || module->scopes[index].pid == pid)
            return true;
    return !module->about.scope_count;
}

uint32_t space_matters(const struct supervisor *supervisor, const struct space *space)
{
    const struct module *module = supervisor->module;
    uint32_t kinds = 0;
    for (uint32_t index = 0; index < module->about.site_count; index++) {
        const struct ptap_site *site = &module->sites[index];
        if (scope_has(supervisor, site->scope, space, space->owner) &&
            (site->object == PTAP_NONE || site->object == space->executable ||
             !module->objects[site->object].executable))
            kinds |= MODULE_KIND(site->kind);
    }
    return kinds & ~MODULE_OWN_KINDS;
}

bool serves_user_of(const struct supervisor *supervisor, const struct task_status *status)
{
    return status->uids[0] == supervisor->user;
}

/* A thread that is ours already was made by one that we hold, and will be reported. */
static bool is_beyond_seizing(pid_t tid)
{
    struct task_status status;
    return !task_read_status(tid, &status, NULL) || status.state == 'Z' || status.state == 'X' ||
           status.tracer == getpid();
}

/* Returns how many threads it seized, or -1. */
static int seize_new_threads(struct supervisor *supervisor, pid_t pid, struct process **process)
{
    struct pids threads = {0};
    int count = 0;
    task_list_threads(pid, &threads);
    VECTOR_EACH (tid, &threads) {
        if (count < 0 || thread_find(supervisor, *tid))
            continue;
        if (ptrace(PTRACE_SEIZE, *tid, 0, OPTIONS) != 0) {
            count = errno == ESRCH || is_beyond_seizing(*tid) ? count : -1;
            continue;
        }
        if (!*process) {
            *process = process_add(supervisor, space_add(supervisor, pid, *tid, NULL), pid);
            (*process)->space->attached = true;
            (*process)->in_target_set = pid == supervisor->target;
            process_describe(supervisor, *process, *tid);
        }
        thread_add(supervisor, *process, *tid);
        count++;
    }
    VECTOR_RELEASE(&threads);
    return count;
}

bool target_attach(struct supervisor *supervisor, pid_t pid, struct failure *failure)
{
    struct task_status status;
    struct process *process = NULL;
    if (thread_find(supervisor, pid))
        return true;
    if (!task_check_traceable(pid, failure))
        return false;
    if (task_read_status(pid, &status, NULL) && !serves_user_of(supervisor, &status))
        return fail(failure,
                    "process %d belongs to user %u, and this run serves user %u: the script's "
                    "state is shared by all that it traces, so use one run for each user",
                    pid, status.uids[0], supervisor->user);
    int seized;
    while ((seized = seize_new_threads(supervisor, pid, &process)) > 0)
        continue;
    if (process && seized == 0)
        return true;
    if (process)
        process->space->release_due = true;
    return task_explain_refusal(pid, failure);
}

bool targets_attach(struct supervisor *supervisor, struct failure *failure)
{
    const struct module *module = supervisor->module;
    if (!has_process_sites(module))
        return true;
    if (supervisor->target && may_matter(supervisor, supervisor->target)) {
        if (!target_attach(supervisor, supervisor->target, failure))
            return false;
        struct space *space = VECTOR_LAST(&supervisor->spaces);
        if (supervisor->options->command) {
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
    const struct module *module = supervisor->module;
    if (!has_process_sites(module))
        return 0;
    if (supervisor->target)
        return supervisor->target;
    for (uint32_t index = 0; index < module->about.scope_count; index++)
        if (module->scopes[index].pid)
            return (pid_t)module->scopes[index].pid;
    struct pids found = {0};
    watch_find(supervisor, &found);
    pid_t first = found.count ? found.items[0] : 0;
    VECTOR_RELEASE(&found);
    return first;
}

static void review(struct supervisor *supervisor, struct thread *thread, bool whole_process)
{
    struct ptap_process *shared = shared_process(supervisor, thread->process);
    struct space *space = thread->process->space;
    struct task_status status;
    if (thread->slot == SLOT_PASS_THROUGH || space->released)
        return;
    shared_thread(supervisor, thread)->survey_due = 1;
    if (supervisor->module->about.needs & PTAP_NEEDS_EXECNAME && !shared->may_ask_kernel)
        task_read_name(thread->tid, shared_thread(supervisor, thread)->name);
    if (!whole_process || !task_read_status(thread->tid, &status, NULL))
        return;
    if (space->loaded && space->filters != status.seccomp_mode + status.seccomp_filters) {
        space->filters = status.seccomp_mode + status.seccomp_filters;
        space->filters_changed = space->update_due = true;
    }
    if (!serves_user_of(supervisor, &status)) {
        say_warning(supervisor, "process %d has become user %u, and is no longer traced",
                    status.pid, status.uids[0]);
        space->release_due = true;
    } else if (status.seccomp_mode || !shared->may_ask_kernel || !space->loaded) {
        process_describe(supervisor, thread->process, thread->tid);
    }
}

void targets_review(struct supervisor *supervisor)
{
    VECTOR_EACH (space, &supervisor->spaces) {
        pid_t task = space_task(*space);
        VECTOR_EACH (thread, &(*space)->threads)
            if (!(*thread)->gone && !(*thread)->exec_due)
                review(supervisor, *thread, (*thread)->tid == task);
    }
}
