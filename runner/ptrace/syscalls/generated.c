/* Memory that cannot be written is searched for a call instruction whenever some has become
   executable. What has one, or stays writable and so could get one at any time, is *suspect*. Where
   the net can be put over all of that, it is known whether a call is ever made there. */
#include "runner/ptrace/syscalls/generated.h"

#include "runner/ptrace/signals/net.h"
#include "runner/ptrace/space/layout.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/threads/tracee.h"

#include <string.h>

enum {
    /* Beyond these, code is taken for suspect without a look. */
    MOST_SEARCHES = 64,
    LARGEST_SEARCH = 64 << 20,
    PIECE = 64 << 10,
    OVERLAP = 16, /* of two pieces, for an instruction that lies across their border */
};

/* HotSpot, V8 and LuaJIT: their compilers have no such instruction, and call the C library. */
static bool has_compiler_without_calls(const struct space *space)
{
    static const char *const marks[] = {"gHotSpotVMStructs", "v8dbg_SmiTag", "luaJIT_setmode"};
    struct binary_symbol symbol;
    VECTOR_EACH (mapping, &space->mappings)
        for (size_t index = 0; index < COUNT_OF(marks); index++)
            if (binary_own_symbol(mapping->object->binary, marks[index], &symbol))
                return true;
    return false;
}

static bool has_page(const struct region *region, uint64_t page)
{
    return page - region->start < region->size;
}

/* The kernel joins neighbouring regions, so this goes by pages. */
static bool is_accounted_for(const struct supervisor *supervisor, const struct space *space,
                             uint64_t page)
{
    bool is_known = layout_is_in_commons(supervisor, space, page);
    VECTOR_EACH (mapping, &space->mappings) {
        is_known |= layout_overlaps(mapping, page, page + PTAP_PAGE_SIZE);
        VECTOR_EACH (own, &mapping->regions)
            is_known |= has_page(own, page);
    }
    VECTOR_EACH (own, &space->stub_memory.unused)
        is_known |= has_page(own, page);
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
        if (layout_has_own(mapping, region))
            return (struct ptap_range){0};
    while (part.start < part.end && is_accounted_for(supervisor, space, part.start))
        part.start += PTAP_PAGE_SIZE;
    while (part.start < part.end && is_accounted_for(supervisor, space, part.end - PTAP_PAGE_SIZE))
        part.end -= PTAP_PAGE_SIZE;
    return part;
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

void generated_search(struct supervisor *supervisor, struct space *space)
{
    struct space_calls *calls = &space->calls;
    struct ptap_range suspect = {0};
    bool has_any = false;
    if (calls->generated != GENERATED_UNSEARCHED)
        return;
    calls->net = suspect;
    VECTOR_EACH (region, &space->map.regions) {
        struct ptap_range part = generated_part(supervisor, space, region);
        if (part.start == part.end)
            continue;
        if (!has_any && has_compiler_without_calls(space)) {
            calls->generated = GENERATED_NEVER_CALLS;
            return;
        }
        has_any = true;
        if (region->writable || region->shared || part.end - part.start > LARGEST_SEARCH ||
            calls->searches >= MOST_SEARCHES || may_call_in(space, part.start, part.end))
            suspect = (struct ptap_range){suspect.end ? suspect.start : part.start, part.end};
    }
    calls->generated_address = suspect.start;
    if (!suspect.end) {
        calls->generated = GENERATED_HAS_NO_CALLS;
    } else if (has_known_calls(supervisor, space, suspect) ||
               !net_can_cover(supervisor, space, suspect)) {
        calls->generated = GENERATED_MAY_CALL;
    } else {
        calls->generated = GENERATED_HAS_NET;
        calls->net = suspect;
    }
}

void generated_on_exit(const struct event *event)
{
    struct space *space = event->thread->process->space;
    const struct machine *machine = thread_machine(event->thread);
    if (!space->calls.selection.of_any || space->calls.generated > GENERATED_HAS_NET ||
        machine_call_result(machine) < 0 ||
        !ptap_call_makes_code(machine_call_number(machine), machine_call_argument(machine, 2),
                              machine_call_argument(machine, 3)))
        return;
    space->calls.generated = GENERATED_UNSEARCHED;
    space->calls.searches++;
    space->map_changed = space->update_due = true;
    space_ask_pause(space);
}
