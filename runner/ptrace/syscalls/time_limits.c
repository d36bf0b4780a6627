/* A limit is a number in an argument, a structure that one points to, or an option of a socket. */
#include "runner/ptrace/syscalls/time_limits.h"

#include "binary/elf/dynamic.h"
#include "machine/ptrace/linux.h"
#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/syscalls/sockets.h"
#include "runner/ptrace/threads/tracee.h"
#include "support/new_linux.h"

#include <errno.h>
#include <linux/io_uring.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#define CALL(name, ...)                                                                            \
    {                                                                                              \
#name, SYS_##name, __VA_ARGS__                                                             \
    }
#define EPOLL_WAIT(name)                                                                           \
    {                                                                                              \
#name, SYS_##name, LIMIT_MILLISECONDS, 3, 0                                                \
    }

static const struct timed_call calls[] = {
    MACHINE_EPOLL_WAITS(EPOLL_WAIT),
    CALL(epoll_pwait2, LIMIT_TIMESPEC, 3, 0),
    CALL(semtimedop, LIMIT_TIMESPEC, 3, -EAGAIN),
    CALL(rt_sigtimedwait, LIMIT_TIMESPEC, 2, -EAGAIN),
    CALL(io_getevents, LIMIT_TIMESPEC, 4, 0),
    CALL(io_pgetevents, LIMIT_TIMESPEC, 4, 0),
    CALL(semop, LIMIT_NONE, 0, 0),
    CALL(io_uring_enter, LIMIT_URING, 4, -ETIME),
    CALL(read, LIMIT_RECEIVE, 0, -EAGAIN),
    CALL(readv, LIMIT_RECEIVE, 0, -EAGAIN),
    CALL(preadv2, LIMIT_RECEIVE, 0, -EAGAIN),
    CALL(accept, LIMIT_RECEIVE, 0, -EAGAIN),
    CALL(accept4, LIMIT_RECEIVE, 0, -EAGAIN),
    CALL(recvfrom, LIMIT_RECEIVE, 0, -EAGAIN),
    CALL(recvmsg, LIMIT_RECEIVE, 0, -EAGAIN),
    CALL(recvmmsg, LIMIT_RECEIVE, 0, -EAGAIN),
    CALL(connect, LIMIT_SEND, 0, -EINPROGRESS),
    CALL(write, LIMIT_SEND, 0, -EAGAIN),
    CALL(writev, LIMIT_SEND, 0, -EAGAIN),
    CALL(pwritev2, LIMIT_SEND, 0, -EAGAIN),
    CALL(sendto, LIMIT_SEND, 0, -EAGAIN),
    CALL(sendmsg, LIMIT_SEND, 0, -EAGAIN),
    CALL(sendmmsg, LIMIT_SEND, 0, -EAGAIN),
    CALL(sendfile, LIMIT_SPLICE, 1, -EAGAIN),
    CALL(splice, LIMIT_SPLICE, 0, -EAGAIN),

};

const struct timed_call *time_limits_find(long number)
{
    for (const struct timed_call *call = calls; call < calls + COUNT_OF(calls); call++)
        if (call->number == number)
            return call;
    return NULL;
}

bool time_limits_may_apply(long number)
{
    const struct timed_call *call = time_limits_find(number);
    return call && call->limit != LIMIT_NONE;
}

static bool read_timespec(const struct space *space, uint64_t address, uint64_t *nanoseconds)
{
    struct timespec limit;
    if (!address || !space_read(space, address, &limit, sizeof limit) || limit.tv_sec >= INT32_MAX)
        return false;
    *nanoseconds = MILLISECONDS(limit.tv_sec * 1000) + limit.tv_nsec;
    return true;
}

static bool read_uring_limit(const struct space *space, const struct machine *machine,
                             uint64_t address, uint64_t *nanoseconds)
{
    enum {
        RELATIVE = IORING_ENTER_EXT_ARG,
        OTHER_FORMS = 3 << 5, /* an absolute time, or arguments that were registered */
    };
    struct uring_wait_arguments arguments;
    return (machine_call_argument(machine, 3) & (RELATIVE | OTHER_FORMS)) == RELATIVE &&
           space_read(space, address, &arguments, sizeof arguments) &&
           read_timespec(space, arguments.ts, nanoseconds);
}

static enum limit_answer read_socket_limit(const struct thread *thread, struct injection *injection,
                                           int descriptor, int option, uint64_t *nanoseconds)
{
    struct timeval limit = {0};
    if (!socket_ask(thread, injection, descriptor, option, &limit, sizeof limit) && !injection)
        return LIMIT_NEEDS_INJECTION;
    *nanoseconds = MILLISECONDS(limit.tv_sec * 1000) + limit.tv_usec * 1000;
    return *nanoseconds && limit.tv_sec < INT32_MAX ? LIMIT_KNOWN : LIMIT_ABSENT;
}

enum limit_answer time_limits_read(struct thread *thread, struct injection *injection,
                                   const struct timed_call *call, uint64_t *nanoseconds)
{
    const struct space *space = thread->process->space;
    const struct machine *machine = thread_machine(thread);
    uint64_t argument = machine_call_argument(machine, call->argument);
    int output = (int)machine_call_argument(machine, call->number == SYS_splice ? 2 : 0);
    enum limit_answer answer = LIMIT_ABSENT;
    switch (call->limit) {
    case LIMIT_MILLISECONDS:
        *nanoseconds = MILLISECONDS((int)argument);
        return (int)argument >= 0 ? LIMIT_KNOWN : LIMIT_ABSENT;
    case LIMIT_TIMESPEC:
        return read_timespec(space, argument, nanoseconds) ? LIMIT_KNOWN : LIMIT_ABSENT;
    case LIMIT_URING:
        return read_uring_limit(space, machine, argument, nanoseconds) ? LIMIT_KNOWN : LIMIT_ABSENT;
    case LIMIT_RECEIVE:
    case LIMIT_SPLICE:
        answer = read_socket_limit(thread, injection, (int)argument, SO_RCVTIMEO, nanoseconds);
        if (answer != LIMIT_ABSENT || call->limit == LIMIT_RECEIVE)
            return answer;
        return read_socket_limit(thread, injection, output, SO_SNDTIMEO, nanoseconds);
    case LIMIT_SEND:
        return read_socket_limit(thread, injection, output, SO_SNDTIMEO, nanoseconds);
    default:
        return answer;
    }
}

/* The C library's function for a call has no use for the arguments afterwards. Other code may. */
static bool is_in_wrapper(const struct space *space, uint64_t pc, const struct timed_call *call)
{
    const struct mapping *mapping = mapping_at(space, pc);
    struct binary_symbol symbol;
    if (!mapping)
        return false;
    struct binary *binary = mapping->object->binary;
    const char *library = dynamic_tag_string(binary, DT_SONAME);
    const char *name = call->name + (call->number == SYS_rt_sigtimedwait ? strlen("rt_") : 0);
    return (library && strncmp(library, "libc.", strlen("libc.")) == 0) ||
           (binary_own_symbol(binary, name, &symbol) &&
            pc - mapping->bias - symbol.address < symbol.size);
}

void time_limits_shorten(struct thread *thread, const struct timed_call *call, uint64_t nanoseconds)
{
    const struct space *space = thread->process->space;
    const uint64_t second = MILLISECONDS(1000);
    if (!is_in_wrapper(space, machine_pc(thread_machine(thread)), call))
        return;
    struct timespec limit = {(time_t)(nanoseconds / second), (long)(nanoseconds % second)};
    /* Only a signal handler could overwrite this, and after one the call does not start again. */
    uint64_t address = machine_sp(thread_machine(thread)) - PTAP_RED_ZONE - sizeof limit;
    if (call->limit == LIMIT_MILLISECONDS)
        machine_set_call_argument(thread_change(thread), call->argument,
                                  (nanoseconds + MILLISECONDS(1) - 1) / MILLISECONDS(1));
    else if (call->limit == LIMIT_TIMESPEC && space_write(space, address, &limit, sizeof limit))
        machine_set_call_argument(thread_change(thread), call->argument, address);
}
