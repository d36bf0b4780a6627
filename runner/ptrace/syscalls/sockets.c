/* What the supervisor needs to know of a target's socket, to finish a call that it has cut short.
   /proc tells its kind. For its options the descriptor is borrowed, which costs the target nothing;
   where that cannot be done, as before Linux 5.6, the thread is made to ask. */
#include "runner/ptrace/syscalls/sockets.h"

#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/space/seccomp.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    NAME_SIZE = 64,
};

static bool ask_through_thread(struct injection *injection, int descriptor, int option, void *value,
                               size_t size)
{
    const struct space *space = injection->thread->process->space;
    socklen_t room = size;
    uint64_t scratch = seccomp_allows_asking(injection->thread) ? inject_scratch(injection) : 0;
    return scratch && space_write(space, scratch, &room, sizeof room) &&
           INJECT(injection, SYS_getsockopt, descriptor, SOL_SOCKET, option, scratch + sizeof room,
                  scratch) == 0 &&
           space_read(space, scratch + sizeof room, value, size);
}

bool socket_ask(const struct thread *thread, struct injection *injection, int descriptor,
                int option, void *value, size_t size)
{
    /* Borrowing a socket moves it to the borrower's traffic class. */
    int borrowed = task_shares_traffic_class(thread->tid)
                       ? task_borrow_descriptor(thread->process->pid, descriptor)
                       : -1;
    if (borrowed < 0)
        return injection && injection->thread &&
               ask_through_thread(injection, descriptor, option, value, size);
    getsockopt(borrowed, SOL_SOCKET, option, value, &(socklen_t){size});
    close(borrowed);
    return true;
}

struct identity {
    char protocol[NAME_SIZE]; /* empty if it is no socket */
    ino_t inode;
};

static struct identity identify(const struct thread *thread, int descriptor)
{
    struct identity identity = {0};
    struct stat file;
    char path[NAME_SIZE];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", thread->tid, descriptor);
    if (stat(path, &file) == 0 && S_ISSOCK(file.st_mode)) {
        identity.inode = file.st_ino;
        getxattr(path, "system.sockprotoname", identity.protocol, sizeof identity.protocol - 1);
    }
    return identity;
}

bool socket_is_local(const struct thread *thread, int descriptor)
{
    struct identity identity = identify(thread, descriptor);
    return strncmp(identity.protocol, "UNIX", strlen("UNIX")) == 0;
}

static bool is_listed_as_stream(const struct thread *thread, ino_t inode)
{
    struct text table = {0};
    bool is_stream = false;
    task_read_entry(thread->tid, "net/unix", &table);
    for (char *unread = table.bytes, *line; !is_stream && (line = strsep(&unread, "\n"));) {
        char type[NAME_SIZE], number[NAME_SIZE];
        is_stream = sscanf(line, "%*s %*s %*s %*s %63s %*s %63s", type, number) == 2 &&
                    strtoull(number, NULL, 10) == inode && strtol(type, NULL, 16) == SOCK_STREAM;
    }
    text_release(&table);
    return is_stream;
}

/* Before Linux 5.15, all local sockets have one name. */
bool socket_is_stream(const struct thread *thread, int descriptor)
{
    struct identity identity = identify(thread, descriptor);
    return strstr(identity.protocol, "TCP") || strstr(identity.protocol, "STREAM") ||
           (strcmp(identity.protocol, "UNIX") == 0 && is_listed_as_stream(thread, identity.inode));
}
