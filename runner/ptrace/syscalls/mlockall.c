/* mlockall(MCL_CURRENT) in a traced process. It would fill the commons, which is sparse, or fail
   because that is larger than RLIMIT_MEMLOCK. So the program's own mappings are locked one by one
   instead. */
#include "runner/ptrace/syscalls/mlockall.h"

#include "machine/ptrace/linux.h"
#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/space/layout.h"
#include "runner/ptrace/space/seccomp.h"
#include "runner/ptrace/space/spaces.h"
#include "runner/ptrace/threads/tracee.h"

#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static bool has_region(const struct region *regions, size_t count, uint64_t address)
{
    for (size_t index = 0; index < count; index++)
        if (address - regions[index].start < regions[index].size)
            return true;
    return false;
}

static bool is_of_program(const struct supervisor *supervisor, const struct space *space,
                          const struct loaded_region *region)
{
    if (layout_is_in_commons(supervisor, space, region->start) ||
        strcmp(region->path, MACHINE_GATE_NAME) == 0)
        return false;
    VECTOR_EACH (mapping, &space->mappings)
        if (has_region(mapping->regions.items, mapping->regions.count, region->start) &&
            has_region(mapping->regions.items, mapping->regions.count, region->end - 1))
            return false;
    return true;
}

static uint64_t size_of_program(const struct supervisor *supervisor, const struct thread *thread)
{
    struct loaded_map map = {0};
    uint64_t size = 0;
    loaded_map_read(thread->tid, &map, NULL);
    VECTOR_EACH (region, &map.regions)
        if (is_of_program(supervisor, thread->process->space, region))
            size += region->end - region->start;
    loaded_map_release(&map);
    return size;
}

/* A call that would fail anyway is left to do so. */
bool mlockall_needs_imitating(const struct supervisor *supervisor, const struct thread *thread,
                              uint64_t flags)
{
    struct task_status status;
    if (((int)flags & ~(MCL_FUTURE | MCL_ONFAULT)) != MCL_CURRENT ||
        !task_read_status(thread->tid, &status, NULL))
        return false;
    return (status.capabilities >> CAP_IPC_LOCK & 1 &&
            task_shares_namespace(thread->tid, "user")) ||
           size_of_program(supervisor, thread) <= task_limit(thread->tid, "Max locked memory");
}

/* As in mlockall, it does not matter that some pages cannot be filled. */
static long lock_regions(struct injection *injection, const struct space *space, bool on_fault)
{
    struct loaded_map map = {0};
    long result = loaded_map_read(injection->thread->tid, &map, NULL) ? 0 : -ENOMEM;
    VECTOR_EACH (region, &map.regions)
        if (!result && is_of_program(injection->supervisor, space, region) &&
            INJECT(injection, SYS_mlock2, region->start, region->end - region->start,
                   on_fault ? MLOCK_ONFAULT : 0) == -EPERM)
            result = -EPERM;
    loaded_map_release(&map);
    return result;
}

void mlockall_imitate(struct supervisor *supervisor, struct thread *thread, uint64_t flags)
{
    struct injection injection = {.supervisor = supervisor, .thread = thread};
    struct space *space = thread->process->space;
    struct failure failure;
    if (!seccomp_allows_locking(thread, &failure)) {
        space_give_up_commons(supervisor, space, failure.message);
        return;
    }
    /* The future comes first, so that what other threads map meanwhile is not missed. */
    long result = flags & MCL_FUTURE ? INJECT(&injection, SYS_mlockall, flags & ~MCL_CURRENT)
                                     : INJECT(&injection, SYS_munlockall, 0);
    if (result == 0)
        result = lock_regions(&injection, space, flags & MCL_ONFAULT);
    machine_set_call_result(thread_change(thread), result);
    inject_end(&injection);
}
