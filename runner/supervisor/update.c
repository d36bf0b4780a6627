/* Bringing an address space in line with what it has loaded and what is armed, and letting it go.
   All the reading and planning is done while the target runs; it is paused only to be written. */
#include "runner/supervisor/parts.h"
#include "support/clock.h"

void update_find_hooks(const struct supervisor *supervisor, const struct space *space,
                       const struct mapping *mapping, uint32_t number, struct hooks *hooks)
{
    const struct object *object = mapping->object;
    const struct hooked_unit *unit = &object->units.items[number];
    for (size_t index = unit->first_hook; index < unit->first_hook + unit->hook_count; index++)
        if (object->hooks.items[index].site == PTAP_NONE ||
            site_is_wanted(supervisor, space, object->hooks.items[index].site))
            VECTOR_PUSH(hooks, object->hooks.items[index]);
    for (size_t index = COUNT_BELOW(&object->return_sites, address, unit->start),
                end = COUNT_BELOW(&object->return_sites, address, unit->end);
         index < end; index++)
        VECTOR_PUSH(hooks, object->return_sites.items[index]);
    /* Any handler may switch tracing on. */
    for (size_t index = supervisor->trace_sites.count ? hooks->count : 0; index-- > 0;)
        VECTOR_PUSH(hooks, {hooks->items[index].address, PTAP_NONE, PTAP_ACTION_TRACE, 0});
    hooks_sort(hooks);
}

static void plan_unit(struct supervisor *supervisor, const struct space *space,
                      struct mapping *mapping, uint32_t number, struct changes *changes)
{
    struct object *object = mapping->object;
    struct hooks hooks = {0};
    update_find_hooks(supervisor, space, mapping, number, &hooks);
    uint32_t plan = object_plan(supervisor, object, &hooks, mapping->is_far);
    if (plan != (number < mapping->active.count ? mapping->active.items[number] : 0))
        VECTOR_PUSH(changes, {mapping, number, plan});
    VECTOR_RELEASE(&hooks);
}

static void plan_changes(struct supervisor *supervisor, const struct space *space,
                         struct changes *changes)
{
    changes->count = 0;
    if (!space->loaded &&
        !(space_matters(supervisor, space) & (MODULE_CODE_KINDS | MODULE_TRACE_KINDS)))
        return;
    VECTOR_EACH (mapping, &space->mappings)
        if (mapping->arming != supervisor->arming)
            for (uint32_t unit = 0; unit < mapping->object->units.count; unit++)
                plan_unit(supervisor, space, mapping, unit, changes);
        else
            for (size_t index = mapping->return_sites_seen;
                 index < mapping->object->return_units.count; index++)
                plan_unit(supervisor, space, mapping, mapping->object->return_units.items[index],
                          changes);
}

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
    if (space->owner == supervisor->target || (space->attached && !supervisor->watched.count))
        say_error(supervisor, "cannot trace process %d: %s", space->owner, reason);
    else
        say_warning(supervisor, "process %d is not traced: %s", space->owner, reason);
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
    while (!patches_reserve(&injection, space, changes))
        plan_changes(supervisor, space, changes);
    inject_end(&injection);
    if (injection.thread)
        patches_apply(supervisor, space, changes);
    code_cache_forget_blocks(supervisor, space);
    return injection.thread;
}

static bool has_begins_due(const struct supervisor *supervisor, const struct space *space)
{
    uint32_t kinds = ~(MODULE_CODE_KINDS | MODULE_TRACE_KINDS | MODULE_OWN_KINDS);
    return space->attached && !space->updated && supervisor->module->site_kinds & kinds;
}

static void note_done(struct supervisor *supervisor, struct space *space)
{
    space->updated = true;
    space->filters_changed = false;
    VECTOR_EACH (mapping, &space->mappings) {
        if (!mapping->arming && supervisor->options->verbosity > 0)
            patches_report(supervisor, space, mapping);
        mapping->arming = supervisor->arming;
        mapping->return_sites_seen = mapping->object->return_units.count;
    }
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
    return space->pausing || syscalls_are_armed(supervisor, space) > space->traces_syscalls ||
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
    } else if (writes) {
        stragglers_pause(supervisor, space);
    } else {
        space_pause(supervisor, space);
    }
    struct thread *parked = space_parked(space);
    space->update_waits = !parked;
    if (!parked)
        return PUT_OFF;
    bool is_stale = changes->count && mappings_confirm(supervisor, space);
    if (is_stale)
        plan_changes(supervisor, space, changes);
    if (writes && !write_changes(supervisor, space, parked, changes))
        return PUT_OFF;
    if (space->loaded)
        semaphores_update(supervisor, space);
    return is_stale ? STALE : DONE;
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
    plan_changes(supervisor, space, &changes);
    bool writes = needs_writing(supervisor, space, &changes), first = !space->loaded;
    bool pauses = writes || needs_pause(supervisor, space);
    if (writes && first && space->attached && !sharers_outwait(supervisor, space, &failure)) {
        space_give_up(supervisor, space, failure.message);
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
    if (pauses && space->loaded && space->attached && (first || supervisor->options->verbosity > 1))
        say_note(supervisor, "process %d: paused for %llu us", space->owner,
                 (unsigned long long)(clock_nanoseconds() - start) / 1000);
    space->update_due = outcome == STALE;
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

static void take_everything_out(struct supervisor *supervisor, struct space *space)
{
    struct thread *parked = space_parked(space);
    struct injection injection = {.supervisor = supervisor, .thread = parked};
    mappings_confirm(supervisor, space);
    stragglers_note_writing(space);
    patches_remove(supervisor, space);
    semaphores_restore(space);
    space->loaded = false;
    VECTOR_EACH (thread, &space->threads)
        if ((*thread)->stopped)
            thread_settle(supervisor, *thread);
    /* A thread that is stuck in the kernel might come back into a stub, and a filter might have
       been installed since. Then the memory stays, unused. */
    if (!parked || !is_all_parked(space) || !seccomp_allows(parked, NULL))
        return;
    VECTOR_EACH (mapping, &space->mappings)
        VECTOR_EACH (region, &mapping->regions)
            VECTOR_PUSH(&space->stub_memory.unused, *region);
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
    commons_wake(&supervisor->commons->host->ring.writers_asleep);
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
