/* The jumps go first, then the threads' contexts, then the memory that they led to. */
#include "runner/ptrace/attach/release.h"

#include "runner/ptrace/attach/load.h"
#include "runner/ptrace/attach/pause.h"
#include "runner/ptrace/events/answers.h"
#include "runner/ptrace/patching/copies.h"
#include "runner/ptrace/patching/patches.h"
#include "runner/ptrace/patching/redrawing.h"
#include "runner/ptrace/patching/regions.h"
#include "runner/ptrace/patching/semaphores.h"
#include "runner/ptrace/patching/stubs.h"
#include "runner/ptrace/patching/unsharing.h"
#include "runner/ptrace/remote/samples.h"
#include "runner/ptrace/remote/watchpoints.h"
#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/space/layout.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/seccomp.h"
#include "runner/ptrace/space/spaces.h"
#include "runner/ptrace/syscalls/sleepers.h"
#include "runner/ptrace/syscalls/user_changes.h"
#include "runner/ptrace/threads/audience.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"

/* A filter, or a thread that is stuck in the kernel, can keep the commons from being taken out.
   That matters only if the process, or the run, changes its user. */
static bool check_parted(struct supervisor *supervisor, const struct space *space)
{
    struct loaded_map map = {0};
    tenant_set kept = 0;
    if ((space->has_changed_user ||
         (supervisor->turning.is_possible && running_tenants(supervisor))) &&
        loaded_map_read(space_task(space), &map, NULL))
        VECTOR_EACH (region, &map.regions)
            TENANT_EACH (tenant, supervisor, region_is_commons(region) ? ALL_TENANTS : 0)
                kept |= region->start == tenant->run.commons->base ? tenant->bit : 0;
    loaded_map_release(&map);
    supervisor->turning.is_possible &= !kept;
    /* Through the primary's commons, it could reach that of any secondary. */
    TENANT_EACH (tenant, supervisor, kept && space->has_changed_user ? ALL_TENANTS : 0)
        if (tenant->custody)
            helper_end(tenant, "a process that has changed user cannot be parted from the script's "
                               "memory, so the run ends here, without its end probes");
    return !kept;
}

static bool is_all_parked(const struct space *space)
{
    VECTOR_EACH (member, &space->threads) {
        const struct thread *thread = *member;
        if (thread->run != THREAD_PARKED && thread->run != THREAD_IN_VFORK && is_alive(thread))
            return false;
    }
    return true;
}

/* The jumps that remain need the stubs, the module and the threads' contexts, as they do when ptap
   has been killed. */
static void keep_everything(struct supervisor *supervisor, struct space *space, const char *reason)
{
    VECTOR_EACH (thread, &space->threads)
        SHARED_SET(shared_thread(supervisor, *thread)->self, NULL);
    if (!space_is_dying(space))
        say_in(supervisor, space, say_error,
               "cannot restore the code of process %d: %s. It runs on, with jumps that lead "
               "straight back",
               space->owner, reason);
}

static void take_everything_out(struct supervisor *supervisor, struct space *space)
{
    struct thread *parked = space_parked(space);
    struct injection injection = {.supervisor = supervisor, .thread = parked};
    mappings_confirm(supervisor, space);
    space_note_writing(space);
    struct failure failure;
    struct injection unsharing = injection;
    redrawing_review(space);
    /* Memory that was executable before it was filled may have jumps that nobody has run yet. */
    copies_search(supervisor, space);
    copies_clean_spares(space);
    bool is_restored = unsharing_prepare(&unsharing, space, &(struct changes){0}, &failure);
    inject_end(&unsharing);
    injection.thread = parked = unsharing.thread;
    is_restored = is_restored && patches_remove(supervisor, space, &failure);
    semaphores_restore(space);
    if (!is_restored) {
        keep_everything(supervisor, space, failure.message);
        return;
    }
    space->loaded = false;
    VECTOR_EACH (thread, &space->threads) {
        if (!is_stopped(*thread))
            continue;
        if (shared_thread(supervisor, *thread)->in_code_cache)
            leave_old_code_cache(space, *thread);
        thread_settle(supervisor, *thread);
    }
    /* A thread that is stuck in the kernel might come back into a stub, and a filter might have
       been installed since. Then the memory stays, unused. */
    if (!parked || !is_all_parked(space) || !seccomp_allows(parked, NULL))
        return;
    VECTOR_EACH (mapping, &space->mappings) {
        stubs_remove_relays(space, mapping);
        VECTOR_EACH (region, &mapping->regions)
            VECTOR_PUSH(&space->stub_memory.unused, *region);
    }
    regions_drop_unused(&injection, space);
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        if (space_has_commons(space, tenant))
            unload_commons(&injection, tenant);
    inject_end(&injection);
}

/* A paused space to take the place of this one, if that has one process and all of it is parked; or
   NULL. It has the old one's id, under which the script may have kept things. */
static struct space *make_successor(struct supervisor *supervisor, const struct space *space,
                                    enum space_kind kind)
{
    struct thread *first = space_parked(space);
    VECTOR_EACH (thread, &space->threads)
        if (!first || (*thread)->run != THREAD_PARKED || (*thread)->process != first->process ||
            (*thread)->program.context || is_leaving(*thread))
            return NULL;
    if (!first)
        return NULL;
    struct space *successor = space_add(supervisor, kind, space->owner, first->tid, NULL);
    space_succeed(successor, space);
    successor->id = space->id;
    TENANT_EACH (tenant, supervisor, space_tenants(space))
        successor->tenancies[tenant->number].executable =
            space->tenancies[tenant->number].executable;
    successor->has_remainder_code = space->has_remainder_code;
    space_ask_pause(successor);
    return successor;
}

static bool escort(struct supervisor *supervisor, struct space *space)
{
    struct thread *first = space_parked(space);
    struct space *escorted = make_successor(supervisor, space, SPACE_ESCORTED);
    if (!escorted)
        return false;
    process_drop_slots(supervisor, first->process);
    process_move(supervisor, first, escorted);
    VECTOR_EACH (thread, &escorted->threads)
        user_changes_expect(*thread);
    return true;
}

static void unhook(struct supervisor *supervisor, struct space *space)
{
    struct space *unhooked = make_successor(supervisor, space, SPACE_BORN);
    if (!unhooked) {
        space_give_up(supervisor, space, space->reason_to_unhook);
        return;
    }
    unhooked->traces_syscalls = space->traces_syscalls;
    unhooked->calls = (struct space_calls){.stop = true, .is_refused = true};
    process_move(supervisor, space_parked(space), unhooked);
}

void space_release(struct supervisor *supervisor, struct space *space)
{
    sleepers_note(space);
    space_ask_release(space);
    space_transition(space, SPACE_DRAINING);
    TENANT_EACH (tenant, supervisor, ALL_TENANTS) {
        VECTOR_EACH (thread, &space->threads) {
            SHARED_SET(tenant_process(tenant, (*thread)->process)->leaving, 1);
            if (SHARED_GET(tenant_thread(tenant, *thread)->request))
                commons_wake(&tenant_thread(tenant, *thread)->request);
        }
        commons_wake(&tenant->run.commons->host->ring.writers_asleep);
    }
    if (space->loaded)
        space_pause_for_writing(supervisor, space);
    else
        space_pause(supervisor, space);
    watchpoints_update(supervisor, space);
    samples_update(supervisor, space);
    if (space->loaded && space_task(space))
        take_everything_out(supervisor, space);
    bool is_parted = check_parted(supervisor, space);
    if (space->is_to_be_escorted && running_tenants(supervisor) & space_tenants(space) &&
        !(is_parted && supervisor->turning.is_possible && escort(supervisor, space)) &&
        !space_is_dying(space))
        say_in(supervisor, space, say_warning,
               "process %d is no longer traced: it could not be stopped when the "
               "user changed",
               space->owner);
    if (space->reason_to_unhook && !space->has_changed_user && !space->is_to_be_escorted &&
        space_task(space) && running_tenants(supervisor) & space_tenants(space))
        unhook(supervisor, space);
    space_transition(space, SPACE_RELEASED);
    space_resume(supervisor, space);
}
