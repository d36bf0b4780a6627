/* A socket is found among those that the kernel lists. */
#include "support/proc/rendezvous.h"

#include "support/file.h"
#include "support/random.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    BACKLOG = 128,
};

/* The name ends at a newline, if it has one. Returns the size. */
static socklen_t address_of(const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "%.*s", (int)strcspn(name, "\n"),
             name);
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

static int bind_to(const char *name, int type)
{
    struct sockaddr_un address;
    socklen_t size = address_of(name, &address);
    int descriptor = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
    return descriptor >= 0 && bind(descriptor, (struct sockaddr *)&address, size) == 0
               ? descriptor
               : close_for_failure(descriptor);
}

int rendezvous_claim(const char *name)
{
    return bind_to(name, SOCK_STREAM);
}

int rendezvous_listen(const char *purpose, int type)
{
    char *name = memory_format("%s/%d/%" PRIx64, purpose, getpid(), random_number());
    int listener = bind_to(name, type);
    free(name);
    return listener >= 0 && listen(listener, BACKLOG) == 0 ? listener : close_for_failure(listener);
}

struct ucred rendezvous_peer(int connection)
{
    struct ucred peer = {0, (uid_t)-1, (gid_t)-1};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer;
}

static int connect_to(const char *name, pid_t owner, int type)
{
    struct sockaddr_un address;
    socklen_t size = address_of(name, &address);
    int connection = socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection < 0 || connect(connection, (struct sockaddr *)&address, size) != 0 ||
        rendezvous_peer(connection).pid != owner || fcntl(connection, F_SETFL, 0) != 0)
        return close_for_failure(connection);
    return connection;
}

/* The next name for the purpose in the kernel's list, from `at` on; or NULL. */
static const char *next_name(const char *at, const char *purpose, pid_t *owner)
{
    char *wanted = memory_format(" @%s/", purpose);
    at = strstr(at, wanted);
    *owner = at ? (pid_t)strtol(at + strlen(wanted), NULL, 10) : 0;
    free(wanted);
    return at ? at + strlen(" @") : NULL;
}

int rendezvous_connect(const char *purpose, pid_t owner, int type)
{
    struct text sockets = {0};
    int connection = -1;
    pid_t named;
    file_read("/proc/net/unix", &sockets, NULL);
    for (const char *at = text_string(&sockets);
         connection < 0 && (at = next_name(at, purpose, &named));)
        connection = named == owner ? connect_to(at, owner, type) : -1;
    text_release(&sockets);
    return connection;
}

void rendezvous_list(char *const *purposes, size_t count, struct pids *owners)
{
    struct text sockets = {0};
    pid_t owner;
    if (count)
        file_read("/proc/net/unix", &sockets, NULL);
    for (size_t index = 0; index < count; index++)
        for (const char *at = text_string(&sockets); (at = next_name(at, purposes[index], &owner));)
            VECTOR_PUSH(owners, owner);
    text_release(&sockets);
}
