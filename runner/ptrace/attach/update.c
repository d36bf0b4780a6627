/* Bringing an address space in line with what it has loaded and what is armed, and letting it go.
   All the reading and planning is done while the target runs; it is paused only to be written. */
#include "runner/ptrace/parts.h"
#include "support/clock.h"

static bool is_dying(const struct space *space)
{
    VECTOR_EACH (thread, &space->threads)
        if (!(*thread)->gone && (*thread)->exit_stage == EXIT_NOT_YET &&
            !task_is_dying((*thread)->tid))
            return false;
    return true;
}

/* A process that the user named must be traced; any other is worth a warning. One that has been
   killed meanwhile is kept for its end probes. */
void space_give_up(struct supervisor *supervisor, struct space *space, const char *reason)
{
    if (is_dying(space)) {
        space->update_due = false;
        return;
    }
    space->release_due = true;
    if (!task_goes_on(space->owner))
        return;
    if (space->owner == supervisor->run.target || (space->attached && !supervisor->watched.count))
        say_error(&supervisor->run, "cannot trace process %d: %s", space->owner, reason);
    else
        say_warning(&supervisor->run, "process %d is not traced: %s", space->owner, reason);
}

/* False if the thread has died, so that another must do it. */
static bool write_changes(struct supervisor *supervisor, struct space *space, struct thread *parked,
                          struct changes *changes)
{
    struct injection injection = {.supervisor = supervisor, .thread = parked};
    struct failure failure;
    if (space->loaded ? !seccomp_allows(parked, &failure) : !load_commons(&injection, &failure)) {
        inject_end(&injection);
        space_give_up(supervisor, space, failure.message);
        return true;
    }
    stragglers_note_writing(space);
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
    return space->attached && !space->updated && supervisor->run.module->site_kinds & kinds;
}

static void note_done(struct supervisor *supervisor, struct space *space)
{
    space->updated = true;
    space->filters_changed = false;
    planning_note_done(supervisor, space);
}

static bool needs_writing(const struct supervisor *supervisor, const struct space *space,
                          const struct changes *changes)
{
    return changes->count || space->filters_changed ||
           (!space->loaded && space_matters(supervisor, space) & MODULE_TRACE_KINDS);
}

/* Threads must stop, too, for their system calls to be watched or their begin probes to run. */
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
    if (space->attached && !space->loaded) {
        if (!sharers_pause(supervisor, space, writes, &failure)) {
            space_give_up(supervisor, space, failure.message);
            return DONE;
        }
    } else if (writes || space->ways_in.count) {
        stragglers_pause(supervisor, space);
    } else {
        space_pause(supervisor, space);
    }
    struct thread *parked = space_parked(space);
    space->update_waits = !parked;
    if (!parked)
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

void space_update(struct supervisor *supervisor, struct space *space)
{
    struct changes changes = {0};
    struct failure failure;
    if (space->memory < 0) {
        space_give_up(supervisor, space, "it is not dumpable, so its memory is closed to ptap");
        return;
    }
    if (space->map_changed)
        mappings_refresh(supervisor, space);
    planning_find_changes(supervisor, space, &changes);
    bool writes = needs_writing(supervisor, space, &changes), first = !space->loaded;
    bool pauses = writes || needs_pause(supervisor, space);
    if (writes && first && space->attached &&
        !prepare_attach(supervisor, space, &changes, &failure))
        space_give_up(supervisor, space, failure.message);
    if (space->release_due || !space->update_due || supervisor->run.failed) {
        VECTOR_RELEASE(&changes);
        return;
    }
    if (pauses)
        sleepers_note(space);
    uint64_t start = clock_nanoseconds();
    enum outcome outcome = pauses ? pause_and_write(supervisor, space, &changes, writes) : DONE;
    VECTOR_RELEASE(&changes);
    /* It stays paused, so none of its code runs before the next try. */
    if (outcome == PUT_OFF)
        return;
    space->traces_syscalls = syscalls_are_armed(supervisor, space);
    if (!space->release_due)
        space_resume(supervisor, space);
    if (pauses && space->loaded && space->attached &&
        (first || supervisor->run.options->verbosity > 1))
        say_note(&supervisor->run, "process %d: paused for %llu us", space->owner,
                 (unsigned long long)(clock_nanoseconds() - start) / 1000);
    space->update_due = outcome == STALE || (space->ways_in.count && space->loaded);
    note_done(supervisor, space);
}

static bool is_all_parked(const struct space *space)
{
    VECTOR_EACH (member, &space->threads) {
        const struct thread *thread = *member;
        if (!thread->parked && !thread->in_vfork && !thread->gone &&
            thread->exit_stage == EXIT_NOT_YET)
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
    if (!is_dying(space))
        say_error(&supervisor->run,
                  "cannot restore the code of process %d: %s. It runs on, with jumps that lead "
                  "straight back",
                  space->owner, reason);
}

static void take_everything_out(struct supervisor *supervisor, struct space *space)
{
    struct thread *parked = space_parked(space);
    struct injection injection = {.supervisor = supervisor, .thread = parked};
    mappings_confirm(supervisor, space);
    stragglers_note_writing(space);
    struct failure failure;
    bool is_restored = patches_remove(supervisor, space, &failure);
    semaphores_restore(space);
    if (!is_restored) {
        keep_everything(supervisor, space, failure.message);
        return;
    }
    space->loaded = false;
    VECTOR_EACH (thread, &space->threads)
        if ((*thread)->stopped)
            thread_settle(supervisor, *thread);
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
    unload_commons(&injection);
    inject_end(&injection);
}

void space_release(struct supervisor *supervisor, struct space *space)
{
    sleepers_note(space);
    space->release_due = space->draining = true;
    VECTOR_EACH (thread, &space->threads) {
        SHARED_SET(shared_process(supervisor, (*thread)->process)->leaving, 1);
        if (SHARED_GET(shared_thread(supervisor, *thread)->request))
            commons_wake(&shared_thread(supervisor, *thread)->request);
    }
    commons_wake(&supervisor->run.commons->host->ring.writers_asleep);
    if (space->loaded)
        stragglers_pause(supervisor, space);
    else
        space_pause(supervisor, space);
    if (space->loaded && space_task(space))
        take_everything_out(supervisor, space);
    targets_on_release(supervisor, space);
    space->released = true;
    space_resume(supervisor, space);
}
