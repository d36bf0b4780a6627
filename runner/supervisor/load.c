/* Mapping the commons into a target, and taking it out again. The target holds its descriptor only
   while all of its threads are stopped. */
#include "runner/supervisor/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static long open_through_proc(struct injection *injection, const struct space *space)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(),
             injection->supervisor->commons->descriptor);
    uint64_t scratch = inject_scratch(injection);
    if (!scratch || !space_write(space, scratch, path, strlen(path) + 1))
        return -EFAULT;
    return INJECT(injection, SYS_openat, AT_FDCWD, scratch, O_RDWR | O_CLOEXEC);
}

static long receive_descriptor(struct injection *injection, const struct space *space, int channel)
{
    struct packet {
        struct msghdr header;
        struct iovec part;
        uint64_t bytes;
        union {
            struct cmsghdr header;
            char room[CMSG_SPACE(sizeof(int))];
        } rights;
    } packet, *there = (void *)inject_scratch(injection);
    packet = (struct packet){.header = {.msg_iov = &there->part,
                                        .msg_iovlen = 1,
                                        .msg_control = &there->rights,
                                        .msg_controllen = sizeof packet.rights},
                             .part = {&there->bytes, sizeof packet.bytes}};
    space_write(space, (uint64_t)there, &packet, sizeof packet);
    long result =
        INJECT(injection, SYS_recvmsg, channel, (uint64_t)there, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (result < 0)
        return result;
    int descriptor;
    if (!space_read(space, (uint64_t)there, &packet, sizeof packet) ||
        packet.rights.header.cmsg_type != SCM_RIGHTS)
        return -EMFILE;
    memcpy(&descriptor, CMSG_DATA(&packet.rights.header), sizeof descriptor);
    return descriptor;
}

/* The target makes a socket pair and the supervisor borrows one end, which works across users and
   namespaces. */
static long pass_through_socket(struct injection *injection, const struct space *space)
{
    int ends[2];
    pid_t pid = injection->thread->process->pid;
    uint64_t scratch = inject_scratch(injection);
    long result = INJECT(injection, SYS_socketpair, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, scratch);
    if (result < 0 || !space_read(space, scratch, ends, sizeof ends))
        return result < 0 ? result : -EFAULT;
    int process = (int)syscall(SYS_pidfd_open, pid, 0);
    int borrowed = process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, ends[0], 0);
    struct message message = {.descriptor = injection->supervisor->commons->descriptor};
    result = borrowed >= 0 && channel_send(borrowed, &message, false)
                 ? receive_descriptor(injection, space, ends[1])
                 : -errno;
    if (borrowed >= 0)
        close(borrowed);
    if (process >= 0)
        close(process);
    INJECT(injection, SYS_close, ends[0]);
    INJECT(injection, SYS_close, ends[1]);
    return result;
}

static long give_descriptor(struct injection *injection, const struct task_status *status)
{
    const struct space *space = injection->thread->process->space;
    pid_t tid = injection->thread->tid;
    long descriptor = -EACCES;
    if (!status->nested && status->uids[1] == geteuid() && task_shares_namespace(tid, "mnt"))
        descriptor = open_through_proc(injection, space);
    return descriptor >= 0 || !injection->thread ? descriptor
                                                 : pass_through_socket(injection, space);
}

static long protect(struct injection *injection, uint64_t start, uint64_t end, int protection)
{
    return INJECT(injection, SYS_mprotect, start, end - start, protection);
}

/* It is mapped inaccessible at first, so that mlockall() in the target does not fill it. */
static long map_commons(struct injection *injection, long descriptor, bool locks_memory)
{
    const struct commons *commons = injection->supervisor->commons;
    uint64_t base = commons->base, size = commons->size + commons->private_size;
    uint64_t data = base + injection->supervisor->module->code_size;
    uint64_t tables = (uint64_t)commons->tables, end = base + commons->size;
    int first = locks_memory ? PROT_NONE : PROT_READ | PROT_WRITE;
    long result = INJECT(injection, SYS_mmap, base, size, first,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    if (result < 0)
        return result;
    result = INJECT(injection, SYS_mmap, base, commons->size, first, MAP_SHARED | MAP_FIXED,
                    descriptor, 0);
    if (result >= 0 && locks_memory) {
        INJECT(injection, SYS_munlock, base, size);
        result = protect(injection, data, base + size, PROT_READ | PROT_WRITE);
    }
    if (result >= 0)
        result = protect(injection, base, data, PROT_READ | PROT_EXEC);
    if (result >= 0)
        result = protect(injection, tables, end, PROT_READ);
    if (result >= 0 && commons->cache_size)
        result = protect(injection, commons->cache, base + size, PROT_READ | PROT_EXEC);
    if (result < 0)
        INJECT(injection, SYS_munmap, base, size);
    else
        INJECT(injection, SYS_madvise, base, size, MADV_DONTDUMP);
    return result;
}

static bool is_commons(const struct loaded_region *region)
{
    return region && strcmp(region->path, "/memfd:ptap") == 0;
}

static bool check_threads(struct space *space, struct failure *failure)
{
    VECTOR_EACH (region, &space->map.regions)
        space->has_leftovers |= is_commons(region);
    VECTOR_EACH (thread, &space->threads) {
        if (!(*thread)->stopped)
            continue;
        const struct machine *machine = thread_machine(*thread);
        if (!machine_is_native(machine))
            return fail(failure, "it is a 32-bit program; ptap traces only 64-bit x86-64");
        if (machine_context(machine) &&
            !is_commons(space_region_at(space, machine_context(machine))))
            return fail(failure, "it uses the GS segment register, which ptap needs");
    }
    return true;
}

/* What signals.c needs to know, and which frames were there before the probes. */
static void survey(struct injection *injection, const struct space *space, uint64_t handled)
{
    static const int signals[] = PTAP_FORCED_SIGNALS;
    struct supervisor *supervisor = injection->supervisor;
    VECTOR_EACH (member, &space->threads) {
        struct thread *thread = *member;
        if (!thread->stopped || thread->slot == SLOT_PASS_THROUGH)
            continue;
        struct ptap_thread *shared = shared_thread(supervisor, thread);
        uint64_t sp = machine_sp(thread_machine(thread));
        const struct loaded_region *stack = space_region_at(space, sp);
        shared->blocked = thread == injection->thread ? injection->mask : thread_mask(thread);
        shared->old_frames = sp;
        shared->old_frames_end = stack && space->attached ? stack->end : 0;
    }
    for (size_t index = 0; index < COUNT_OF(signals) && injection->thread; index++) {
        uint64_t action = inject_scratch(injection);
        uint64_t *handler =
            &shared_process(supervisor, injection->thread->process)->handlers[index];
        if (handled & BIT(signals[index]) &&
            INJECT(injection, SYS_rt_sigaction, signals[index], 0, action, sizeof action) == 0)
            space_read(space, action, handler, sizeof *handler);
    }
}

bool load_commons(struct injection *injection, struct failure *failure)
{
    struct space *space = injection->thread->process->space;
    struct task_status status;
    if (!task_read_status(injection->thread->tid, &status, NULL))
        return fail(failure, "it has exited");
    if (!serves_user_of(injection->supervisor, &status))
        return fail(failure, "it has become user %u", status.uids[0]);
    space->filters = status.seccomp_mode + status.seccomp_filters;
    if (!check_threads(space, failure))
        return false;
    space->shadow_stack = status.shadow_stack;
    const struct supervisor *supervisor = injection->supervisor;
    if (status.shadow_stack && supervisor->trace_sites.count)
        return fail(failure, "it has a shadow stack, which itrace and btrace would upset");
    long result = give_descriptor(injection, &status), descriptor = result;
    if (descriptor >= 0) {
        result = map_commons(injection, descriptor, status.locks_memory);
        INJECT(injection, SYS_close, descriptor);
    }
    if (result < 0)
        return fail(failure, "it could not %s the module: %s", descriptor < 0 ? "open" : "map",
                    strerror((int)-result));
    space_write(space, supervisor->commons->cache, supervisor->prologue_bytes.bytes,
                supervisor->prologue_bytes.length);
    space->loaded = true;
    survey(injection, space, status.handled_signals);
    return true;
}

void unload_commons(struct injection *injection)
{
    const struct commons *commons = injection->supervisor->commons;
    INJECT(injection, SYS_munmap, commons->base, commons->size + commons->private_size);
}
