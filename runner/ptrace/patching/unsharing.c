/* The copy is filled elsewhere, and takes the pages' place in one call, so ptap may die at any
   moment. */
#include "runner/ptrace/patching/unsharing.h"

#include "runner/ptrace/space/layout.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/space/seccomp.h"

#include <sys/mman.h>
#include <sys/syscall.h>

bool unsharing_do(struct injection *injection, uint64_t start, uint64_t end)
{
    if (!injection->thread || !seccomp_allows_locking(injection->thread, NULL))
        return false;
    const struct space *space = injection->thread->process->space;
    start &= ~IN_PAGE;
    uint64_t size = ((end + IN_PAGE) & ~IN_PAGE) - start;
    long copy = INJECT(injection, SYS_mmap, 0, size, PROT_READ | PROT_EXEC,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy < 0)
        return false;
    uint8_t *bytes = memory_allocate(size);
    bool is_done =
        space_read(space, start, bytes, size) && space_write(space, copy, bytes, size) &&
        INJECT(injection, SYS_mremap, copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) >= 0;
    if (!is_done)
        INJECT(injection, SYS_munmap, copy, size);
    free(bytes);
    return is_done;
}

static void widen(struct ptap_range *span, const struct loaded_region *region,
                  const struct mapping *mapping, uint32_t number)
{
    const struct plan *plan = plan_of(mapping, number);
    struct ptap_range part = mapping_part(mapping, region->start, region->end);
    if (!plan || plan->start >= part.end || plan->end <= part.start)
        return;
    uint64_t start = mapping->bias + (plan->start > part.start ? plan->start : part.start);
    uint64_t end = mapping->bias + (plan->end < part.end ? plan->end : part.end);
    span->start = start < span->start ? start : span->start;
    span->end = end > span->end ? end : span->end;
}

static bool has_writable_view(const struct space *space, const struct loaded_region *region)
{
    VECTOR_EACH (other, &space->map.regions)
        if (other->shared && other->writable && other->inode == region->inode &&
            other->device == region->device)
            return true;
    return false;
}

bool unsharing_prepare(struct injection *injection, const struct space *space,
                       const struct changes *changes, struct failure *failure)
{
    VECTOR_EACH (region, &space->map.regions) {
        struct ptap_range span = {UINT64_MAX, 0};
        if (!region->shared || !region->executable || region_is_commons(region))
            continue;
        VECTOR_EACH (mapping, &space->mappings)
            VECTOR_EACH (number, &mapping->active)
                widen(&span, region, mapping, *number);
        VECTOR_EACH (change, changes)
            widen(&span, region, change->mapping, change->plan);
        if (span.end && has_writable_view(space, region))
            return fail(failure, "it has code in shared memory (%s), which it can also write",
                        region->path);
        if (span.end && !unsharing_do(injection, span.start, span.end))
            return fail(failure,
                        "it has code in shared memory (%s), and cannot be given its own copy",
                        region->path);
    }
    return true;
}
