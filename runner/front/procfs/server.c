#include "runner/front/procfs/server.h"

#include "runner/front/procfs/folder.h"
#include "runner/front/procfs/writers.h"
#include "runner/session/report.h"
#include "runner/session/run.h"
#include "support/clock.h"
#include "support/file.h"

#include <errno.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#define TICK_MILLISECONDS 20

/* How many FIFOs stay open after their writers, for one who had found the name just before. */
#define MOST_LINGERING 32

struct reader {
    const struct procfs_file *file;
    struct trap trap;
};

struct server {
    const struct session *session;
    int front, signals;
    struct asker asker;
    struct procfs_files files;
    VECTOR(struct reader) readers; /* who wait, like the writers in the order in which they came */
    VECTOR(struct writer *) writers;
    struct writer *lingering[MOST_LINGERING];
    size_t retired;
    uint64_t stop_due; /* when the run stops, whatever is left; or 0 */
    bool has_news;     /* since the users were last served */
    bool is_behind;    /* a trap could not be renewed */
    bool has_warned, is_over;
    struct feed feed;
};

static void warn_once(struct server *server, const struct procfs_file *file)
{
    if (!server->has_warned)
        report(server->session->options, SEVERITY_WARNING,
               "cannot serve the procfs file \"%s\": %s", file->name, strerror(errno));
    server->has_warned = true;
}

static void take_notice(struct server *server, const struct inotify_event *event)
{
    server->has_news = true;
    VECTOR_EACH (file, &server->files.list)
        file->is_sprung |= file->trap.watch == event->wd || event->mask & IN_Q_OVERFLOW;
    for (struct writer **late = server->lingering; late < server->lingering + MOST_LINGERING;
         late++)
        if (*late && (*late)->trap.watch == event->wd) {
            VECTOR_PUSH(&server->writers, *late);
            *late = NULL;
        }
    VECTOR_EACH (writer, &server->writers)
        if ((*writer)->trap.watch == event->wd && writer_notice(*writer, event->mask))
            report(server->session->options, SEVERITY_WARNING,
                   "two programs opened the procfs file \"%s\" in the same instant, so what one "
                   "wrote or read may be wrong; a file of its own for writing has no such limit",
                   (*writer)->file->name);
}

static void read_notices(struct server *server)
{
    struct inotify_event events[256]; /* those about a file have no name */
    for (ssize_t size; (size = read(server->files.notices, events, sizeof events)) > 0;)
        for (size_t index = 0; index < size / sizeof *events; index++)
            take_notice(server, &events[index]);
}

/* Who was trapped is settled only once nobody else can come to that inode. */
static void take_users(struct server *server)
{
    server->is_behind = false;
    VECTOR_EACH (file, &server->files.list) {
        struct procfs_file old = *file;
        if (!procfs_file_trapped(file))
            continue;
        if (!procfs_file_renew(&server->files, file)) {
            warn_once(server, file);
            server->is_behind = true;
            continue;
        }
        server->has_news = true;
        if (procfs_file_trapped(&old) == TRAPPED_WRITER)
            VECTOR_PUSH(&server->writers, writer_start(file, old.trap));
        else
            VECTOR_PUSH(&server->readers, {file, old.trap});
    }
}

static void read_signals(struct server *server)
{
    for (struct signalfd_siginfo info; read(server->signals, &info, sizeof info) > 0;)
        server->is_over |= info.ssi_signo == SIGUSR1 && getppid() != server->session->front;
}

static void hear_front(struct server *server)
{
    struct message message;
    server->is_over |= !channel_receive(server->front, &message);
    if (message.kind == MESSAGE_STARTED) {
        server->asker.supervisor = message.descriptor;
        message.descriptor = -1;
    } else if (message.kind == MESSAGE_STOP && !server->stop_due) {
        server->stop_due = clock_nanoseconds() + RUN_LAST_WRITES_WAIT;
        server->has_news = true;
    }
    message_release(&message);
}

enum {
    FRONT,
    SIGNALS,
    NOTICES,
    OTHERS
};

/* Waits for any of the sources, of which the caller has filled in those from OTHERS on, and deals
   with all that takes no handler. */
static void take_news(struct server *server, struct pollfd *sources, size_t count, bool has_ticks)
{
    sources[FRONT] = (struct pollfd){server->front, POLLIN, 0};
    sources[SIGNALS] = (struct pollfd){server->signals, POLLIN, 0};
    sources[NOTICES] = (struct pollfd){server->files.notices, POLLIN, 0};
    poll(sources, count,
         has_ticks || server->is_behind || server->stop_due ? TICK_MILLISECONDS : -1);
    if (sources[SIGNALS].revents)
        read_signals(server);
    if (sources[NOTICES].revents)
        read_notices(server);
    if (sources[SIGNALS].revents || sources[NOTICES].revents || server->is_behind)
        take_users(server);
    if (sources[FRONT].revents)
        hear_front(server);
}

static bool is_out_of_time(const struct server *server)
{
    return server->is_over || (server->stop_due && clock_nanoseconds() >= server->stop_due);
}

/* Traps are renewed while a handler runs too, so that users seldom come to the same one. */
static bool await_answer(void *data, int channel)
{
    struct server *server = data;
    struct pollfd sources[OTHERS + 1] = {[OTHERS] = {channel, POLLIN, 0}};
    while (!sources[OTHERS].revents && !is_out_of_time(server))
        take_news(server, sources, COUNT_OF(sources), false);
    return sources[OTHERS].revents;
}

static void await_users(struct server *server)
{
    size_t count = OTHERS;
    struct pollfd *sources = memory_resize(NULL, OTHERS + server->writers.count, sizeof *sources);
    VECTOR_EACH (writer, &server->writers)
        if (procfs_file_is_fifo((*writer)->file) && server->asker.supervisor >= 0)
            sources[count++] = (struct pollfd){(*writer)->trap.descriptor, POLLIN, 0};
    take_news(server, sources, count, server->writers.count);
    free(sources);
}

static void retire(struct server *server, struct writer *writer)
{
    if (procfs_file_is_fifo(writer->file)) {
        struct writer **place = &server->lingering[server->retired++ % MOST_LINGERING],
                      *oldest = *place;
        *place = writer;
        writer = oldest;
    }
    if (writer)
        writer_end(&server->files, writer);
}

/* Returns whether that was all that they had written. More writers can come while a handler runs.
 */
static bool serve_writers(struct server *server)
{
    size_t count = server->writers.count, kept = 0;
    uint64_t now = clock_nanoseconds();
    bool is_all = true;
    for (size_t index = 0; index < count; index++)
        is_all &= writer_gather(server->writers.items[index], now);
    for (size_t index = 0; index < count; index++)
        writer_pass_on(server->writers.items[index], &server->feed, now,
                       server->stop_due && is_all);
    feed_flush(&server->feed);
    read_notices(server);
    VECTOR_EACH (writer, &server->writers)
        if ((*writer)->is_closed)
            retire(server, *writer);
        else
            server->writers.items[kept++] = *writer;
    server->writers.count = kept;
    take_users(server);
    return is_all;
}

static void serve_readers(struct server *server, size_t count)
{
    const struct ptap_site *sites = server->session->module.sites;
    for (size_t index = 0; index < count; index++) {
        struct reader reader = server->readers.items[index];
        uint32_t site = reader.file->reader;
        if (!fire_read(&server->asker, site, sites[site].parameter, reader.trap.descriptor))
            warn_once(server, reader.file);
        trap_close(&server->files, reader.trap);
    }
    if (count)
        memmove(server->readers.items, server->readers.items + count,
                (server->readers.count -= count) * sizeof *server->readers.items);
}

/* The writes go first, so a reader sees the effect of those that ended before it came. So do the
   end probes. */
static void serve(struct server *server)
{
    for (bool is_idle = true, has_stopped = false; !server->is_over;) {
        if (is_idle)
            await_users(server);
        if (server->asker.supervisor < 0 || server->is_over)
            continue;
        server->has_news = false;
        size_t readers = server->readers.count;
        bool is_stopping = server->stop_due && !has_stopped;
        bool is_all = serve_writers(server);
        serve_readers(server, readers);
        if (is_stopping && (is_all || is_out_of_time(server)))
            has_stopped = channel_tell(server->asker.supervisor, MESSAGE_STOP, 0);
        is_idle = is_all && !server->has_news;
    }
}

/* Signals for the front end's group or for every ptap are the front end's to act on. */
static void leave_front_end(struct server *server)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "ptap-procfs");
    prctl(PR_SET_PDEATHSIG, SIGUSR1);
    server->is_over = getppid() != server->session->front;
    server->signals = run_open_signals((const int[]){SIGIO, SIGUSR1, 0});
    task_allow_many_descriptors();
    umask(022);
}

void procfs_server_main(const struct session *session, int front)
{
    static struct server server;
    struct failure failure;
    server = (struct server){.session = session,
                             .front = front,
                             .asker = {-1, await_answer, &server},
                             .feed.asker = &server.asker};
    leave_front_end(&server);
    char *folder = procfs_folder_claim(session->options->module_name, session->front, &failure);
    bool is_ready = folder &&
                    ((server.signals >= 0 && chdir(folder) == 0) ||
                     fail(&failure, "cannot serve %s: %m", folder)) &&
                    procfs_files_make(&server.files, &session->module, &failure);
    struct message answer = {is_ready ? MESSAGE_DONE : MESSAGE_ERROR, .descriptor = -1};
    text_add(&answer.body, is_ready ? folder : failure.message);
    channel_send(front, &answer, true);
    if (is_ready)
        serve(&server);
    if (folder)
        folder_remove(folder);
    _exit(0);
}
