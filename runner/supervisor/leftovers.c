/* Clearing up after a ptap that was killed, by its journal: first its jumps, and then, once no
   thread is in it or can return to it, its memory. */
#include "runner/supervisor/journal.h"
#include "runner/supervisor/parts.h"
#include "support/clock.h"

#include <string.h>
#include <sys/syscall.h>

enum {
    TRIES = 9, /* with twice the wait before each */
};

struct ranges {
    struct ptap_range *items;
    size_t count, capacity;
};

struct leftovers {
    struct supervisor *supervisor;
    struct space *space;
    struct ranges code, memory;
    bool is_restored;
    bool is_whole; /* no jump is left that could not be taken out */
};

static void read_entries(struct leftovers *leftovers, uint64_t start, uint64_t end)
{
    struct canvas canvas = {.space = leftovers->space};
    struct journal_entry entry;
    for (const uint8_t *bytes;
         end - start >= sizeof entry && (bytes = canvas_view(&canvas, start, sizeof entry));
         start += entry.size) {
        memcpy(&entry, bytes, sizeof entry);
        if (entry.size < sizeof entry || entry.size > end - start)
            break;
        VECTOR_PUSH(entry.kind == JOURNAL_CODE ? &leftovers->code : &leftovers->memory,
                    entry.range);
    }
    canvas_finish(&canvas);
}

/* The kernel joins regions that touch, so a heading may be on any page. */
static void read_journals(struct leftovers *leftovers, const struct loaded_region *region)
{
    struct journal_heading heading;
    for (uint64_t page = region->start;
         page < region->end && space_read(leftovers->space, page, &heading, sizeof heading);
         page += PTAP_PAGE_SIZE) {
        if (heading.magic != JOURNAL_MAGIC || heading.address != page ||
            heading.region.end < page + PTAP_PAGE_SIZE || heading.region.end > region->end)
            continue;
        VECTOR_PUSH(&leftovers->memory, heading.region);
        if (load_is_commons(space_region_at(leftovers->space, heading.commons.start)))
            VECTOR_PUSH(&leftovers->memory, heading.commons);
        read_entries(leftovers, page + sizeof heading, heading.region.end);
        page = heading.region.end - PTAP_PAGE_SIZE;
    }
}

static int compare_starts(const void *left, const void *right)
{
    const struct ptap_range *first = left, *second = right;
    return (first->start > second->start) - (first->start < second->start);
}

/* Plans that overlap must be taken out in one write. */
static void merge(struct ranges *ranges)
{
    size_t kept = 0;
    VECTOR_SORT(ranges, compare_starts);
    VECTOR_EACH (range, ranges) {
        struct ptap_range *last = kept ? &ranges->items[kept - 1] : NULL;
        if (last && range->start < last->end)
            last->end = range->end > last->end ? range->end : last->end;
        else if (range->start < range->end)
            ranges->items[kept++] = *range;
    }
    ranges->count = kept;
}

static bool is_among(const struct ranges *ranges, uint64_t address)
{
    size_t count = COUNT_UP_TO(ranges, start, address);
    return count && address < ranges->items[count - 1].end;
}

/* Whether there is a jump or a hop at `address` where the file has no instruction that runs. */
static bool is_pad(const struct leftovers *leftovers, uint64_t address, uint64_t *target)
{
    const struct mapping *mapping = mapping_at(leftovers->space, address);
    uint8_t bytes[JUMP_SIZE];
    struct unit unit;
    if (!mapping || !is_among(&leftovers->code, address) ||
        !space_read(leftovers->space, address, bytes, sizeof bytes) ||
        !stub_read_jump(bytes, address, target))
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
        const struct machine *machine = (*thread)->stopped ? thread_machine(*thread) : NULL;
        /* It may be at a stone, which leads to a pad. */
        for (int step = 0; step < 2 && machine && machine_call_number(machine) < 0 &&
                           is_pad(leftovers, machine_pc(machine), &target);
             step++) {
            machine_move(thread_change(*thread), target, machine_sp(machine));
            thread_settle(leftovers->supervisor, *thread);
        }
    }
    leftovers->is_whole = true;
    VECTOR_EACH (range, &leftovers->code) {
        const struct mapping *mapping = mapping_at(space, range->start);
        const struct loaded_region *region = space_region_at(space, range->start);
        if (mapping)
            patches_restore(
                &canvas, mapping,
                (struct ptap_range){range->start - mapping->bias, range->end - mapping->bias});
        leftovers->is_whole &= mapping ? !loaded_is_from_memory(mapping->object->binary)
                                       : !region || !region->executable;
    }
    leftovers->is_restored = canvas_finish(&canvas);
}

/* A relay lies just after an object's code. */
static bool is_in_use_at(const struct leftovers *leftovers, uint64_t pc)
{
    const struct loaded_region *region = space_region_at(leftovers->space, pc);
    return is_among(&leftovers->memory, pc) ||
           (region && region->inode && region->end - pc < PTAP_PAGE_SIZE &&
            !mapping_at(leftovers->space, pc) &&
            mapping_at(leftovers->space, region->end - PTAP_PAGE_SIZE));
}

static bool is_in_use(const struct leftovers *leftovers, const addresses *frames)
{
    VECTOR_EACH (pc, frames)
        if (is_in_use_at(leftovers, *pc))
            return true;
    VECTOR_EACH (member, &leftovers->space->threads) {
        struct thread *thread = *member;
        if (!thread->gone && thread->exit_stage == EXIT_NOT_YET &&
            (!thread->parked || is_in_use_at(leftovers, machine_pc(thread_machine(thread))) ||
             is_among(&leftovers->memory, machine_sp(thread_machine(thread)))))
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
        if ((*thread)->parked &&
            is_among(&leftovers->memory, machine_context(thread_machine(*thread)))) {
            machine_set_context(thread_change(*thread), 0);
            thread_settle(leftovers->supervisor, *thread);
        }
    VECTOR_EACH (range, &leftovers->memory)
        INJECT(&injection, SYS_munmap, range->start, range->end - range->start);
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
    for (int tried = 0; tried < TRIES && space_task(space) && !space->release_due; tried++) {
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
    bool has_commons = false;
    VECTOR_EACH (region, &space->map.regions)
        has_commons |= load_is_commons(region);
    VECTOR_EACH (region, &space->map.regions)
        if (has_commons && region->executable && !region->writable && !*region->path)
            read_journals(&leftovers, region);
    merge(&leftovers.code);
    merge(&leftovers.memory);
    bool is_done = !leftovers.memory.count || clear(&leftovers, failure);
    VECTOR_RELEASE(&leftovers.code);
    VECTOR_RELEASE(&leftovers.memory);
    return is_done;
}
