/* Bringing an address space in line with what it has loaded and what is armed. All the reading and
   planning is done while the target runs; it is paused only to be written. */
#include "runner/ptrace/attach/update.h"

#include "machine/ptrace/linux.h"
#include "runner/ptrace/attach/leftovers.h"
#include "runner/ptrace/attach/load.h"
#include "runner/ptrace/attach/lone.h"
#include "runner/ptrace/attach/parting.h"
#include "runner/ptrace/attach/pause.h"
#include "runner/ptrace/attach/sharers.h"
#include "runner/ptrace/events/wait.h"
#include "runner/ptrace/patching/copies.h"
#include "runner/ptrace/patching/patches.h"
#include "runner/ptrace/patching/planning.h"
#include "runner/ptrace/patching/redrawing.h"
#include "runner/ptrace/patching/regions.h"
#include "runner/ptrace/patching/semaphores.h"
#include "runner/ptrace/patching/stubs.h"
#include "runner/ptrace/patching/unsharing.h"
#include "runner/ptrace/patching/ways_in.h"
#include "runner/ptrace/remote/samples.h"
#include "runner/ptrace/remote/watchpoints.h"
#include "runner/ptrace/space/bindings.h"
#include "runner/ptrace/space/facts.h"
#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/space/seccomp.h"
#include "runner/ptrace/space/spaces.h"
#include "runner/ptrace/space/users.h"
#include "runner/ptrace/syscalls/call_watch.h"
#include "runner/ptrace/syscalls/discards.h"
#include "runner/ptrace/syscalls/sleepers.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"
#include "support/clock.h"

enum {
    VDSO_TRIES = 100,
};

static bool is_wanted(const struct supervisor *supervisor, const struct space *space)
{
    return space_tenants(space) & running_tenants(supervisor) && !is_releasing(space);
}

static tenant_set secondaries_to_load(const struct supervisor *supervisor,
                                      const struct space *space)
{
    tenant_set due = 0;
    TENANT_EACH (secondary, supervisor, space_active(space) & ~PRIMARY)
        if (!space->tenancies[secondary->number].has_commons &&
            space_could_matter(secondary, space) & space_inner_kinds(supervisor, space))
            due |= secondary->bit;
    return due;
}

/* A secondary that cannot be loaded is no reason for the others to go. */
static void load_secondaries(struct injection *injection, struct space *space,
                             struct changes *changes)
{
    struct supervisor *supervisor = injection->supervisor;
    struct failure failure;
    TENANT_EACH (secondary, supervisor, secondaries_to_load(supervisor, space)) {
        if (injection->thread && load_secondary(injection, secondary, &failure)) {
            stubs_record_commons(injection, space, secondary);
        } else if (injection->thread) {
            space_give_up_for(supervisor, space, secondary->bit, failure.message);
            planning_find_changes(supervisor, space, changes);
            ways_in_learn(supervisor, space, changes);
        }
    }
}

/* False if it is to be tried again: by another thread since this has died, or with other plans. */
static bool write_changes(struct supervisor *supervisor, struct space *space, struct thread *parked,
                          struct changes *changes)
{
    struct injection injection = {.supervisor = supervisor, .thread = parked};
    struct failure failure;
    if (space->loaded && space->tenancies[0].state == TENANCY_STARTING)
        load_note_old_frames(primary_of(supervisor), space);
    if ((space->loaded ? !seccomp_allows(parked, &failure) : !load_commons(&injection, &failure)) ||
        !unsharing_prepare(&injection, space, changes, &failure)) {
        inject_end(&injection);
        /* The child of a vfork can die alone. */
        if (injection.thread ? space_do_without_commons(supervisor, space, failure.message)
                             : !space_is_dying(space))
            return false;
        space_give_up(supervisor, space, failure.message);
        return true;
    }
    space_note_writing(space);
    regions_drop_unused(&injection, space);
    load_secondaries(&injection, space, changes);
    enum installing result;
    while ((result = stubs_install(&injection, space, changes)) == INSTALLING_NEEDS_PLANS) {
        planning_find_changes(supervisor, space, changes);
        ways_in_learn(supervisor, space, changes);
    }
    inject_end(&injection);
    if (injection.thread && is_wanted(supervisor, space) &&
        (result == INSTALLING_FAILED || !patches_apply(supervisor, space, changes)))
        space_give_up(supervisor, space, "its code cannot be written");
    discards_note_patches(supervisor, space);
    code_cache_forget_blocks(supervisor, space);
    return injection.thread;
}

static bool has_begins_due(const struct supervisor *supervisor, const struct space *space)
{
    uint32_t kinds = ~(MODULE_CODE_KINDS | MODULE_TRACE_KINDS | MODULE_OWN_KINDS);
    TENANT_EACH (tenant, supervisor, space_tenants_in(space, TENANCY_STARTING))
        if (space->kind == SPACE_ATTACHED && tenant->run.module->site_kinds & kinds)
            return true;
    return false;
}

static void note_done(struct supervisor *supervisor, struct space *space)
{
    if (space->life == SPACE_NEW) {
        space_transition(space, SPACE_TRACED);
        users_note_traced(supervisor, space);
    }
    space->filters_changed = false;
    planning_note_done(supervisor, space);
    TENANT_EACH (tenant, supervisor, space_tenants_in(space, TENANCY_STARTING))
        tenancy_transition(space, tenant->number, TENANCY_ACTIVE);
}

static bool needs_writing(const struct supervisor *supervisor, const struct space *space,
                          const struct changes *changes)
{
    /* A thread that has stopped before an access makes it in a step, and that needs the commons. */
    uint32_t kinds = MODULE_TRACE_KINDS | (MACHINE_WATCHES_EARLY ? MODULE_KIND(PTAP_SITE_DATA) : 0);
    return changes->count || space->filters_changed ||
           (space->loaded && secondaries_to_load(supervisor, space)) ||
           (!space->loaded && space_matters(supervisor, space) & kinds);
}

/* Threads must stop, too, for probes on their system calls to start, or their begin probes to run.
 */
static bool needs_pause(const struct supervisor *supervisor, const struct space *space)
{
    return space->pausing || space->ways_in.count || call_watch_needs_pause(supervisor, space) ||
           space_tenants_in(space, TENANCY_PARTING) || has_begins_due(supervisor, space) ||
           semaphores_are_due(supervisor, space) || samples_need_pause(supervisor, space) ||
           watchpoints_need_pause(supervisor, space);
}

static bool can_write_alone(const struct supervisor *supervisor, const struct space *space,
                            const struct changes *changes)
{
    return space->loading_thread && !needs_writing(supervisor, space, &(struct changes){0}) &&
           !needs_pause(supervisor, space) && lone_is_possible(supervisor, space, changes);
}

enum outcome {
    DONE,
    STALE, /* the program has loaded or unloaded something since the plans were made */
    PUT_OFF,
};

/* A handler may be in the vDSO, or be about to call it: it has its address in a register then. */
static bool may_call_from_handler(struct supervisor *supervisor, const struct space *space,
                                  const struct mapping *vdso)
{
    VECTOR_EACH (thread, &space->threads) {
        if ((*thread)->run != THREAD_PARKED || !is_in_handler(supervisor, *thread))
            continue;
        const struct machine *machine = thread_machine(*thread);
        for (unsigned number = 0; number < PTAP_REGISTERS; number++)
            if (mapping_has(vdso, machine_get_register(machine, number)))
                return true;
    }
    return false;
}

/* Handlers have been told to do without the vDSO, and none may meet the probes that it is to get.
 */
static void outwait_vdso(struct supervisor *supervisor, struct space *space,
                         const struct changes *changes)
{
    const struct mapping *vdso = NULL;
    VECTOR_EACH (change, changes)
        vdso = change->plan && change->mapping->object->is_vdso ? change->mapping : vdso;
    for (int tries = 0;
         vdso && tries < VDSO_TRIES && may_call_from_handler(supervisor, space, vdso); tries++) {
        space_resume(supervisor, space);
        events_wait(supervisor, clock_nanoseconds() + MILLISECONDS(1));
        space_pause_for_writing(supervisor, space);
    }
}

static enum outcome pause_and_write(struct supervisor *supervisor, struct space *space,
                                    struct changes *changes, bool writes)
{
    struct failure failure;
    supervisor->pauses++;
    if (space->kind == SPACE_ATTACHED && !space->loaded) {
        if (!sharers_pause(supervisor, space, writes, &failure)) {
            if (writes && space_do_without_commons(supervisor, space, failure.message))
                return PUT_OFF;
            space_give_up(supervisor, space, failure.message);
            return DONE;
        }
    } else if (writes || space->ways_in.count || space_tenants_in(space, TENANCY_PARTING)) {
        space_pause_for_writing(supervisor, space);
        outwait_vdso(supervisor, space, changes);
    } else {
        space_pause(supervisor, space);
    }
    struct thread *parked = space_parked(space);
    space->update_waits = !parked;
    if (!parked || space->remaps.count)
        return PUT_OFF;
    bool is_stale = (changes->count || space->ways_in.count || space->calls.selection.of_any) &&
                    mappings_confirm(supervisor, space);
    if (is_stale)
        planning_find_changes(supervisor, space, changes);
    ways_in_heed(supervisor, space, changes);
    if ((writes || changes->count) && !write_changes(supervisor, space, parked, changes))
        return PUT_OFF;
    space->ways_in.count = 0;
    if (space->loaded)
        semaphores_update(supervisor, space);
    if (!is_releasing(space))
        parting_advance(supervisor, space);
    return is_stale ? STALE : DONE;
}

static bool prepare_attach(struct supervisor *supervisor, struct space *space,
                           struct changes *changes, struct failure *failure)
{
    uint64_t pauses = supervisor->pauses;
    if (!sharers_outwait(supervisor, space, failure) ||
        !leftovers_clear(supervisor, space, failure))
        return false;
    if (supervisor->pauses != pauses) {
        mappings_refresh(supervisor, space);
        planning_find_changes(supervisor, space, changes);
    }
    return true;
}

/* Copies of code that were made before the attach have had no hook to tell of them. */
static void follow_code(struct supervisor *supervisor, struct space *space)
{
    if (space->remaps.count) {
        sleepers_note(space);
        space_pause_for_writing(supervisor, space);
    }
    if (space->map_changed)
        mappings_refresh(supervisor, space);
    else if (space->files_changed)
        mappings_refresh_files(supervisor, space);
    if (space->remaps.count && space->calls.generated <= GENERATED_HAS_NET)
        space->calls.generated = GENERATED_UNSEARCHED;
    if (space->remaps.count)
        redrawing_review(space);
    if (space->kind == SPACE_ATTACHED && !space->loaded &&
        space_matters(supervisor, space) & (MODULE_CODE_KINDS | MODULE_SYSCALL_KINDS) &&
        copies_search(supervisor, space))
        mappings_refresh(supervisor, space);
}

static tenant_set tenants_at(const struct supervisor *supervisor, enum tenant_stage stage)
{
    tenant_set found = 0;
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        found |= tenant->stage == stage ? tenant->bit : 0;
    return found;
}

static tenant_set beginning_tenants(const struct supervisor *supervisor)
{
    return tenants_at(supervisor, TENANT_BEGINNING);
}

/* A tenant that is not yet live holds up nothing that is traced for another. One that is live must
   miss nothing of a process that is held at its start, or as it becomes the served user. */
bool space_awaits_tenants(const struct supervisor *supervisor, const struct space *space)
{
    if (space->life != SPACE_NEW)
        return false;
    tenant_set unready = bindings_are_awaited(space) | beginning_tenants(supervisor);
    tenant_set entitled =
        space_active(space) | (space->pausing ? tenants_at(supervisor, TENANT_LIVE) : 0);
    return unready & entitled || !(space_tenants(space) & ~unready);
}

static void start_tenancies(struct supervisor *supervisor, struct space *space)
{
    tenant_set ready = space_tenants_in(space, TENANCY_JOINING) & ~bindings_are_awaited(space) &
                       ~beginning_tenants(supervisor);
    TENANT_EACH (tenant, supervisor, ready)
        tenancy_transition(space, tenant->number, TENANCY_STARTING);
    if (ready && space->loaded && copies_search(supervisor, space))
        mappings_refresh(supervisor, space);
    VECTOR_EACH (mapping, &space->mappings)
        mapping->is_unsettled |= ready != 0;
}

void space_update(struct supervisor *supervisor, struct space *space)
{
    struct changes changes = {0};
    struct failure failure;
    if (space->memory < 0) {
        space_give_up(supervisor, space, "it is not dumpable, so its memory is closed to ptap");
        return;
    }
    follow_code(supervisor, space);
    TENANT_EACH (tenant, supervisor, space_tenants(space) & ~beginning_tenants(supervisor))
        bindings_ask(tenant, space);
    if (space_awaits_tenants(supervisor, space))
        return;
    start_tenancies(supervisor, space);
    planning_find_changes(supervisor, space, &changes);
    bool writes = needs_writing(supervisor, space, &changes), first = !space->loaded;
    bool pauses = writes || needs_pause(supervisor, space), is_stale = false;
    if (writes && first && space->kind == SPACE_ATTACHED &&
        !prepare_attach(supervisor, space, &changes, &failure) &&
        !(is_stale = space_do_without_commons(supervisor, space, failure.message)))
        space_give_up(supervisor, space, failure.message);
    if (is_stale || !is_wanted(supervisor, space) || !space->update_due) {
        VECTOR_RELEASE(&changes);
        return;
    }
    if (writes && can_write_alone(supervisor, space, &changes)) {
        pauses = false;
        struct thread *loading = space_park_one(supervisor, space, space->loading_thread);
        /* Other threads have been heard of meanwhile. */
        is_stale = !loading || !is_wanted(supervisor, space) ||
                   !can_write_alone(supervisor, space, &changes) ||
                   !lone_write(supervisor, loading, &changes);
    }
    if (is_stale) {
        space_ask_pause(space);
        VECTOR_RELEASE(&changes);
        return;
    }
    if (pauses)
        sleepers_note(space);
    uint64_t start = clock_nanoseconds();
    enum outcome outcome = pauses ? pause_and_write(supervisor, space, &changes, writes) : DONE;
    VECTOR_RELEASE(&changes);
    /* The space stays paused, so none of its code runs before the next try. */
    if (outcome == PUT_OFF)
        return;
    call_watch_update(supervisor, space, outcome != STALE);
    if (!is_releasing(space))
        space_resume(supervisor, space);
    TENANT_EACH (tenant, supervisor, space_active(space))
        if (pauses && space->loaded && space->kind == SPACE_ATTACHED &&
            (first || space->tenancies[tenant->number].state == TENANCY_STARTING ||
             tenant->run.options->verbosity > 1))
            say_note(&tenant->run, "process %d: paused for %llu us", space->owner,
                     (unsigned long long)(clock_nanoseconds() - start) / 1000);
    space->update_due = outcome == STALE || (space->ways_in.count && space->loaded);
    note_done(supervisor, space);
}
