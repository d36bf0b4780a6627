/* The user to whom a run turns can read all that the script has kept. So the run turns only while
   it has traced no program but the one that this user's process is running. */
#include "runner/ptrace/space/users.h"

#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/threads/records.h"
#include "support/proc/user.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A child that has been root for this long is taken to stay root. */
#define SETTLING_TIME MILLISECONDS(1000)

void users_start(struct supervisor *supervisor, pid_t model)
{
    const struct runner_options *options = primary_of(supervisor)->run.options;
    struct turning *turning = &supervisor->turning;
    if (!model || !credentials_read(&supervisor->served, model))
        credentials_read(&supervisor->served, getpid());
    uid_t user = supervisor->served.status.uids[0];
    turning->is_awaited = options->has_user && options->user != user;
    /* The process that runs commands keeps the user with which it was started. */
    turning->is_possible =
        turning->is_awaited ||
        (!options->has_user && user == 0 && !(supervisor->module->about.needs & PTAP_NEEDS_SYSTEM));
}

bool users_serve(const struct supervisor *supervisor, pid_t pid, struct failure *difference)
{
    struct task_status status;
    if (!supervisor->turning.is_awaited)
        return credentials_admit(&supervisor->served, pid, difference);
    task_read_status(pid, &status, NULL);
    return fail(difference, "user %s", user_name(status.uids[0]).text);
}

static uid_t served_user(const struct supervisor *supervisor)
{
    return supervisor->turning.is_awaited ? primary_of(supervisor)->run.options->user
                                          : supervisor->served.status.uids[0];
}

bool users_admit_secondary(const struct tenant *secondary, pid_t model, struct failure *failure)
{
    const struct runner_options *options = secondary->run.options;
    uid_t served = served_user(secondary->supervisor);
    struct failure difference;
    if (options->has_user
            ? options->user == served || fail(&difference, "user %s", user_name(options->user).text)
            : !model || users_serve(secondary->supervisor, model, &difference))
        return true;
    return fail(failure,
                "another run of ptap traces these processes for user %s, and this one is for %s. "
                "Runs can share a process only if they serve one user: see --user",
                user_name(served).text, difference.message);
}

bool users_may_have_changed(struct space *space)
{
    struct task_status status;
    if (!task_read_status(space_task(space), &status, NULL))
        return false;
    const uint64_t facts[] = {status.uids[0],          status.uids[1],   status.uids[2],
                              status.gids[0],          status.permitted, status.seccomp_filters,
                              status.no_new_privileges};
    struct digest before = space->user_seen;
    space->user_seen = digest_of(facts, sizeof facts);
    return memcmp(&before, &space->user_seen, sizeof before) != 0;
}

static struct program_file program_of(const struct space *space)
{
    char path[64];
    struct stat file = {0};
    snprintf(path, sizeof path, "/proc/%d/exe", space_task(space));
    stat(path, &file);
    return (struct program_file){file.st_dev, file.st_ino};
}

static bool is_same_program(struct program_file left, struct program_file right)
{
    return left.device == right.device && left.inode == right.inode;
}

/* The first process may go through several programs, as when `env` starts the one that is meant. */
void users_note_traced(struct supervisor *supervisor, const struct space *space)
{
    struct turning *turning = &supervisor->turning;
    if (!turning->is_possible || !space_task(space) || !space_matters(supervisor, space))
        return;
    struct program_file program = program_of(space);
    if (!turning->first || turning->first == space->owner) {
        turning->first = space->owner;
        turning->program = program;
    }
    turning->is_possible = is_same_program(program, turning->program);
}

/* Whether root has workers of its own, or the process has nothing to do with what root has run. */
static bool would_desert_root(const struct supervisor *supervisor, const struct process *process)
{
    uint64_t now = clock_nanoseconds();
    bool is_related = process->was_served;
    VECTOR_EACH (member, &supervisor->spaces) {
        const struct space *space = *member;
        if (space == process->space || !space_task(space) || !space_matters(supervisor, space))
            continue;
        if (task_descends_from(process->pid, space->owner))
            is_related = true;
        else if (space->kind == SPACE_ATTACHED || now - space->start > SETTLING_TIME)
            return true;
    }
    return !is_related;
}

bool users_may_turn_to(const struct supervisor *supervisor, const struct process *process,
                       uid_t user)
{
    const struct turning *turning = &supervisor->turning;
    if (!turning->is_possible)
        return false;
    /* Each tenant's helper is replaced, so none may be busy with begin or end probes. */
    TENANT_EACH (tenant, supervisor, ALL_TENANTS) {
        const struct run *run = &tenant->run;
        if (tenant->stage != TENANT_OVER &&
            (tenant->stage == TENANT_BEGINNING || tenant->stage > TENANT_LIVE ||
             (run->options->has_user ? run->options->user != user
                                     : run->module->about.needs & PTAP_NEEDS_SYSTEM)))
            return false;
    }
    if (turning->is_awaited)
        return user == served_user(supervisor);
    return user != 0 &&
           (!turning->first || (is_same_program(program_of(process->space), turning->program) &&
                                !would_desert_root(supervisor, process)));
}

void users_explain_escort(struct tenant *tenant, pid_t pid, const char *difference)
{
    struct task_status status;
    void **is_said = table_slot(&tenant->escorts_explained, difference);
    if (*is_said || !task_read_status(pid, &status, NULL))
        return;
    *is_said = tenant;
    uid_t served = served_user(tenant->supervisor);
    char *advice = memory_format("; --user %s would serve them", user_name(status.uids[0]).text);
    say_warning(&tenant->run,
                "this run serves user %s. Processes of %s, such as %d (%s), are followed only for "
                "their children, and fire no probes%s",
                user_name(served).text, difference, pid, status.name,
                status.uids[0] != served ? advice : "");
    free(advice);
}

void users_warn_if_unmet(struct tenant *tenant)
{
    if (tenant->supervisor->turning.is_awaited && has_process_sites(tenant->run.module))
        say_warning(&tenant->run, "nothing was traced, since no process had the user %s",
                    user_name(served_user(tenant->supervisor)).text);
}
