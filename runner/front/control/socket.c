/* The control socket, and who may use it. */
#include "runner/front/control/socket.h"

#include "support/proc/rendezvous.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#define PURPOSE "ptap-ctl"

int control_listen(void)
{
    return rendezvous_listen(PURPOSE, SOCK_STREAM);
}

int control_connect(pid_t pid, struct failure *failure)
{
    int connection = rendezvous_connect(PURPOSE, pid, SOCK_STREAM);
    if (connection < 0 && kill(pid, 0) != 0 && errno == ESRCH)
        failure_set(failure, "there is no process %d", pid);
    else if (connection < 0)
        failure_set(failure, "process %d is not a ptap that is running its script", pid);
    return connection;
}

bool control_admits(int connection)
{
    uid_t user = rendezvous_peer(connection).uid;
    return user == 0 || user == geteuid();
}

bool control_send(int connection, const void *bytes, size_t size)
{
    for (ssize_t sent; size; size -= sent, bytes = (const char *)bytes + sent)
        if ((sent = TEMP_FAILURE_RETRY(send(connection, bytes, size, MSG_NOSIGNAL))) < 0)
            return false;
    return true;
}
