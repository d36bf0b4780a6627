/* A JIT compiler makes these calls all the time, for code that is no file's. So once some calls
   have been watched in vain, each further one makes the hooks pass over all calls of its kind of up
   to twice its size. */
#include "runner/ptrace/syscalls/remaps.h"

#include "abi/user/calls.h"
#include "runner/ptrace/patching/copies.h"
#include "runner/ptrace/patching/redrawing.h"
#include "runner/ptrace/space/layout.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/threads/tracee.h"

#include <sys/mman.h>
#include <sys/syscall.h>

enum {
    MOST_VAIN_CALLS = 32,
};

bool remaps_are_announced(const struct supervisor *supervisor, struct thread *thread)
{
    const struct machine *machine = thread_machine(thread);
    return machine_is_native(machine) &&
           ptap_remap_is_announced(machine_call_number(machine), machine_call_argument(machine, 1),
                                   machine_call_argument(machine, 2),
                                   machine_call_argument(machine, 3),
                                   shared_process(supervisor, thread->process)->least_remap);
}

static uint64_t in_pages(uint64_t size)
{
    return (size + IN_PAGE) & ~IN_PAGE;
}

static bool has_code_in(const struct space *space, uint64_t start, uint64_t end)
{
    VECTOR_EACH (mapping, &space->mappings)
        if (layout_overlaps(mapping, start, end))
            return true;
    return false;
}

void remaps_on_entry(struct thread *thread)
{
    const struct machine *machine = thread_machine(thread);
    struct space *space = thread->process->space;
    uint64_t from = machine_call_argument(machine, 0), to = machine_call_argument(machine, 4);
    uint64_t size = in_pages(machine_call_argument(machine, 1));
    if (machine_call_number(machine) != SYS_mremap)
        return;
    if (space->spare.object && layout_overlaps(&space->spare, from, from + size))
        space->spare.object = NULL;
    redrawing_before_move(space, from, to, size);
    if (has_code_in(space, from, from + size))
        VECTOR_PUSH(&space->remaps, {from, from + size});
}

static bool brings_code(struct injection *injection, struct space *space,
                        const struct loaded_region *region, struct ptap_range range, bool is_new)
{
    uint64_t start = region->start > range.start ? region->start : range.start;
    uint64_t end = region->end < range.end ? region->end : range.end;
    VECTOR_EACH (mapping, &space->mappings)
        if (layout_overlaps(mapping, start, end))
            return is_new || mapping->active.count || !layout_has_own(mapping, region);
    if (injection->thread && layout_may_hold_copy(injection->supervisor, space, region) &&
        copies_notice(injection, region, start))
        return true;
    return region_may_be_object(region);
}

bool remaps_on_exit(struct supervisor *supervisor, struct thread *thread)
{
    const struct machine *machine = thread_machine(thread);
    struct process *process = thread->process;
    struct space *space = process->space;
    struct injection injection = {.supervisor = supervisor, .thread = thread};
    struct loaded_map map = {0};
    long number = machine_call_number(machine), result = machine_call_result(machine);
    bool is_new = number == SYS_mmap || number == SYS_mremap, matters = space->remaps.count;
    uint64_t start = is_new ? (uint64_t)result : machine_call_argument(machine, 0);
    uint64_t size = in_pages(machine_call_argument(machine, number == SYS_mremap ? 2 : 1));
    struct ptap_range range = {start, result < 0 ? start : start + size};
    bool awaits_filling = number != SYS_mremap && machine_call_argument(machine, 2) & PROT_WRITE &&
                          has_code_in(space, range.start, range.end);
    if (result >= 0)
        loaded_map_read(thread->tid, &map, NULL);
    VECTOR_EACH (region, &map.regions)
        if (region->start < range.end && region->end > range.start)
            matters |= brings_code(&injection, space, region, range, is_new);
    inject_end(&injection);
    loaded_map_release(&map);
    if (matters)
        mappings_note_remap(space, range.start, range.end);
    else if (++space->vain_remaps > MOST_VAIN_CALLS && result >= 0)
        SHARED_SET(shared_process(supervisor, process)->least_remap[ptap_remap_of(number)],
                   2 * size);
    return awaits_filling && is_stopped(thread);
}

void remaps_on_other_exit(struct thread *thread)
{
    struct space *space = thread->process->space;
    const struct machine *machine = thread_machine(thread);
    long number = machine_call_number(machine), size = machine_call_result(machine);
    uint64_t buffer = machine_call_argument(machine, 1);
    if (space->vacancy.end)
        mappings_note_remap(space, space->vacancy.start, space->vacancy.end);
    else if ((number == SYS_read || number == SYS_pread64) && size > 0 &&
             has_code_in(space, buffer, buffer + size))
        mappings_note_remap(space, buffer, buffer + size);
}
