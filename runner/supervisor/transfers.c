/* A blocked write that has moved some of its bytes returns their count when its thread is stopped,
   though the program has been sent nothing that it would notice. The thread is then made to move
   the rest, through a few bytes of code that add up the counts and need no supervisor. At every
   stop it is put back at the end of its own call, so nothing else in the supervisor sees that. */
#include "runner/supervisor/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

enum {
    MOST_PIECES = 32,        /* of a vector, at one go: the stack may be small */
    MOST_BYTES = 0x7ffff000, /* that the kernel moves in one call */
    MOST_CODE = 64,
    NO = -1,
};

enum shape {
    SHAPE_BUFFER,
    SHAPE_VECTOR,
    SHAPE_MESSAGE,
};

enum source {
    SOURCE_STREAM,    /* written to: a pipe, a socket or a terminal */
    SOURCE_ALL,       /* a stream socket, with MSG_WAITALL */
    SOURCE_DEVICE,    /* /dev/zero or /dev/urandom */
    SOURCE_GENERATOR, /* no descriptor */
};

static const struct call {
    long number;
    enum shape shape;
    enum source source;
    int data, count, flags; /* which arguments these are */
} calls[] = {
    {SYS_write, SHAPE_BUFFER, SOURCE_STREAM, 1, 2, NO},
    {SYS_sendto, SHAPE_BUFFER, SOURCE_STREAM, 1, 2, 3},
    {SYS_sendfile, SHAPE_BUFFER, SOURCE_STREAM, NO, 3, NO},
    {SYS_writev, SHAPE_VECTOR, SOURCE_STREAM, 1, 2, NO},
    {SYS_sendmsg, SHAPE_MESSAGE, SOURCE_STREAM, 1, NO, 2},
    {SYS_recvfrom, SHAPE_BUFFER, SOURCE_ALL, 1, 2, 3},
    {SYS_read, SHAPE_BUFFER, SOURCE_DEVICE, 1, 2, NO},
    {SYS_getrandom, SHAPE_BUFFER, SOURCE_GENERATOR, 0, 1, NO},
};

/* What goes on the stack, as far as it is needed. */
struct rest {
    struct machine_rest frame;
    struct msghdr message;
    struct iovec pieces[MOST_PIECES];
};

static const struct call *call_of(const struct machine *machine)
{
    long result = machine_call_result(machine);
    if (result <= 0 || result >= MOST_BYTES || !machine_is_native(machine))
        return NULL;
    for (const struct call *call = calls; call < calls + COUNT_OF(calls); call++)
        if (call->number == machine_call_number(machine))
            return call;
    return NULL;
}

static size_t find_pieces(const struct space *space, uint64_t vector, uint64_t count, uint64_t done,
                          struct iovec *left)
{
    struct iovec all[IOV_MAX];
    size_t found = 0;
    if (count > COUNT_OF(all) || !space_read(space, vector, all, count * sizeof *all))
        return 0;
    for (const struct iovec *piece = all; piece < all + count && found < MOST_PIECES; piece++) {
        if (piece->iov_len > done)
            left[found++] = (struct iovec){(char *)piece->iov_base + done, piece->iov_len - done};
        done -= piece->iov_len > done ? done : piece->iov_len;
    }
    return found;
}

/* How many pieces are still to be moved. A plain buffer is one, and is not filled in. */
static size_t find_rest(struct thread *thread, const struct call *call, struct rest *rest)
{
    const struct machine *machine = thread_machine(thread);
    const struct space *space = thread->process->space;
    uint64_t done = machine_call_result(machine);
    if (call->shape == SHAPE_BUFFER)
        return done < machine_call_argument(machine, call->count);
    uint64_t data = machine_call_argument(machine, call->data);
    if (call->shape == SHAPE_VECTOR)
        return find_pieces(space, data, machine_call_argument(machine, call->count), done,
                           rest->pieces);
    return space_read(space, data, &rest->message, sizeof rest->message)
               ? find_pieces(space, (uint64_t)rest->message.msg_iov, rest->message.msg_iovlen, done,
                             rest->pieces)
               : 0;
}

static bool is_blocking(pid_t task, int descriptor)
{
    char name[32];
    struct text text = {0};
    snprintf(name, sizeof name, "fdinfo/%d", descriptor);
    const char *flags = task_read_entry(task, name, &text) ? strstr(text.bytes, "flags:") : NULL;
    bool blocks = flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
    text_release(&text);
    return blocks;
}

static bool is_terminal(dev_t device)
{
    return major(device) == 4 || major(device) == 5 || major(device) / 8 == 136 / 8;
}

static bool is_stream_socket(const char *path)
{
    char protocol[32] = "";
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return strstr(protocol, "TCP") || strstr(protocol, "STREAM");
}

/* Whether only a signal, an error or a time limit makes the call return early. */
static bool would_have_gone_on(struct thread *thread, const struct call *call)
{
    const struct machine *machine = thread_machine(thread);
    int descriptor = (int)machine_call_argument(machine, 0);
    uint64_t flags = call->flags == NO ? 0 : machine_call_argument(machine, call->flags);
    char path[64];
    struct stat file;
    if (call->source == SOURCE_GENERATOR)
        return true;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", thread->tid, descriptor);
    if (flags & (MSG_DONTWAIT | MSG_PEEK | MSG_OOB | MSG_ZEROCOPY | MSG_FASTOPEN) ||
        (call->source == SOURCE_ALL && !(flags & MSG_WAITALL)) || stat(path, &file) != 0)
        return false;
    if (call->source == SOURCE_DEVICE)
        return S_ISCHR(file.st_mode) &&
               (file.st_rdev == makedev(1, 5) || file.st_rdev == makedev(1, 8) ||
                file.st_rdev == makedev(1, 9));
    /* Into a pipe, sendfile moves no more than there is room for. */
    bool is_stream = call->source == SOURCE_ALL
                         ? is_stream_socket(path)
                         : S_ISSOCK(file.st_mode) ||
                               (S_ISFIFO(file.st_mode) && call->number != SYS_sendfile) ||
                               (S_ISCHR(file.st_mode) && is_terminal(file.st_rdev));
    return is_stream && is_blocking(thread->tid, descriptor);
}

static bool is_unfinished(struct thread *thread)
{
    struct rest rest;
    const struct call *call = call_of(thread_machine(thread));
    return call && find_rest(thread, call, &rest) && would_have_gone_on(thread, call);
}

static size_t code_size(void)
{
    return machine_rest_end - machine_rest_code;
}

/* Below the injected code, at the unused end of the vDSO or else of the program's first code. */
static uint64_t place_for_code(const struct space *space)
{
    uint64_t found = 0;
    VECTOR_EACH (mapping, &space->mappings) {
        uint64_t place =
            mapping_spare_code(mapping, machine_injected_end - machine_injected_code + code_size());
        if (place && (mapping == space->mappings.items || mapping->object->is_vdso))
            found = place;
    }
    return found;
}

static const uint8_t no_code[MOST_CODE];

/* Code that an earlier run has left may be in use, and stays. */
static bool put_code(struct space *space, uint64_t place)
{
    uint8_t there[MOST_CODE];
    if (!place || !space_read(space, place, there, code_size()))
        return false;
    if (memcmp(there, no_code, code_size()) == 0)
        return space->has_rest_code = space_write(space, place, machine_rest_code, code_size());
    return memcmp(there, machine_rest_code, code_size()) == 0;
}

static void take_code_if_unused(struct space *space, uint64_t place)
{
    VECTOR_EACH (thread, &space->threads)
        if ((*thread)->transfer.under_way)
            return;
    if (space->has_rest_code && !space->released)
        space->has_rest_code = !space_write(space, place, no_code, code_size());
}

/* Returns whether the thread was moving the rest. */
static bool put_back(struct thread *thread)
{
    struct space *space = thread->process->space;
    const struct machine *machine = thread_machine(thread);
    uint64_t place = place_for_code(space);
    struct machine_rest frame;
    if (!place || !machine_is_in_rest(machine, place) ||
        !space_read(space, machine_sp(machine), &frame, sizeof frame))
        return false;
    if (machine_call_number(machine) >= 0)
        thread->transfer.is_broken = machine_call_result(machine) == -EPIPE;
    machine_end_rest(thread_change(thread), place, &frame);
    thread->transfer.under_way = false;
    take_code_if_unused(space, place);
    return true;
}

void transfer_on_stop(struct thread *thread)
{
    put_back(thread);
    thread->transfer.unfinished = is_unfinished(thread);
}

/* Every call that is watched stops here, so it must be told whether anything cut this one short. */
void transfer_on_exit(struct thread *thread)
{
    const struct machine *machine = thread_machine(thread);
    long result = machine_call_result(machine);
    bool may_go_on = result > 0 || result == -EINTR || machine_call_will_restart(machine);
    bool was_under_way = put_back(thread);
    struct task_status status;
    thread->transfer.unfinished = may_go_on && is_unfinished(thread) &&
                                  task_read_status(thread->tid, &status, NULL) &&
                                  !(status.pending_signals & status.caught_signals) &&
                                  (was_under_way || thread->interrupted || status.pending_signals);
}

static void aim_at_rest(struct machine *machine, const struct call *call, struct rest *rest,
                        size_t count, struct rest *there)
{
    uint64_t done = rest->frame.done;
    if (call->shape == SHAPE_BUFFER) {
        if (call->data != NO)
            machine_set_call_argument(machine, call->data,
                                      rest->frame.arguments[call->data] + done);
        machine_set_call_argument(machine, call->count, rest->frame.arguments[call->count] - done);
    } else if (call->shape == SHAPE_VECTOR) {
        machine_set_call_argument(machine, call->data, (uint64_t)there->pieces);
        machine_set_call_argument(machine, call->count, count);
    } else {
        /* Its control data went with the first byte. */
        rest->message = (struct msghdr){.msg_iov = there->pieces, .msg_iovlen = count};
        machine_set_call_argument(machine, call->data, (uint64_t)&there->message);
    }
}

void transfer_before_resume(struct thread *thread, int signal)
{
    struct space *space = thread->process->space;
    struct rest rest = {0};
    /* Another try would only raise another. */
    if (signal == SIGPIPE && thread->transfer.is_broken)
        thread->transfer.unfinished = thread->transfer.is_broken = thread->repeats_call = false;
    if (!thread->transfer.unfinished)
        return;
    thread->transfer.unfinished = false;
    struct machine machine = *thread_machine(thread);
    const struct call *call = call_of(&machine);
    size_t count = call ? find_rest(thread, call, &rest) : 0;
    if (!count || thread->leaving.active || signal_effect(thread, signal) == SIGNAL_RUNS_HANDLER) {
        thread->repeats_call = false;
        return;
    }
    size_t size = call->shape == SHAPE_BUFFER
                      ? sizeof rest.frame
                      : offsetof(struct rest, pieces) + count * sizeof *rest.pieces;
    uint64_t place = place_for_code(space), frame = machine_sp(&machine) - PTAP_RED_ZONE - size;
    machine_begin_rest(&machine, place, frame, &rest.frame);
    aim_at_rest(&machine, call, &rest, count, (struct rest *)frame);
    thread->transfer.under_way = space_write(space, frame, &rest, size) && put_code(space, place);
    if (thread->transfer.under_way)
        *thread_change(thread) = machine;
}
