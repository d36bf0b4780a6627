/* Bringing an address space in line with what it has loaded and what is armed. All the reading and
   planning is done while the target runs; it is paused only to be written. */
#include "runner/ptrace/attach/update.h"

#include "runner/ptrace/attach/leftovers.h"
#include "runner/ptrace/attach/load.h"
#include "runner/ptrace/attach/pause.h"
#include "runner/ptrace/attach/sharers.h"
#include "runner/ptrace/patching/copies.h"
#include "runner/ptrace/patching/patches.h"
#include "runner/ptrace/patching/planning.h"
#include "runner/ptrace/patching/redrawing.h"
#include "runner/ptrace/patching/regions.h"
#include "runner/ptrace/patching/semaphores.h"
#include "runner/ptrace/patching/stubs.h"
#include "runner/ptrace/patching/unsharing.h"
#include "runner/ptrace/patching/ways_in.h"
#include "runner/ptrace/space/bindings.h"
#include "runner/ptrace/space/facts.h"
#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/space/seccomp.h"
#include "runner/ptrace/space/spaces.h"
#include "runner/ptrace/space/users.h"
#include "runner/ptrace/syscalls/sleepers.h"
#include "runner/ptrace/threads/records.h"
#include "support/clock.h"

/* False if the thread has died, so that another must do it. */
static bool write_changes(struct supervisor *supervisor, struct space *space, struct thread *parked,
                          struct changes *changes)
{
    struct injection injection = {.supervisor = supervisor, .thread = parked};
    struct failure failure;
    if ((space->loaded ? !seccomp_allows(parked, &failure) : !load_commons(&injection, &failure)) ||
        !unsharing_prepare(&injection, space, changes, &failure)) {
        inject_end(&injection);
        /* The child of a vfork can die alone. */
        if (!injection.thread && !space_is_dying(space))
            return false;
        space_give_up(supervisor, space, failure.message);
        return true;
    }
    space_note_writing(space);
    regions_drop_unused(&injection, space);
    enum installing result;
    while ((result = stubs_install(&injection, space, changes)) == INSTALLING_NEEDS_PLANS) {
        planning_find_changes(supervisor, space, changes);
        ways_in_learn(supervisor, space, changes);
    }
    inject_end(&injection);
    if (injection.thread && !supervisor->run.failed &&
        (result == INSTALLING_FAILED || !patches_apply(supervisor, space, changes)))
        space_give_up(supervisor, space, "its code cannot be written");
    code_cache_forget_blocks(supervisor, space);
    return injection.thread;
}

static bool has_begins_due(const struct supervisor *supervisor, const struct space *space)
{
    uint32_t kinds = ~(MODULE_CODE_KINDS | MODULE_TRACE_KINDS | MODULE_OWN_KINDS);
    return space->kind == SPACE_ATTACHED && space->life == SPACE_NEW &&
           supervisor->run.module->site_kinds & kinds;
}

static void note_done(struct supervisor *supervisor, struct space *space)
{
    if (space->life == SPACE_NEW) {
        space_transition(space, SPACE_TRACED);
        users_note_traced(supervisor, space);
    }
    space->filters_changed = false;
    planning_note_done(supervisor, space);
}

static bool needs_writing(const struct supervisor *supervisor, const struct space *space,
                          const struct changes *changes)
{
    return changes->count || space->filters_changed ||
           (!space->loaded && space_matters(supervisor, space) & MODULE_TRACE_KINDS);
}

/* Threads must stop, too, for probes on their system calls to start, or their begin probes to run.
 */
static bool needs_pause(const struct supervisor *supervisor, const struct space *space)
{
    return space->pausing || space->ways_in.count ||
           syscalls_are_armed(supervisor, space) > space->traces_syscalls ||
           has_begins_due(supervisor, space) || semaphores_are_due(supervisor, space);
}

enum outcome {
    DONE,
    STALE, /* the program has loaded or unloaded something since the plans were made */
    PUT_OFF,
};

static enum outcome pause_and_write(struct supervisor *supervisor, struct space *space,
                                    struct changes *changes, bool writes)
{
    struct failure failure;
    supervisor->pauses++;
    if (space->kind == SPACE_ATTACHED && !space->loaded) {
        if (!sharers_pause(supervisor, space, writes, &failure)) {
            space_give_up(supervisor, space, failure.message);
            return DONE;
        }
    } else if (writes || space->ways_in.count) {
        space_pause_for_writing(supervisor, space);
    } else {
        space_pause(supervisor, space);
    }
    struct thread *parked = space_parked(space);
    space->update_waits = !parked;
    if (!parked || space->remaps.count)
        return PUT_OFF;
    bool is_stale = (changes->count || space->ways_in.count) && mappings_confirm(supervisor, space);
    if (is_stale)
        planning_find_changes(supervisor, space, changes);
    ways_in_heed(supervisor, space, changes);
    if ((writes || changes->count) && !write_changes(supervisor, space, parked, changes))
        return PUT_OFF;
    space->ways_in.count = 0;
    if (space->loaded)
        semaphores_update(supervisor, space);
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
    if (space->remaps.count)
        redrawing_review(space);
    if (space->kind == SPACE_ATTACHED && !space->loaded &&
        space_matters(supervisor, space) & MODULE_CODE_KINDS && copies_search(supervisor, space))
        mappings_refresh(supervisor, space);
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
    bindings_ask(supervisor, space);
    if (space->life == SPACE_NEW && bindings_are_awaited(space))
        return;
    planning_find_changes(supervisor, space, &changes);
    bool writes = needs_writing(supervisor, space, &changes), first = !space->loaded;
    bool pauses = writes || needs_pause(supervisor, space);
    if (writes && first && space->kind == SPACE_ATTACHED &&
        !prepare_attach(supervisor, space, &changes, &failure))
        space_give_up(supervisor, space, failure.message);
    if (is_releasing(space) || !space->update_due || supervisor->run.failed) {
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
    space->traces_syscalls = syscalls_are_armed(supervisor, space);
    if (!is_releasing(space))
        space_resume(supervisor, space);
    if (pauses && space->loaded && space->kind == SPACE_ATTACHED &&
        (first || supervisor->run.options->verbosity > 1))
        say_note(&supervisor->run, "process %d: paused for %llu us", space->owner,
                 (unsigned long long)(clock_nanoseconds() - start) / 1000);
    space->update_due = outcome == STALE || (space->ways_in.count && space->loaded);
    note_done(supervisor, space);
}
