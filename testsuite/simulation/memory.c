/* A space's memory. It has no objects, so the supervisor plans no patches. Instead the model takes
   it to be patched all over from when the commons is loaded until the release. Each writing makes
   real injected calls, and checks that the pause holds. */
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/attach/load.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/seccomp.h"
#include "testsuite/simulation/model.h"

#include <fcntl.h>
#include <sys/syscall.h>

static struct model_memory *by_descriptor[4 * MOST_TASKS];

static bool is_in_use(const struct model_memory *memory)
{
    TASK_EACH (task)
        if (task->memory == memory)
            return true;
    return false;
}

bool space_open_memory(struct space *space, pid_t tid)
{
    driver_interleave();
    const struct model_task *task = model_find(tid);
    bool was_closed = space->memory < 0 || !is_in_use(by_descriptor[space->memory]);
    if (!was_closed || !task || !task->memory)
        return was_closed;
    if (space->memory < 0)
        space->memory = open("/dev/zero", O_RDWR);
    model_require((size_t)space->memory < COUNT_OF(by_descriptor), tid, "no descriptor leaks");
    by_descriptor[space->memory] = task->memory;
    return true;
}

static struct model_memory *memory_of(const struct space *space)
{
    static struct model_memory none;
    return space->memory < 0 ? &none : by_descriptor[space->memory];
}

static bool will_stop_first(const struct model_task *task)
{
    return task->state != MODEL_RUNNABLE || task->trap_stop || task->trap_notify ||
           (task->point == AT_VFORK && task->clone_is_traced);
}

/* A child whose creator was killed before it could report is let go, with a warning. No pause holds
   that child, even if it shares the memory. */
static void require_pause(const struct model_memory *memory)
{
    TASK_EACH (task)
        if (task->memory == memory && !model_is_dying(task) && task->point != AT_DE_THREAD &&
            !script_passes_by(task))
            model_require(task->is_traced && will_stop_first(task), task->tid,
                          "no thread can run while its memory is written");
}

uint64_t mapping_spare_code(const struct mapping *mapping, size_t size)
{
    (void)mapping, (void)size;
    return SPARE_CODE;
}

/* For the length of the call, the space has a mapping in which to find room for the code. */
static bool write_by_injection(struct injection *injection)
{
    static struct object object;
    struct space *space = injection->thread->process->space;
    struct model_memory *memory = memory_of(space);
    memory->is_being_written = true;
    VECTOR_PUSH(&space->mappings, {.object = &object});
    bool is_done = INJECT(injection, SYS_getpid, 0) == 0;
    space->mappings.count--;
    memory->is_being_written = false;
    /* A thread that has been killed makes no call, and then nothing is patched. */
    if (is_done)
        require_pause(memory);
    return is_done;
}

bool load_commons(struct injection *injection, struct failure *failure)
{
    struct space *space = injection->thread->process->space;
    model_log("the commons is loaded in %d", space->owner);
    if (!write_by_injection(injection))
        return fail(failure, "an injected call has failed");
    memory_of(space)->has_commons = memory_of(space)->has_patches = space->loaded = true;
    return true;
}

void unload_commons(struct injection *injection, const struct tenant *tenant)
{
    (void)tenant;
    struct model_memory *memory = memory_of(injection->thread->process->space);
    memory->has_commons &= !write_by_injection(injection);
}

/* The supervisor asks this before each later writing. */
bool seccomp_allows(const struct thread *thread, struct failure *failure)
{
    (void)failure;
    require_pause(memory_of(thread->process->space));
    return true;
}

/* The supervisor reads the map just before it takes all patches out. */
bool mappings_confirm(struct supervisor *supervisor, struct space *space)
{
    (void)supervisor;
    require_pause(memory_of(space));
    memory_of(space)->has_patches &= !is_releasing(space);
    return false;
}

/* Likewise before it wipes the patches of a child that it will not trace. */
bool mappings_refresh(struct supervisor *supervisor, struct space *space)
{
    (void)supervisor;
    memory_of(space)->has_patches &= space->life != SPACE_RELEASED;
    space->map_changed = false;
    return false;
}
