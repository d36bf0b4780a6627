/* Giving a target the descriptor of the commons. One that can see ptap in /proc opens it there. Any
   other is sent it over a socket, which works across users and namespaces: one that the target
   makes and ptap borrows, or, before Linux 5.6, one of ptap's to which the target connects. The
   last would not do for all, since it may take the right to enter a network namespace. */
#include "runner/ptrace/attach/handover.h"

#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/space/seccomp.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static long open_through_proc(struct injection *injection, const struct space *space, int commons)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), commons);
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

/* The target names the descriptor, so it must be checked: what ptap sends through it bears ptap's
   credentials. */
static bool is_own_socket(int descriptor, pid_t pid)
{
    struct ucred peer = {0};
    int domain = 0;
    getsockopt(descriptor, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){sizeof domain});
    getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    errno = ENOTSOCK;
    return domain == AF_UNIX && peer.pid == pid;
}

/* The target makes a socket pair and the supervisor borrows one end, which works across users and
   namespaces. */
static long pass_through_socket(struct injection *injection, const struct space *space, int commons)
{
    int ends[2];
    pid_t pid = injection->thread->process->pid;
    uint64_t scratch = inject_scratch(injection);
    long result = INJECT(injection, SYS_socketpair, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, scratch);
    if (result < 0 || !space_read(space, scratch, ends, sizeof ends))
        return result < 0 ? result : -EFAULT;
    int borrowed = task_borrow_descriptor(pid, ends[0]);
    struct message message = {.descriptor = commons};
    result =
        borrowed >= 0 && is_own_socket(borrowed, pid) && channel_send(borrowed, &message, false)
            ? receive_descriptor(injection, space, ends[1])
            : -errno;
    if (borrowed >= 0)
        close(borrowed);
    INJECT(injection, SYS_close, ends[0]);
    INJECT(injection, SYS_close, ends[1]);
    return result;
}

static bool enter_namespace(pid_t task, const char *kind)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/ns/%s", task, kind);
    return setns(open(path, O_RDONLY), 0) == 0;
}

/* A socket in the task's network namespace, or -1. There may be no way back from that namespace,
   so a child enters it. The child is a copy of the supervisor, so nobody there may inspect it. */
static int socket_beside(pid_t task)
{
    if (task_shares_namespace(task, "net"))
        return socket(AF_UNIX, HANDOVER_SOCKET_TYPE, 0);
    int ends[2];
    struct message message = {.descriptor = -1};
    if (!channel_open(ends))
        return -1;
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        if (enter_namespace(task, "net") ||
            (enter_namespace(task, "user") && enter_namespace(task, "net")))
            message.descriptor = socket(AF_UNIX, HANDOVER_SOCKET_TYPE, 0);
        _exit(!channel_send(ends[1], &message, true));
    }
    close(ends[1]);
    channel_receive(ends[0], &message);
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return message.descriptor;
}

/* Anyone may have connected. */
static bool send_to_caller(int commons, int listener, pid_t pid)
{
    struct message message = {.descriptor = commons};
    bool is_sent = false;
    for (int caller; !is_sent && (caller = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;
         close(caller))
        is_sent = is_own_socket(caller, pid) && channel_send(caller, &message, false);
    return is_sent;
}

/* The kernel chooses an abstract name for a socket that is bound with none. */
static long pass_through_connection(struct injection *injection, const struct space *space,
                                    int commons, int listener)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    socklen_t size = sizeof name;
    pid_t pid = injection->thread->process->pid;
    if (bind(listener, (struct sockaddr *)&name, sizeof name.sun_family) != 0 ||
        getsockname(listener, (struct sockaddr *)&name, &size) != 0 ||
        listen(listener, SOMAXCONN) != 0)
        return -errno;
    long end = INJECT(injection, SYS_socket, AF_UNIX, HANDOVER_SOCKET_TYPE, 0);
    if (end < 0)
        return end;
    uint64_t scratch = inject_scratch(injection);
    space_write(space, scratch, &name, size);
    long result = INJECT(injection, SYS_connect, end, scratch, size);
    if (result == 0)
        result = send_to_caller(commons, listener, pid)
                     ? receive_descriptor(injection, space, (int)end)
                     : -ECONNREFUSED;
    INJECT(injection, SYS_close, end);
    return result;
}

long handover_give_commons(struct injection *injection, int commons,
                           const struct task_status *status, struct failure *failure)
{
    const struct space *space = injection->thread->process->space;
    pid_t tid = injection->thread->tid;
    long descriptor = -EACCES;
    if (!status->nested && status->uids[1] == geteuid() && task_shares_namespace(tid, "mnt"))
        descriptor = open_through_proc(injection, space, commons);
    if (descriptor < 0 && injection->thread && task_lends_descriptors(status->pid)) {
        descriptor = pass_through_socket(injection, space, commons);
    } else if (descriptor < 0 && injection->thread) {
        if (!seccomp_check(injection->thread, status, SECCOMP_CONNECTING, failure))
            return -1;
        int listener = socket_beside(tid);
        if (listener < 0) {
            failure_set(failure,
                        "it has another network namespace, and without pidfd_getfd (Linux 5.6) "
                        "reaching it there takes CAP_SYS_ADMIN");
            return -1;
        }
        descriptor = pass_through_connection(injection, space, commons, listener);
        close(listener);
    }
    if (descriptor < 0)
        failure_set(failure, "it could not open the module: %s", strerror((int)-descriptor));
    return descriptor;
}
