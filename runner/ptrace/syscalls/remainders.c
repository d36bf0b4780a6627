/* The calls that return a count when they are interrupted halfway: whether each would have gone on,
   and the arguments with which it does the remainder. transfers.c has it made. */
#include "runner/ptrace/syscalls/remainders.h"

#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/syscalls/sockets.h"
#include "runner/ptrace/threads/tracee.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

enum {
    MOST_BYTES = 0x7ffff000, /* that the kernel moves in one call */
    NO = -1,
    PATH_SIZE = 64,
    HASTY = MSG_DONTWAIT | MSG_PEEK | MSG_OOB | MSG_ZEROCOPY | MSG_FASTOPEN,
};

enum shape {
    SHAPE_BUFFER,
    SHAPE_VECTOR,
    SHAPE_MESSAGE,
    SHAPE_MESSAGES,
    SHAPE_EVENTS,      /* the argument after the count is the most that there is room for */
    SHAPE_SUBMISSIONS, /* all have been made, and the wait for a completion is left */
};

struct partial_call {
    long number;
    enum shape shape;
    int data, count, flags; /* which arguments these are */
    /* Whether only a signal, an error or a time limit makes it return early. */
    bool (*goes_on)(struct thread *thread, const struct partial_call *call);
};

static uint64_t argument(struct thread *thread, int index)
{
    return index == NO ? 0 : machine_call_argument(thread_machine(thread), index);
}

static bool read_argument(struct thread *thread, int index, uint64_t offset, void *bytes,
                          size_t size)
{
    return space_read(thread->process->space, argument(thread, index) + offset, bytes, size);
}

static size_t find_pieces(const struct space *space, uint64_t vector, uint64_t count, uint64_t done,
                          struct iovec *left)
{
    struct iovec all[IOV_MAX];
    size_t found = 0;
    if (count > COUNT_OF(all) || !space_read(space, vector, all, count * sizeof *all))
        return 0;
    for (const struct iovec *piece = all; piece < all + count && found < REMAINDER_MOST_PIECES;
         piece++) {
        if (piece->iov_len > done)
            left[found++] = (struct iovec){(char *)piece->iov_base + done, piece->iov_len - done};
        done -= piece->iov_len > done ? done : piece->iov_len;
    }
    return found;
}

/* The file of the first argument. Its mode is 0 if it has gone. */
static struct stat file_of(struct thread *thread)
{
    char path[PATH_SIZE];
    struct stat file;
    snprintf(path, PATH_SIZE, "/proc/%d/fd/%d", thread->tid, (int)argument(thread, 0));
    return stat(path, &file) == 0 ? file : (struct stat){0};
}

static bool is_blocking(struct thread *thread)
{
    char name[32];
    struct text text = {0};
    snprintf(name, sizeof name, "fdinfo/%d", (int)argument(thread, 0));
    const char *flags =
        task_read_entry(thread->tid, name, &text) ? strstr(text.bytes, "flags:") : NULL;
    bool blocks = flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
    text_release(&text);
    return blocks;
}

static bool is_terminal(dev_t device)
{
    return major(device) == 4 || major(device) == 5 || major(device) / 8 == 136 / 8;
}

static bool writes_stream(struct thread *thread, const struct partial_call *call)
{
    uint64_t hasty = call->number == SYS_pwritev2 ? RWF_NOWAIT : HASTY;
    struct stat file = file_of(thread);
    /* Into a pipe, sendfile moves no more than there is room for. */
    return !(argument(thread, call->flags) & hasty) &&
           (S_ISSOCK(file.st_mode) || (S_ISFIFO(file.st_mode) && call->number != SYS_sendfile) ||
            (S_ISCHR(file.st_mode) && is_terminal(file.st_rdev))) &&
           is_blocking(thread);
}

/* The kernel has written over the size of the room for control data, so more could not be taken. */
static bool receives_all(struct thread *thread, const struct partial_call *call)
{
    struct msghdr message = {0};
    if ((argument(thread, call->flags) & (HASTY | MSG_WAITALL)) != MSG_WAITALL)
        return false;
    if (call->shape == SHAPE_MESSAGE)
        read_argument(thread, call->data, 0, &message, sizeof message);
    return !message.msg_control && socket_is_stream(thread, (int)argument(thread, 0)) &&
           is_blocking(thread);
}

/* /dev/zero, /dev/random or /dev/urandom. */
static bool reads_generator(struct thread *thread, const struct partial_call *call)
{
    (void)call;
    struct stat file = file_of(thread);
    return S_ISCHR(file.st_mode) &&
           (file.st_rdev == makedev(1, 5) || file.st_rdev == makedev(1, 8) ||
            file.st_rdev == makedev(1, 9));
}

static bool always(struct thread *thread, const struct partial_call *call)
{
    (void)thread, (void)call;
    return true;
}

/* On a stream the last one may have gone only in part, and then no other may follow it. */
static bool sends_messages(struct thread *thread, const struct partial_call *call)
{
    uint64_t done = machine_call_result(thread_machine(thread));
    struct iovec left[REMAINDER_MOST_PIECES];
    struct mmsghdr last;
    return done < IOV_MAX && writes_stream(thread, call) &&
           read_argument(thread, call->data, (done - 1) * sizeof last, &last, sizeof last) &&
           !find_pieces(thread->process->space, (uint64_t)last.msg_hdr.msg_iov,
                        last.msg_hdr.msg_iovlen, last.msg_len, left);
}

/* The kernel has put the time that remains where the limit was. */
static bool receives_messages(struct thread *thread, const struct partial_call *call)
{
    enum {
        LIMIT = 4
    };
    struct timespec limit = {1, 0};
    if (argument(thread, LIMIT))
        read_argument(thread, LIMIT, 0, &limit, sizeof limit);
    return !(argument(thread, call->flags) &
             (HASTY | MSG_WAITALL | MSG_WAITFORONE | MSG_ERRQUEUE)) &&
           (limit.tv_sec || limit.tv_nsec) && is_blocking(thread);
}

/* A wait for one completion ends at once if there is one, so it does no harm to a call that had
   finished. A wait for several may have been ended by a timeout in the ring, which leaves no sign.
 */
static bool awaits_completion(struct thread *thread, const struct partial_call *call)
{
    enum {
        LEAST = 2
    };
    return argument(thread, call->flags) & IORING_ENTER_GETEVENTS &&
           (uint32_t)argument(thread, LEAST) == 1;
}

static const struct partial_call calls[] = {
    {SYS_write, SHAPE_BUFFER, 1, 2, NO, writes_stream},
    {SYS_sendto, SHAPE_BUFFER, 1, 2, 3, writes_stream},
    {SYS_sendfile, SHAPE_BUFFER, NO, 3, NO, writes_stream},
    {SYS_writev, SHAPE_VECTOR, 1, 2, NO, writes_stream},
    {SYS_pwritev2, SHAPE_VECTOR, 1, 2, 5, writes_stream},
    {SYS_sendmsg, SHAPE_MESSAGE, 1, NO, 2, writes_stream},
    {SYS_sendmmsg, SHAPE_MESSAGES, 1, 2, 3, sends_messages},
    {SYS_recvfrom, SHAPE_BUFFER, 1, 2, 3, receives_all},
    {SYS_recvmsg, SHAPE_MESSAGE, 1, NO, 2, receives_all},
    {SYS_recvmmsg, SHAPE_MESSAGES, 1, 2, 3, receives_messages},
    {SYS_read, SHAPE_BUFFER, 1, 2, NO, reads_generator},
    {SYS_pread64, SHAPE_BUFFER, 1, 2, NO, reads_generator},
    {SYS_readv, SHAPE_VECTOR, 1, 2, NO, reads_generator},
    {SYS_getrandom, SHAPE_BUFFER, 0, 1, NO, always},
    {SYS_io_getevents, SHAPE_EVENTS, 3, 1, NO, always},
    {SYS_io_pgetevents, SHAPE_EVENTS, 3, 1, NO, always},
    {SYS_io_uring_enter, SHAPE_SUBMISSIONS, NO, 1, 3, awaits_completion},
};

static const struct partial_call *call_of(const struct machine *machine)
{
    long result = machine_call_result(machine);
    if (result <= 0 || result >= MOST_BYTES || !machine_is_native(machine))
        return NULL;
    for (const struct partial_call *call = calls; call < calls + COUNT_OF(calls); call++)
        if (call->number == machine_call_number(machine))
            return call;
    return NULL;
}

static bool has_pieces(const struct partial_call *call)
{
    return call->shape == SHAPE_VECTOR || call->shape == SHAPE_MESSAGE;
}

/* How many pieces are still to be moved. What has no pieces counts as one, and none is filled in.
 */
static size_t find_remainder(struct thread *thread, const struct partial_call *call,
                             struct remainder *remainder)
{
    const struct space *space = thread->process->space;
    uint64_t done = machine_call_result(thread_machine(thread));
    uint64_t count = argument(thread, call->count);
    switch (call->shape) {
    case SHAPE_VECTOR:
        return find_pieces(space, argument(thread, call->data), count, done, remainder->pieces);
    case SHAPE_MESSAGE:
        return read_argument(thread, call->data, 0, &remainder->message, sizeof remainder->message)
                   ? find_pieces(space, (uint64_t)remainder->message.msg_iov,
                                 remainder->message.msg_iovlen, done, remainder->pieces)
                   : 0;
    case SHAPE_MESSAGES:
        return done < (uint32_t)count;
    case SHAPE_SUBMISSIONS:
        return done == (uint32_t)count;
    default:
        return done < count;
    }
}

bool remainder_is_due(struct thread *thread)
{
    struct remainder remainder;
    const struct partial_call *call = call_of(thread_machine(thread));
    return call && find_remainder(thread, call, &remainder) && call->goes_on(thread, call);
}

static void add_to_argument(struct machine *machine, int index, uint64_t amount)
{
    if (index != NO)
        machine_set_call_argument(machine, index, machine_call_argument(machine, index) + amount);
}

/* recvmmsg keeps the interruption as an error for the socket's next call. Asking takes it away. */
void remainder_clear_error(struct thread *thread, struct injection *injection)
{
    if (machine_call_number(thread_machine(thread)) == SYS_recvmmsg)
        socket_ask(thread, injection, (int)argument(thread, 0), SO_ERROR, &(int){0}, sizeof(int));
}

size_t remainder_prepare(struct thread *thread, uint64_t code, struct machine *machine,
                         struct remainder *remainder)
{
    *machine = *thread_machine(thread);
    const struct partial_call *call = call_of(machine);
    size_t count = call ? find_remainder(thread, call, remainder) : 0;
    if (!count)
        return 0;
    remainder_clear_error(thread, NULL);
    size_t size = has_pieces(call)
                      ? offsetof(struct remainder, pieces) + count * sizeof *remainder->pieces
                      : sizeof remainder->frame;
    struct remainder *there = (struct remainder *)(machine_sp(machine) - PTAP_RED_ZONE - size);
    machine_begin_remainder(machine, code, (uint64_t)there, &remainder->frame);
    uint64_t done = remainder->frame.done;
    if (call->shape == SHAPE_VECTOR) {
        machine_set_call_argument(machine, call->data, (uint64_t)there->pieces);
        machine_set_call_argument(machine, call->count, count);
    } else if (call->shape == SHAPE_MESSAGE) {
        /* The control data of the message went with the first byte. */
        remainder->message = (struct msghdr){.msg_iov = there->pieces, .msg_iovlen = count};
        machine_set_call_argument(machine, call->data, (uint64_t)&there->message);
    } else {
        size_t unit = call->shape == SHAPE_MESSAGES ? sizeof(struct mmsghdr)
                      : call->shape == SHAPE_EVENTS ? sizeof(struct io_event)
                                                    : 1;
        add_to_argument(machine, call->data, done * unit);
        add_to_argument(machine, call->count, -done);
        if (call->shape == SHAPE_EVENTS)
            add_to_argument(machine, call->count + 1, -done);
    }
    return size;
}
