/* The helper and the commands start with the walls of the first target. If any process comes to
   have more, the run is "narrowed": the helper is sealed, if it was not, and no more commands are
   run. Cgroups and resource limits can change without that, and are followed. */
#include "runner/ptrace/remote/custody.h"

#include "abi/user/calls.h"
#include "runner/helper/entering.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"
#include "runner/session/cgroups.h"
#include "support/clock.h"
#include "support/new_linux.h"

#include <errno.h>
#include <linux/filter.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define PLACING_INTERVAL MILLISECONDS(100)

enum {
    HELPER_OWN_MEMORY = 8 * 1024 * 1024,
    ROUNDS_FOR_LIMITS = 5, /* of a process that sleeps, where only the sealed helper follows them */
};

struct custody {
    bool is_narrowed;
    bool shows_all_tasks; /* until then */
    bool is_sealed;       /* for certain */
    bool filters_due;     /* to the commands */
    struct resources resources;
    pid_t followed;      /* the process whose cgroups these are: */
    struct text listing; /* as /proc has them */
    struct cgroups cgroups;
    uint64_t next_placing;
    bool has_begun; /* the helper has all its threads */
    bool was_moved; /* it has been in one of them */
    bool has_lost_helper;
    size_t turn; /* among the spaces */
};

static bool hides_other_users(void)
{
    bool hides = false;
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *mount; mounts && (mount = getmntent(mounts));)
        hides |= strcmp(mount->mnt_dir, "/proc") == 0 && hasmntopt(mount, "hidepid");
    if (mounts)
        endmntent(mounts);
    return hides;
}

static bool runs_commands(const struct tenant *tenant)
{
    return tenant->run.module->about.needs & PTAP_NEEDS_SYSTEM;
}

static void tell_commands(const struct tenant *tenant, enum message_kind kind, uint32_t number,
                          const void *body, size_t size)
{
    if (runs_commands(tenant))
        channel_send(tenant->run.session->commands,
                     &(struct message){kind, number, -1, {(char *)body, size, size}}, true);
}

/* Once it has been reaped, its id may be another's. */
static bool has_helper(const struct tenant *tenant)
{
    return tenant->helper &&
           waitid(P_PID, tenant->helper, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static void evict_helper(struct tenant *tenant)
{
    struct cgroups *cgroups = &tenant->custody->cgroups;
    if (cgroups_have_moved_process(cgroups) && has_helper(tenant))
        cgroups_move_out_of(cgroups, tenant->helper);
}

/* The run stays with the first process that has cgroups other than ptap's, as long as that lasts.
 */
static void follow_cgroups(struct tenant *tenant, pid_t pid, pid_t task)
{
    struct custody *custody = tenant->custody;
    struct text listing = {0};
    struct cgroups cgroups = {0};
    if (custody->cgroups.count && pid != custody->followed &&
        thread_find(tenant->supervisor, custody->followed))
        return;
    /* A task that is exiting is shown in the topmost cgroups of version 1. */
    if (task_read_entry(task, "cgroup", &listing) &&
        strcmp(listing.bytes, text_string(&custody->listing)) != 0 && !task_is_dying(task) &&
        task_live_thread(pid)) {
        cgroups_find(&cgroups, listing.bytes);
        evict_helper(tenant);
        cgroups_release(&custody->cgroups);
        custody->cgroups = cgroups;
        custody->followed = pid;
        custody->next_placing = 0;
        text_truncate(&custody->listing, 0);
        text_add(&custody->listing, listing.bytes);
        tell_commands(tenant, MESSAGE_CGROUPS, 0, listing.bytes, listing.length);
    }
    text_release(&listing);
}

void custody_start(struct tenant *tenant)
{
    const struct credentials *served = &tenant->supervisor->served;
    struct custody *custody = tenant->custody = memory_allocate(sizeof *custody);
    struct walls walls = served->walls;
    walls.capabilities = served->own_walls.capabilities;
    custody->shows_all_tasks = walls_add_nothing(&walls, &served->own_walls, NULL) &&
                               !(served->is_lesser && hides_other_users());
    custody->is_sealed = custody_wants_seal(tenant);
    custody->filters_due = walls_have_more_filters(&walls, &served->own_walls);
    custody->resources = served->resources;
    follow_cgroups(tenant, served->status.pid, task_live_thread(served->status.pid));
}

bool custody_distrusts(const struct tenant *tenant)
{
    return tenant->supervisor->served.is_lesser || tenant->custody->is_narrowed;
}

/* Not every wall can be seen, or seen in time. So only a script that may need more goes without. */
bool custody_wants_seal(const struct tenant *tenant)
{
    return has_process_sites(tenant->run.module) &&
           (custody_distrusts(tenant) || !(tenant->run.module->about.needs & PTAP_NEEDS_CALLS));
}

bool custody_shows_all_tasks(const struct tenant *tenant)
{
    return tenant->custody->shows_all_tasks && !tenant->custody->is_narrowed;
}

/* Returns whether the helper may still have to be sealed. */
static bool narrow(struct tenant *tenant, pid_t pid, const char *wall)
{
    struct custody *custody = tenant->custody;
    char *reason = memory_format("process %d has %s, which the run's first process did not have "
                                 "when ptap started; attach with -x once it is confined",
                                 pid, wall);
    if (!custody->is_narrowed)
        tell_commands(tenant, MESSAGE_REFUSAL, 0, reason, strlen(reason));
    free(reason);
    custody->is_narrowed = true;
    return !custody->is_sealed;
}

void custody_note_sealed(struct tenant *tenant)
{
    tenant->custody->is_sealed = true;
}

/* Whether a target that confines itself would have a way out, unless that is noticed: by a
   command, by the helper, or by another process for which the helper runs handlers. */
static bool is_exposed(const struct tenant *tenant)
{
    uint32_t kinds = tenant->run.module->site_kinds;
    return runs_commands(tenant) || !tenant->custody->is_sealed ||
           kinds & ~(MODULE_OWN_KINDS | MODULE_CODE_KINDS | MODULE_TRACE_KINDS);
}

static bool may_have_commons(const struct tenant *tenant, const struct space *space)
{
    return !is_releasing(space) && space->kind != SPACE_COMMAND &&
           (space->loaded || space_matters(tenant->supervisor, space) &
                                 space_inner_kinds(tenant->supervisor, space));
}

bool custody_shields(const struct tenant *tenant, const struct space *space)
{
    return tenant->custody->is_narrowed && !space->loaded && !may_have_commons(tenant, space);
}

/* Others can change these while the process sleeps. */
static void follow_limits(struct tenant *tenant, pid_t pid, pid_t task)
{
    struct custody *custody = tenant->custody;
    struct resources resources;
    follow_cgroups(tenant, pid, task);
    resources_read(&resources, task);
    if (resources_lower(&custody->resources, &resources))
        tell_commands(tenant, MESSAGE_RESOURCES, 0, &custody->resources, sizeof resources);
}

static bool review(struct tenant *tenant, pid_t pid, pid_t task, bool is_stopped)
{
    struct failure wall;
    struct walls walls;
    follow_limits(tenant, pid, task);
    if (walls_read(&walls, task))
        return !walls_add_nothing(&walls, &tenant->supervisor->served.walls, &wall) &&
               narrow(tenant, pid, wall.message);
    return is_stopped && errno == EACCES && !task_is_dying(task) &&
           narrow(tenant, pid, "namespaces that ptap may not look at (it is not dumpable)");
}

/* The kernel gives them oldest first, and only while the thread is stopped. */
static void pass_filters(struct tenant *tenant, const struct thread *thread)
{
    static struct sock_filter filter[BPF_MAXINSNS];
    long index = 0;
    for (long count; (count = ptrace(PTRACE_SECCOMP_GET_FILTER, thread->tid, index, filter)) > 0;
         index++)
        tell_commands(tenant, MESSAGE_FILTER, index, filter, count * sizeof *filter);
    if (index && errno == ENOENT) {
        tell_commands(tenant, MESSAGE_FILTER, index, NULL, 0);
        tenant->custody->filters_due = false;
    }
}

bool custody_on_begin(struct tenant *tenant, struct thread *thread)
{
    const struct process *process = thread->process;
    if (!is_exposed(tenant))
        return false;
    if (tenant->custody->filters_due && thread->filters.mode)
        pass_filters(tenant, thread);
    return thread->tid == process->pid && may_have_commons(tenant, process->space) &&
           review(tenant, process->pid, thread->tid, true);
}

bool custody_on_call(struct tenant *tenant, struct thread *thread)
{
    const struct process *process = thread->process;
    const struct machine *machine = thread_machine(thread);
    long number = machine_call_number(machine);
    if (!ptap_call_is_announced(number, true, (long)machine_call_argument(machine, 0)) ||
        machine_call_result(machine) < 0 || !may_have_commons(tenant, process->space))
        return false;
    if (number == SYS_landlock_restrict_self)
        return narrow(tenant, process->pid, "Landlock rules");
    /* Before Linux 5.9, /proc does not show a second filter. */
    if (process->filtering.seen)
        return narrow(tenant, process->pid, "a seccomp filter of its own");
    return is_exposed(tenant) && review(tenant, process->pid, thread->tid, true);
}

bool custody_review(struct tenant *tenant)
{
    size_t count = tenant->supervisor->spaces.count, turn = tenant->custody->turn++;
    bool is_seal_due = false;
    for (size_t index = 0; index < count; index++) {
        struct space *space = tenant->supervisor->spaces.items[index];
        bool has_turn = index == turn % count, has_run = !(space->walls_seen & tenant->bit);
        if (!(has_turn || (has_run && is_exposed(tenant))) || !may_have_commons(tenant, space) ||
            !space_task(space))
            continue;
        space->walls_seen |= tenant->bit;
        if (has_run || is_exposed(tenant))
            is_seal_due |= review(tenant, space->owner, space_task(space), false);
        else if (turn / count % ROUNDS_FOR_LIMITS == 0)
            follow_limits(tenant, space->owner, space_task(space));
    }
    return is_seal_due;
}

static bool are_alike(const struct walls *walls, const struct walls *others,
                      struct failure *difference)
{
    struct failure lack;
    return walls_add_nothing(walls, others, difference) &&
           (walls_add_nothing(others, walls, &lack) ||
            fail(difference, "less confinement (they have %s)", lack.message));
}

/* A process that has been traced from its start may since have become what this one is. */
static bool has_peer(const struct supervisor *supervisor, const struct walls *walls)
{
    struct walls others;
    VECTOR_EACH (space, &supervisor->spaces)
        if ((*space)->kind != SPACE_ESCORTED && walls_read(&others, space_task(*space)) &&
            are_alike(walls, &others, NULL))
            return true;
    return false;
}

/* Every process gets the primary's commons, so all tenants have one sandbox. */
bool custody_admit(struct supervisor *supervisor, pid_t pid, tenant_set *seals_due,
                   struct failure *failure)
{
    pid_t task = task_live_thread(pid);
    struct failure difference;
    struct walls walls;
    if (!walls_read(&walls, task))
        return true;
    if (!supervisor->has_sandbox)
        supervisor->sandbox = walls;
    supervisor->has_sandbox = true;
    if (!are_alike(&walls, &supervisor->sandbox, &difference) && !has_peer(supervisor, &walls))
        return fail(failure,
                    "process %d is not confined as the other processes of this run are: it has %s. "
                    "The script's state is shared by all that it traces, so use one run for each "
                    "sandbox",
                    pid, difference.message);
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        if (tenant->custody && review(tenant, pid, task, false))
            *seals_due |= tenant->bit;
    return true;
}

/* It stays only while the targets do: whoever manages their cgroup kills what is left in it. */
void custody_place_helper(struct tenant *tenant)
{
    struct custody *custody = tenant->custody;
    const struct module *module = tenant->run.module;
    struct failure failure;
    if (!custody || !custody->cgroups.count || tenant->helper_events < 0)
        return;
    if (!is_running(&tenant->run) || !tenant->supervisor->threads.count) {
        evict_helper(tenant);
        return;
    }
    uint64_t now = clock_nanoseconds();
    custody->has_begun |= SHARED_GET(tenant->run.commons->status->phase) != PTAP_PHASE_STARTING;
    if (!custody->has_begun || now < custody->next_placing || !has_helper(tenant))
        return;
    custody->next_placing = now + PLACING_INTERVAL;
    uint64_t memory =
        module->size + module->about.heap_size + tenant->run.commons->ring_size + HELPER_OWN_MEMORY;
    if (!cgroups_move_into(&custody->cgroups, tenant->helper, memory, &failure))
        say_note(&tenant->run, "%s; the helper stays outside it", failure.message);
    if (!custody->was_moved && cgroups_have_moved_process(&custody->cgroups)) {
        entering_offer_to_die_first(tenant->helper);
        custody->was_moved = true;
    }
}

/* In a frozen cgroup of version 1 it would not die. */
void custody_kill_helper(struct tenant *tenant)
{
    evict_helper(tenant);
    if (has_helper(tenant))
        kill(tenant->helper, SIGKILL);
}

void custody_refuse_commands(struct tenant *tenant)
{
    static const char reason[] =
        "no process had the user of --user when ptap started; start ptap once one has";
    tell_commands(tenant, MESSAGE_REFUSAL, 0, reason, strlen(reason));
}

void custody_end(struct tenant *tenant)
{
    struct custody *custody = tenant->custody;
    custody_kill_helper(tenant);
    if (has_helper(tenant))
        TEMP_FAILURE_RETRY(waitpid(tenant->helper, NULL, 0));
    cgroups_release(&custody->cgroups);
    text_release(&custody->listing);
    free(custody);
    tenant->custody = NULL;
    tenant->helper = 0;
}

bool custody_helper_fell_with_target(struct tenant *tenant)
{
    struct custody *custody = tenant->custody;
    int *status = &tenant->helper_status;
    if (!custody->was_moved || custody->has_lost_helper)
        return false;
    evict_helper(tenant);
    if (has_helper(tenant) && kill(tenant->helper, SIGKILL) == 0)
        waitpid(tenant->helper, status, 0);
    cgroups_release(&custody->cgroups);
    custody->has_lost_helper = WIFSIGNALED(*status) && WTERMSIG(*status) == SIGKILL;
    if (custody->has_lost_helper)
        say_warning(&tenant->run, "the process that runs timer handlers was killed in the target's "
                                  "cgroup, so the run ends here");
    return custody->has_lost_helper;
}

bool custody_has_lost_helper(const struct tenant *tenant)
{
    return tenant->custody->has_lost_helper;
}
