/* Makes the control socket, and finds it among those that the kernel lists. */
#include "runner/front/control/socket.h"

#include "support/clock.h"
#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define PREFIX "ptap-ctl/%d/"

enum {
    BACKLOG = 128,
};

static socklen_t size_of(const struct sockaddr_un *address)
{
    return offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address->sun_path + 1);
}

static int close_for_failure(int descriptor)
{
    int error = errno;
    if (descriptor >= 0)
        close(descriptor);
    errno = error;
    return -1;
}

int control_listen(void)
{
    uint64_t number;
    if (getrandom(&number, sizeof number, GRND_NONBLOCK) != sizeof number)
        number = clock_nanoseconds();
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, PREFIX "%" PRIx64, getpid(),
             number);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, size_of(&address)) != 0 ||
        listen(listener, BACKLOG) != 0)
        return close_for_failure(listener);
    return listener;
}

static struct ucred peer_of(int connection)
{
    struct ucred peer = {0, (uid_t)-1, (gid_t)-1};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer;
}

static int connect_to(const char *name, pid_t pid)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%.*s", (int)strcspn(name, "\n"),
             name);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection < 0 ||
        connect(connection, (struct sockaddr *)&address, size_of(&address)) != 0 ||
        peer_of(connection).pid != pid || fcntl(connection, F_SETFL, 0) != 0)
        return close_for_failure(connection);
    return connection;
}

int control_connect(pid_t pid, struct failure *failure)
{
    struct text sockets = {0};
    if (!file_read("/proc/net/unix", &sockets, failure))
        return -1;
    char wanted[64];
    int connection = -1;
    snprintf(wanted, sizeof wanted, " @" PREFIX, pid);
    for (const char *at = text_string(&sockets); connection < 0 && (at = strstr(at, wanted)); at++)
        connection = connect_to(at + strlen(" @"), pid);
    text_release(&sockets);
    if (connection < 0 && kill(pid, 0) != 0 && errno == ESRCH)
        failure_set(failure, "there is no process %d", pid);
    else if (connection < 0)
        failure_set(failure, "process %d is not a ptap that is running its script", pid);
    return connection;
}

bool control_admits(int connection)
{
    uid_t user = peer_of(connection).uid;
    return user == 0 || user == geteuid();
}

bool control_send(int connection, const void *bytes, size_t size)
{
    for (ssize_t sent; size; size -= sent, bytes = (const char *)bytes + sent)
        if ((sent = TEMP_FAILURE_RETRY(send(connection, bytes, size, MSG_NOSIGNAL))) < 0)
            return false;
    return true;
}
