/* Ways into a window that only the running process shows: where its signal handlers will return,
   where its goroutines were preempted, and computed jumps that have come upon a trap. Each becomes
   an entrance, and its unit is planned again, so that the thread needs no supervisor to go on. */
#include "runner/ptrace/patching/ways_in.h"

#include "runner/patch/mapping/explain.h"
#include "runner/patch/object/units.h"
#include "runner/ptrace/patching/goroutines.h"
#include "runner/ptrace/patching/planning.h"
#include "runner/ptrace/patching/whereabouts.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/threads/audience.h"
#include "runner/ptrace/threads/dispositions.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_STACKS = 4, /* of one thread: a handler may run on another than it interrupted */
    LONGEST_STACK = 8 << 20,
    LONGEST_IN_HEAP = 128 << 10, /* where nothing shows the stack's end */
};

static bool is_all_stack(const struct space *space, const struct loaded_region *region)
{
    return strcmp(region->path, "[stack]") == 0 ||
           (region > space->map.regions.items && region[-1].end == region->start &&
            !region[-1].readable);
}

/* Returns the stack pointer of a frame that leads to another stack, or 0. */
static uint64_t search_stack(const struct space *space, uint64_t sp, addresses *found)
{
    const struct loaded_region *region = space_region_at(space, sp);
    uint64_t start = sp & -sizeof start, next = 0;
    if (!region)
        return 0;
    size_t size = is_all_stack(space, region) ? LONGEST_STACK : LONGEST_IN_HEAP;
    size = region->end - start < size ? region->end - start : size;
    uint64_t *words = memory_resize(NULL, size, 1);
    size_t count = space_read(space, start, words, size) ? size / sizeof *words : 0;
    struct signal_frame frame;
    for (size_t at = 0; (at = signal_frame_find(words, count, at, &frame));) {
        const struct mapping *mapping = mapping_at(space, frame.pc);
        VECTOR_PUSH(found, frame.pc);
        if (mapping && mapping->object->goroutine_lists.count)
            goroutines_search_stack(space, mapping, frame.sp, found);
        if (!next && frame.sp - start >= size)
            next = frame.sp;
    }
    free(words);
    return next;
}

void ways_in_find_frames(const struct supervisor *supervisor, struct thread *thread,
                         addresses *found)
{
    size_t before = found->count;
    if (!is_stopped(thread) || thread->program.has_no_signal_frames)
        return;
    uint64_t sp = program_sp(supervisor, thread);
    for (int stack = 0; sp && stack < MOST_STACKS; stack++)
        sp = search_stack(thread->process->space, sp, found);
    thread->program.has_no_signal_frames = found->count == before;
}

static void find_preempted(const struct supervisor *supervisor, const struct space *space,
                           const struct changes *changes, addresses *found)
{
    VECTOR_EACH (mapping, &space->mappings) {
        bool has_changes = false;
        for (size_t index = 0; mapping->object->goroutine_lists.count && index < changes->count;
             index++)
            has_changes |= changes->items[index].mapping == mapping;
        if (!has_changes)
            continue;
        goroutines_search(space, mapping, found);
        VECTOR_EACH (thread, &space->threads)
            if (is_stopped(*thread))
                goroutines_search_stack(space, mapping, program_sp(supervisor, *thread), found);
    }
}

static uint32_t plan_to_be(const struct mapping *mapping, uint32_t unit,
                           const struct changes *changes)
{
    VECTOR_EACH (change, changes)
        if (change->mapping == mapping && change->unit == unit)
            return change->plan;
    return active_plan(mapping, unit);
}

/* Makes the address an entrance if it lies within a window. False if that changes nothing. */
static bool learn(struct supervisor *supervisor, const struct space *space, uint64_t address,
                  uint64_t time, const struct changes *changes)
{
    const struct mapping *mapping = mapping_at(space, address);
    if (!mapping)
        return false;
    struct object *object = mapping->object;
    address -= mapping->bias;
    uint32_t unit = object_known_unit_at(object, address);
    const struct plan *plan =
        unit == PTAP_NONE
            ? NULL
            : plan_of(mapping, plan_to_be(mapping, object_leader(object, unit), changes));
    const struct window *window = plan ? plan_window_at(plan, address) : NULL;
    if (!window || window->start == address || !plan_label(plan, address) ||
        !crossings_add_seen(&object->crossings, address, time))
        return false;
    VECTOR_PUSH(&object->changed_units, unit);
    explain(logging_run(supervisor), space->owner, object, unit,
            "has an entrance at %#" PRIx64 ", where a thread goes on", address);
    return true;
}

/* A new plan may put another of the ways in within a window. */
void ways_in_learn(struct supervisor *supervisor, struct space *space, struct changes *changes)
{
    for (bool has_learnt = true; has_learnt;) {
        has_learnt = false;
        VECTOR_EACH (address, &space->ways_in)
            has_learnt |= learn(supervisor, space, *address, supervisor->pauses, changes);
        if (has_learnt)
            planning_find_changes(supervisor, space, changes);
    }
}

void ways_in_heed(struct supervisor *supervisor, struct space *space, struct changes *changes)
{
    ways_in_learn(supervisor, space, changes);
    if (changes->count) {
        VECTOR_EACH (thread, &space->threads)
            ways_in_find_frames(supervisor, *thread, &space->ways_in);
        find_preempted(supervisor, space, changes, &space->ways_in);
        ways_in_learn(supervisor, space, changes);
    }
}

void ways_in_add(struct space *space, uint64_t address)
{
    VECTOR_PUSH(&space->ways_in, address);
    space->update_due = true;
}

void ways_in_add_jump(struct supervisor *supervisor, struct space *space, uint64_t address)
{
    learn(supervisor, space, address, CROSSING_FOR_GOOD, &(struct changes){0});
    ways_in_add(space, address);
}

void ways_in_on_resume(const struct event *event)
{
    struct thread *thread = event->thread;
    int signal = thread->due_signal;
    struct space *space = thread->process->space;
    thread->program.has_no_signal_frames &= !signal;
    if (!space->loaded || thread->stop == STOP_VFORK || is_leaving(thread))
        return;
    const struct machine *machine = thread_machine(thread);
    uint64_t pc = machine_pc(machine);
    uint64_t label = patches_is_within_window(space, pc) ? patches_label(space, pc) : 0;
    if (!label)
        return;
    enum signal_effect effect = signal_effect(thread, signal);
    if (effect == SIGNAL_IS_IGNORED) {
        machine_move(thread_change(thread), label, machine_sp(machine));
    } else if (effect == SIGNAL_RUNS_HANDLER && space->life != SPACE_RELEASED) {
        /* The thread stops again before the handler's first instruction. */
        ways_in_add(space, pc);
        space_ask_pause(space);
    }
}
