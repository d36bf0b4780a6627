/* Silence is added up from the waits themselves. By the clock, the time in which the hub was
   stopped, or was waiting for its own output to be read, would count against the member. */
#include "runner/fleet/connection.h"

#include "support/clock.h"
#include "support/file.h"
#include "support/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WAIT_MILLISECONDS = 100,
    MOST_SKIPPED = 1024 * 1024,
    NAP_MICROSECONDS = 2000,
    NAPS_FOR_EXIT = 1000,
    NOT_RUN = 127,
};

/* The hub has threads, so only system calls are safe here. */
static _Noreturn void become_program(const char *path, const char *const *words, pid_t hub,
                                     int socket, int errors)
{
    static const int ignored[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t none;
    for (size_t index = 0; index < COUNT_OF(ignored); index++)
        signal(ignored[index], SIG_IGN);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == hub && dup2(socket, STDIN_FILENO) >= 0 && dup2(socket, STDOUT_FILENO) >= 0 &&
        dup2(errors, STDERR_FILENO) >= 0)
        execv(path, (char *const *)words);
    _exit(NOT_RUN);
}

bool connection_open(struct connection *connection, const char *const *words)
{
    int sockets[2] = {-1, -1}, errors[2] = {-1, -1};
    char *path = subprocess_find(words[0]);
    pid_t hub = getpid();
    connection->program = words[0];
    pthread_mutex_init(&connection->writing, NULL);
    errno = ENOENT;
    bool is_open = (path && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 &&
                    pipe2(errors, O_CLOEXEC) == 0 && (connection->process = fork()) >= 0) ||
                   fail(&connection->failure, "cannot run %s: %m", words[0]);
    if (is_open && !connection->process)
        become_program(path, words, hub, sockets[1], errors[1]);
    free(path);
    connection->socket = sockets[0];
    connection->errors = errors[0];
    if (sockets[1] >= 0)
        close(sockets[1]);
    if (errors[1] >= 0) {
        close(errors[1]);
        fcntl(errors[0], F_SETFL, O_NONBLOCK);
    }
    return is_open;
}

static void pass_errors(struct connection *connection)
{
    char bytes[64 * 1024];
    ssize_t size = connection->errors < 0 ? -1 : read(connection->errors, bytes, sizeof bytes);
    if (size > 0)
        connection->hear_errors(connection->owner, bytes, size);
    if (size == 0) {
        close(connection->errors);
        connection->errors = -1;
    }
}

static bool add_silence(struct connection *connection, uint64_t nanoseconds)
{
    uint64_t before = connection->silence, patience = connection->patience;
    connection->silence += nanoseconds;
    unsigned seconds = connection->silence / MILLISECONDS(1000);
    if (before < patience && connection->silence >= patience)
        connection->hear_silence(connection->owner, seconds);
    return connection->silence < PATIENCES_OF_SILENCE * patience ||
           fail(&connection->failure,
                "no answer for %u seconds, so it is given up (PTAP_PATIENCE allows more)", seconds);
}

static bool await(struct connection *connection, short events)
{
    while (!__atomic_load_n(&connection->is_abandoned, __ATOMIC_SEQ_CST)) {
        struct pollfd watched[] = {{connection->socket, events, 0},
                                   {connection->errors, POLLIN, 0}};
        uint64_t start = clock_nanoseconds();
        poll(watched, COUNT_OF(watched), WAIT_MILLISECONDS);
        uint64_t waited = clock_nanoseconds() - start, most = MILLISECONDS(WAIT_MILLISECONDS);
        if (watched[1].revents)
            pass_errors(connection);
        if (watched[0].revents) {
            connection->silence = 0;
            return true;
        }
        if (!add_silence(connection, waited < most ? waited : most))
            return false;
    }
    return fail(&connection->failure, "it had not answered when ptap was told to end");
}

static bool note_closed(struct connection *connection)
{
    connection->is_closed = true;
    return fail(&connection->failure, "the connection was lost");
}

/* A member reads even while it cannot write, so this need not read meanwhile. */
bool connection_write(struct connection *connection, const void *bytes, size_t size)
{
    bool is_open = true;
    pthread_mutex_lock(&connection->writing);
    for (size_t done = 0; is_open && done < size;) {
        ssize_t sent = send(connection->socket, (const char *)bytes + done, size - done,
                            MSG_DONTWAIT | MSG_NOSIGNAL);
        done += sent > 0 ? sent : 0;
        if (sent < 0)
            is_open = errno == EAGAIN ? await(connection, POLLOUT) : note_closed(connection);
    }
    pthread_mutex_unlock(&connection->writing);
    return is_open;
}

bool connection_send(struct connection *connection, enum packet_kind kind, const void *bytes,
                     size_t size)
{
    struct text packet = {0};
    packet_add(&packet, kind, bytes, size);
    bool is_sent = connection_write(connection, packet.bytes, packet.length);
    text_release(&packet);
    return is_sent;
}

/* A local socket takes so few bytes whole or not at all. */
bool connection_offer(struct connection *connection, enum packet_kind kind, uint32_t number)
{
    if (pthread_mutex_trylock(&connection->writing) != 0)
        return false;
    struct text body = {0}, packet = {0};
    packet_add_number(&body, number);
    packet_add(&packet, kind, body.bytes, body.length);
    text_release(&body);
    bool is_sent = connection->socket >= 0 && send(connection->socket, packet.bytes, packet.length,
                                                   MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
    pthread_mutex_unlock(&connection->writing);
    text_release(&packet);
    return is_sent;
}

static bool fill(struct connection *connection)
{
    return await(connection, POLLIN) &&
           (packet_stream_fill(&connection->stream, connection->socket) || note_closed(connection));
}

static bool note_garbled(struct connection *connection)
{
    return fail(&connection->failure, "what it sends is not what ptap would");
}

int connection_await_line(struct connection *connection, const char *const *endings)
{
    struct packet_stream *stream = &connection->stream;
    for (size_t skipped = 0;;) {
        const char *line = text_string(&stream->bytes) + stream->taken;
        size_t left = stream->bytes.length - stream->taken;
        const char *end = memchr(line, '\n', left);
        if (skipped + (end ? 0 : left) > MOST_SKIPPED ? !note_garbled(connection)
                                                      : !end && !fill(connection))
            return -1;
        if (!end)
            continue;
        size_t length = end - line;
        stream->taken += length + 1;
        skipped += length + 1;
        for (int index = 0; endings[index]; index++) {
            size_t size = strlen(endings[index]);
            if (size <= length && memcmp(end - size, endings[index], size) == 0)
                return index;
        }
    }
}

bool connection_receive(struct connection *connection, struct packet *packet)
{
    while (!packet_stream_take(&connection->stream, packet))
        if (connection->stream.is_garbled ? !note_garbled(connection) : !fill(connection))
            return false;
    return true;
}

static bool await_exit(const struct connection *connection, int *status)
{
    for (int naps = 0; naps < NAPS_FOR_EXIT; naps++, usleep(NAP_MICROSECONDS))
        if (waitpid(connection->process, status, WNOHANG) != 0)
            return true;
    return false;
}

static void end_program(struct connection *connection)
{
    int status = 0;
    if (connection->is_closed && await_exit(connection, &status)) {
        failure_set(&connection->failure, "%s: %s ended with %s %d", connection->failure.message,
                    file_name(connection->program), WIFSIGNALED(status) ? "signal" : "status",
                    WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
        return;
    }
    /* With this signal, an ssh that is asking for a password first puts the terminal right. */
    kill(connection->process, SIGALRM);
    if (await_exit(connection, &status))
        return;
    kill(connection->process, SIGKILL);
    waitpid(connection->process, NULL, 0);
}

void connection_close(struct connection *connection)
{
    pthread_mutex_lock(&connection->writing);
    if (connection->socket >= 0)
        close(connection->socket);
    connection->socket = -1;
    pthread_mutex_unlock(&connection->writing);
    if (connection->process > 0)
        end_program(connection);
    pass_errors(connection);
    if (connection->errors >= 0)
        close(connection->errors);
    text_release(&connection->stream.bytes);
}
