/* The pages that have no patches are discarded on the program's behalf. The others stay, and get
   the file's bytes wherever the program has changed them. So no thread has to be stopped, and none
   misses a hit. */
#include "runner/ptrace/syscalls/discards.h"

#include "runner/ptrace/patching/whereabouts.h"
#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/threads/tracee.h"
#include "support/order.h"
#include "support/proc/pages.h"

#include <string.h>
#include <sys/syscall.h>

/* The pages that a plan changes; and with NULL, the one that has the mapping's relays. */
static struct ptap_range pages_of(const struct mapping *mapping, const struct plan *plan)
{
    uint64_t start = mapping->bias + (plan ? plan->start : mapping->object->code_end);
    uint64_t end = plan ? mapping->bias + plan->end : start + mapping->spare_code.count;
    return start < end ? (struct ptap_range){start & ~IN_PAGE, (end + IN_PAGE) & ~IN_PAGE}
                       : (struct ptap_range){0};
}

static void extend(struct ptap_range *range, struct ptap_range more)
{
    if (!more.end)
        return;
    range->start = range->end && range->start < more.start ? range->start : more.start;
    range->end = range->end > more.end ? range->end : more.end;
}

/* Mappings are in the order of their addresses, so the last range can stand for all the rest. */
void discards_note_patches(const struct supervisor *supervisor, const struct space *space)
{
    struct ptap_range patched[PTAP_PATCHED_RANGES] = {{0}};
    size_t next = 0;
    VECTOR_EACH (mapping, &space->mappings) {
        VECTOR_EACH (number, &mapping->active)
            if (*number)
                extend(&patched[next], pages_of(mapping, plan_of(mapping, *number)));
        extend(&patched[next], pages_of(mapping, NULL));
        next += patched[next].end && next + 1 < PTAP_PATCHED_RANGES;
    }
    VECTOR_EACH (thread, &space->threads)
        memcpy(shared_process(supervisor, (*thread)->process)->patched, patched, sizeof patched);
}

bool discards_are_announced(const struct supervisor *supervisor, struct thread *thread)
{
    const struct machine *machine = thread_machine(thread);
    return machine_is_native(machine) &&
           ptap_discard_is_announced(
               shared_process(supervisor, thread->process), machine_call_number(machine),
               machine_call_argument(machine, 0), machine_call_argument(machine, 1),
               machine_call_argument(machine, 2));
}

struct kept {
    uint64_t page;
    const struct mapping *mapping;
};

typedef VECTOR(struct kept) kept_list;

static void keep(kept_list *kept, const struct mapping *mapping, const struct plan *plan,
                 struct ptap_range wanted)
{
    struct ptap_range pages = pages_of(mapping, plan);
    for (uint64_t page = pages.start; page < pages.end; page += page_size())
        if (page >= wanted.start && page < wanted.end)
            VECTOR_PUSH(kept, {page, mapping});
}

static void undo_own_changes(const struct space *space, const struct kept *kept)
{
    uint8_t found[PTAP_LARGEST_PAGE_SIZE];
    const struct mapping *mapping = kept->mapping;
    struct ptap_range part = mapping_part(mapping, kept->page, kept->page + page_size());
    uint64_t start = mapping->bias + part.start;
    size_t size = part.end - part.start, available = 0;
    const uint8_t *original = binary_bytes(mapping->object->binary, part.start, &available);
    size = size < available ? size : available;
    if (!original || !space_read(space, start, found, size))
        return;
    patches_undraw(mapping, start, found, size);
    for (size_t at = 0, end; at < size; at = end + 1) {
        for (end = at; end < size && found[end] != original[end];)
            end++;
        if (end > at)
            space_write(space, start + at, original + at, end - at);
    }
}

void discards_imitate(struct supervisor *supervisor, struct thread *thread)
{
    const struct machine *machine = thread_machine(thread);
    const struct space *space = thread->process->space;
    struct injection injection = {.supervisor = supervisor, .thread = thread};
    uint64_t next = machine_call_argument(machine, 0), advice = machine_call_argument(machine, 2);
    uint64_t end = next + machine_call_argument(machine, 1);
    kept_list kept = {0};
    /* A call that is bound to fail is made as it is. */
    struct ptap_range wanted = {next, next & IN_PAGE ? next : end};
    VECTOR_EACH (mapping, &space->mappings) {
        VECTOR_EACH (number, &mapping->active)
            if (*number)
                keep(&kept, mapping, plan_of(mapping, *number), wanted);
        keep(&kept, mapping, NULL, wanted);
    }
    VECTOR_SORT_BY_ADDRESS(&kept);
    long result = 0;
    VECTOR_EACH (one, &kept) {
        if (one->page < next)
            continue;
        long part =
            one->page > next ? INJECT(&injection, SYS_madvise, next, one->page - next, advice) : 0;
        result = result ?: part;
        undo_own_changes(space, one);
        next = one->page + page_size();
    }
    long rest =
        next < end || !kept.count ? INJECT(&injection, SYS_madvise, next, end - next, advice) : 0;
    machine_set_call_result(thread_change(thread), result ?: rest);
    inject_end(&injection);
    VECTOR_RELEASE(&kept);
}
