/* Clearing up after a ptap that was killed, by its journal: first its jumps, and then, once no
   thread is in it or can return to it, its memory. */
#include "runner/ptrace/attach/leftovers.h"

#include "runner/patch/code/unit.h"
#include "runner/patch/plan/jumps.h"
#include "runner/ptrace/attach/pause.h"
#include "runner/ptrace/attach/sharers.h"
#include "runner/ptrace/events/wait.h"
#include "runner/ptrace/patching/canvas.h"
#include "runner/ptrace/patching/journal.h"
#include "runner/ptrace/patching/regions.h"
#include "runner/ptrace/patching/ways_in.h"
#include "runner/ptrace/signals/net.h"
#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/space/seccomp.h"
#include "runner/ptrace/syscalls/sleepers.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"
#include "support/clock.h"
#include "support/proc/pages.h"

enum {
    TRIES = 9, /* with twice the wait before each */
};

struct leftovers {
    struct supervisor *supervisor;
    struct space *space;
    struct journal journal;
    bool is_restored;
    bool is_whole; /* no jump is left that could not be taken out */
};

/* Whether there is a jump or a hop at `address` where the file has no instruction that runs. */
static bool is_pad(const struct leftovers *leftovers, uint64_t address, uint64_t *target)
{
    const struct mapping *mapping = mapping_at(leftovers->space, address);
    uint8_t bytes[JUMP_SIZE];
    struct unit unit;
    if (WINDOWS_ARE_SINGLE || !mapping || !journal_ranges_have(&leftovers->journal.code, address) ||
        !space_read(leftovers->space, address, bytes, sizeof bytes) ||
        !jump_read(bytes, address, target))
        return false;
    unit_decode(mapping->object->binary, address - mapping->bias, &unit);
    size_t index = unit_find(&unit, address - mapping->bias);
    bool is_live = index != UNIT_NOWHERE && unit.known &&
                   !(unit.instructions.items[index].flags & INSTRUCTION_FILLER);
    unit_release(&unit);
    return !is_live;
}

static void restore(struct leftovers *leftovers, const addresses *frames)
{
    const struct space *space = leftovers->space;
    struct canvas canvas = {.space = space};
    uint64_t target;
    VECTOR_EACH (pc, frames)
        if (is_pad(leftovers, *pc, &target))
            return;
    VECTOR_EACH (thread, &space->threads) {
        const struct machine *machine = is_stopped(*thread) ? thread_machine(*thread) : NULL;
        /* The thread may be at a stone, which leads to a pad. */
        for (int step = 0; step < WINDOW_MOST_HOPS && machine && machine_call_number(machine) < 0 &&
                           is_pad(leftovers, machine_pc(machine), &target);
             step++) {
            machine_move(thread_change(*thread), target, machine_sp(machine));
            thread_settle(leftovers->supervisor, *thread);
        }
    }
    leftovers->is_whole = journal_take_out(&leftovers->journal, &canvas);
    leftovers->is_restored = canvas_finish(&canvas);
}

/* A relay lies just after an object's code. */
static bool is_in_use_at(const struct leftovers *leftovers, uint64_t pc)
{
    const struct loaded_region *region = space_region_at(leftovers->space, pc);
    return journal_ranges_have(&leftovers->journal.memory, pc) ||
           (region && region->inode && region->end - pc < page_size() &&
            !mapping_at(leftovers->space, pc) &&
            mapping_at(leftovers->space, region->end - page_size()));
}

static bool is_in_use(const struct leftovers *leftovers, const addresses *frames)
{
    VECTOR_EACH (pc, frames)
        if (is_in_use_at(leftovers, *pc))
            return true;
    VECTOR_EACH (member, &leftovers->space->threads) {
        struct thread *thread = *member;
        if (is_alive(thread) &&
            (thread->run != THREAD_PARKED ||
             is_in_use_at(leftovers, machine_pc(thread_machine(thread))) ||
             journal_ranges_have(&leftovers->journal.memory, machine_sp(thread_machine(thread)))))
            return true;
    }
    return false;
}

static void unmap(const struct leftovers *leftovers)
{
    struct space *space = leftovers->space;
    struct injection injection = {.supervisor = leftovers->supervisor,
                                  .thread = space_parked(space)};
    if (!injection.thread || !seccomp_allows(injection.thread, NULL))
        return;
    VECTOR_EACH (thread, &space->threads)
        if ((*thread)->run == THREAD_PARKED &&
            journal_ranges_have(&leftovers->journal.memory,
                                machine_context(thread_machine(*thread)))) {
            machine_set_context(thread_change(*thread), 0);
            thread_settle(leftovers->supervisor, *thread);
        }
    VECTOR_EACH (range, &leftovers->journal.memory) {
        for (size_t index = 0;
             commons_may_have_been_at(range->start) && index < space->threads.count; index++)
            net_remove_old(space->threads.items[index], *range);
        regions_unmap(&injection, space, range->start, range->end);
    }
    inject_end(&injection);
}

/* For a paused space. Returns whether no more can be done. */
static bool advance(struct leftovers *leftovers)
{
    struct space *space = leftovers->space;
    addresses frames = {0};
    mappings_confirm(leftovers->supervisor, space);
    VECTOR_EACH (thread, &space->threads)
        ways_in_find_frames(leftovers->supervisor, *thread, &frames);
    if (!leftovers->is_restored)
        restore(leftovers, &frames);
    bool is_unused = leftovers->is_restored && !is_in_use(leftovers, &frames);
    if (is_unused && leftovers->is_whole)
        unmap(leftovers);
    VECTOR_RELEASE(&frames);
    return is_unused;
}

static bool clear(struct leftovers *leftovers, struct failure *failure)
{
    struct supervisor *supervisor = leftovers->supervisor;
    struct space *space = leftovers->space;
    for (int tried = 0; tried < TRIES && space_task(space) && !is_releasing(space); tried++) {
        sleepers_note(space);
        supervisor->pauses++;
        if (!sharers_pause(supervisor, space, true, failure))
            return false;
        bool is_done = advance(leftovers);
        space_resume(supervisor, space);
        if (is_done)
            break;
        for (uint64_t deadline = clock_nanoseconds() + MILLISECONDS(1 << tried);
             clock_nanoseconds() < deadline;)
            events_wait(supervisor, deadline);
    }
    return leftovers->is_restored ||
           fail(failure, "it has the jumps of a ptap that was killed, and they cannot be taken out "
                         "just now; try again");
}

bool leftovers_clear(struct supervisor *supervisor, struct space *space, struct failure *failure)
{
    struct leftovers leftovers = {.supervisor = supervisor, .space = space};
    journal_read(space, &leftovers.journal);
    bool is_done = !leftovers.journal.memory.count || clear(&leftovers, failure);
    journal_release(&leftovers.journal);
    return is_done;
}
