/* The net is put over all such code if it can be. Otherwise only what is *suspect* matters: what
   has the bytes of a call instruction, or could get them at any time, being writable or a file's.
 */
#include "runner/ptrace/syscalls/generated.h"

#include "binary/unwind/language_table.h"
#include "runner/ptrace/signals/net.h"
#include "runner/ptrace/space/layout.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/threads/tracee.h"
#include "support/proc/pages.h"

#include <string.h>

enum {
    /* Beyond these, code is taken for suspect without a look. */
    MOST_SEARCHES = 64,
    LARGEST_SEARCH = 64 << 20,
    PIECE = 64 << 10,
    OVERLAP = 16, /* of two pieces, for an instruction that lies across their border */
};

bool generated_never_calls(const struct space *space)
{
    struct binary_symbol symbol;
    VECTOR_EACH (mapping, &space->mappings)
        if (language_has_compiler(mapping->object->binary) ||
            binary_own_symbol(mapping->object->binary, "luaJIT_setmode", &symbol))
            return true;
    return false;
}

/* The kernel joins neighbouring regions, so this goes by pages. */
static bool is_accounted_for(const struct supervisor *supervisor, const struct space *space,
                             uint64_t page)
{
    bool is_known = layout_is_ptaps(supervisor, space, page, page + page_size());
    VECTOR_EACH (mapping, &space->mappings)
        is_known |= layout_overlaps(mapping, page, page + page_size());
    return is_known;
}

static bool may_call_in(const struct space *space, uint64_t start, uint64_t end)
{
    static uint8_t piece[PIECE + OVERLAP];
    for (uint64_t at = start; at < end; at += PIECE)
        if (call_places_may_be_in(
                piece, space_read_some(space, at, piece,
                                       end - at < sizeof piece ? end - at : sizeof piece)))
            return true;
    return false;
}

/* The region without the pages at its two ends that are a file's code or ptap's own. */
static struct ptap_range generated_part(const struct supervisor *supervisor,
                                        const struct space *space,
                                        const struct loaded_region *region)
{
    struct ptap_range part = {region->start, region->end};
    if (!region->executable || region_is_commons(region) ||
        strcmp(region->path, "[vsyscall]") == 0 || strcmp(region->path, "[uprobes]") == 0)
        return (struct ptap_range){0};
    VECTOR_EACH (mapping, &space->mappings)
        if (layout_has_own(mapping, region) && layout_overlaps(mapping, region->start, region->end))
            return (struct ptap_range){0};
    while (part.start < part.end && is_accounted_for(supervisor, space, part.start))
        part.start += page_size();
    while (part.start < part.end && is_accounted_for(supervisor, space, part.end - page_size()))
        part.end -= page_size();
    return part;
}

bool generated_is_present(const struct supervisor *supervisor, const struct space *space,
                          pid_t task)
{
    struct loaded_map map = {0};
    struct failure failure;
    bool is_present = !loaded_map_read(task, &map, &failure);
    VECTOR_EACH (region, &map.regions) {
        struct ptap_range part = generated_part(supervisor, space, region);
        is_present |= part.start < part.end;
    }
    loaded_map_release(&map);
    return is_present;
}

/* Calls that have hooks, and ptap's own, must not be caught. */
static bool has_known_calls(const struct supervisor *supervisor, const struct space *space,
                            struct ptap_range range)
{
    bool has_any =
        supervisor->commons->base >= range.start && supervisor->commons->base < range.end;
    VECTOR_EACH (mapping, &space->mappings)
        has_any |= layout_overlaps(mapping, range.start, range.end) &&
                   (mapping->object->call_places.count || mapping->object->is_vdso);
    return has_any;
}

static bool is_suspect(const struct space *space, const struct loaded_region *region,
                       struct ptap_range part)
{
    return region->writable || region->inode || part.end - part.start > LARGEST_SEARCH ||
           space->calls.searches >= MOST_SEARCHES || may_call_in(space, part.start, part.end);
}

/* From the first byte of generated code to the last, or of what is suspect of it; or zeros. */
static struct ptap_range find_extent(const struct supervisor *supervisor, const struct space *space,
                                     bool wants_suspect)
{
    struct ptap_range extent = {0};
    VECTOR_EACH (region, &space->map.regions) {
        struct ptap_range part = generated_part(supervisor, space, region);
        if (part.start < part.end && (!wants_suspect || is_suspect(space, region, part)))
            extent = (struct ptap_range){extent.end ? extent.start : part.start, part.end};
    }
    return extent;
}

static bool spread_net(struct supervisor *supervisor, struct space *space, struct ptap_range range)
{
    if (has_known_calls(supervisor, space, range) || !net_can_cover(supervisor, space, range))
        return false;
    space->calls.net = range;
    return true;
}

static enum generated_code judge(struct supervisor *supervisor, struct space *space)
{
    struct ptap_range extent = find_extent(supervisor, space, false);
    if (!extent.end)
        return GENERATED_HAS_NO_CALLS;
    if (generated_never_calls(space))
        return GENERATED_NEVER_CALLS;
    if (spread_net(supervisor, space, extent))
        return GENERATED_HAS_NET;
    extent = find_extent(supervisor, space, true);
    space->calls.generated_address = extent.start;
    return !extent.end                             ? GENERATED_HAS_NO_CALLS
           : spread_net(supervisor, space, extent) ? GENERATED_HAS_NET
                                                   : GENERATED_MAY_CALL;
}

void generated_search(struct supervisor *supervisor, struct space *space)
{
    if (space->calls.generated != GENERATED_UNSEARCHED)
        return;
    space->calls.net = (struct ptap_range){0};
    space->calls.generated = judge(supervisor, space);
}

void generated_on_exit(const struct event *event)
{
    struct space *space = event->thread->process->space;
    if (!space->calls.selection.of_any || space->calls.generated > GENERATED_HAS_NET)
        return;
    const struct machine *machine = thread_machine(event->thread);
    long number = machine_call_number(machine);
    if (machine_call_result(machine) < 0 ||
        !(ptap_call_makes_code(number, machine_call_argument(machine, 2),
                               machine_call_argument(machine, 3)) ||
          ptap_call_upsets_net(number, machine_call_argument(machine, 0),
                               machine_call_argument(machine, 1), space->calls.net)))
        return;
    space->calls.generated = GENERATED_UNSEARCHED;
    space->calls.searches++;
    space->map_changed = space->update_due = true;
    space_ask_pause(space);
}
