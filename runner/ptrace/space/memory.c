/* Reading and writing a space, through /proc/TID/mem. That file serves for as long as the memory
   lasts. But where the kernel has proc_mem.force_override=ptrace, it gets past a page's protection,
   as it must to write code, only while the thread TID lives and is traced by the caller. So what
   fails is tried again through a thread that does. The helper needs no such thing: a handler keeps
   to the pages' protection wherever it runs. */
#include "runner/ptrace/space/memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static int open_memory(pid_t task)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", task);
    return open(path, O_RDWR | O_CLOEXEC);
}

/* Some kernels open the file of a thread that has no memory left, and then read nothing. Nor is
   anything read once all threads have ended or called exec. */
static bool has_memory(int descriptor)
{
    return descriptor >= 0 && pread(descriptor, &(char){0}, 1, 0) != 0;
}

bool space_open_memory(struct space *space, pid_t task)
{
    bool was_closed = !has_memory(space->memory);
    if (!was_closed && task != space->owner)
        return false;
    int opened = open_memory(task);
    bool replaces = was_closed || has_memory(opened);
    int spare = replaces ? space->memory : opened;
    space->memory = replaces ? opened : space->memory;
    if (spare >= 0)
        close(spare);
    return was_closed;
}

/* A thread that runs may have called exec, and so have other memory. For the owner's threads that
   ends the old memory, which shows; for the child of a vfork it does not. */
static bool reopen_through(const struct space *space, const struct thread *thread)
{
    if (is_gone(thread) || thread->phase == PHASE_EXECED ||
        (!is_stopped(thread) && thread->process->pid != space->owner))
        return false;
    int opened = open_memory(thread->tid);
    bool is_done = has_memory(opened) && has_memory(space->memory) &&
                   dup3(opened, space->memory, O_CLOEXEC) >= 0;
    if (opened >= 0)
        close(opened);
    return is_done;
}

struct access {
    uint64_t address;
    size_t size;
    void *to; /* NULL for a write */
    const void *from;
};

static size_t try_access(const struct space *space, const struct access *access)
{
    off_t offset = (off_t)access->address;
    ssize_t size = access->to ? pread(space->memory, access->to, access->size, offset)
                              : pwrite(space->memory, access->from, access->size, offset);
    return size < 0 ? 0 : size;
}

/* What fails through a thread that is still alive afterwards would fail through any. */
static size_t make_access(const struct space *space, const struct access *access)
{
    size_t size = try_access(space, access);
    if (size == access->size || !has_memory(space->memory))
        return size;
    for (size_t index = 0; size < access->size && index < space->threads.count; index++) {
        const struct thread *thread = space->threads.items[index];
        if (!reopen_through(space, thread))
            continue;
        size = try_access(space, access);
        if (size < access->size && task_lives_on(thread->tid))
            break;
    }
    return size;
}

size_t space_read_some(const struct space *space, uint64_t address, void *bytes, size_t most)
{
    return make_access(space, &(struct access){address, most, .to = bytes});
}

bool space_read(const struct space *space, uint64_t address, void *bytes, size_t size)
{
    return space_read_some(space, address, bytes, size) == size;
}

bool space_write(const struct space *space, uint64_t address, const void *bytes, size_t size)
{
    return make_access(space, &(struct access){address, size, .from = bytes}) == size;
}
