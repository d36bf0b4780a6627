/* Jobs are done one at a time, but the kernel's other requests are answered meanwhile: the handler
   may be waiting for a thread of the target that has just asked about one of the files. */
#include "runner/front/procfs/server.h"

#include "runner/front/procfs/files.h"
#include "runner/front/procfs/folder.h"
#include "support/clock.h"
#include "support/file.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A program that waits for FUSE takes no signal, not even SIGKILL. But a pause of the target looks
   just the same, and must not end the call, so only a job that is this late gives way. */
#define PATIENCE MILLISECONDS(2000)
#define TICK_MILLISECONDS 100

struct server {
    const struct session *session;
    int front, front_process; /* a channel, and a pidfd */
    struct fuse_session *fuse;
    struct fuse_buf buffer;
    struct procfs_files files;
    struct procfs_job job; /* the one in hand */
    bool is_arming;        /* its probes have fired */
    bool has_conditions, is_over;
    struct asker asker;
    struct feed feed;
};

/* A write that is in hand cannot be taken back. Its writer may be the very thread that the
   supervisor must stop to arm a probe. */
static void answer_interrupted(struct server *server)
{
    uint64_t now = clock_nanoseconds();
    struct procfs_job *own = &server->job;
    if (own->request && (server->is_arming || now - own->arrival > PATIENCE) &&
        fuse_req_interrupted(own->request))
        procfs_job_answer(own, own->text ? EINTR : 0);
    VECTOR_EACH (job, &server->files.jobs)
        if (job->request && now - job->arrival > PATIENCE && fuse_req_interrupted(job->request))
            procfs_job_answer(job, EINTR);
}

/* Returns whether `channel`, which may be -1, can be read. */
static bool take_news(struct server *server, int channel, int milliseconds)
{
    struct fuse_session *fuse = server->fuse;
    struct pollfd sources[] = {
        {channel, POLLIN, 0},
        {fuse_session_exited(fuse) ? -1 : fuse_session_fd(fuse), POLLIN, 0},
        {server->is_over ? -1 : server->front, POLLIN, 0},
        {server->is_over ? -1 : server->front_process, POLLIN, 0},
    };
    poll(sources, COUNT_OF(sources), milliseconds);
    if (sources[1].revents && fuse_session_receive_buf(fuse, &server->buffer) > 0)
        fuse_session_process_buf(fuse, &server->buffer);
    server->is_over |= sources[2].revents || sources[3].revents;
    answer_interrupted(server);
    return sources[0].revents;
}

static bool await_answer(void *data, int channel)
{
    struct server *server = data;
    while (!server->is_over)
        if (take_news(server, channel, TICK_MILLISECONDS))
            return true;
    return false;
}

/* The job's own text goes when its file is closed, which an interrupted reader can do meanwhile. */
static bool serve_reader(struct server *server, struct procfs_job *job)
{
    uint32_t site = job->file->reader;
    struct text text = {0};
    bool has_fired =
        fire_read(&server->asker, site, server->session->module.sites[site].parameter, &text);
    if (!has_fired || !job->request) {
        text_release(&text);
        return false;
    }
    text_release(job->text);
    *job->text = text;
    return true;
}

static bool serve_writer(struct server *server, const struct procfs_job *job)
{
    for (size_t done = 0, size; done < job->size; done += size) {
        size = job->size - done < PTAP_LONGEST_FED ? job->size - done : PTAP_LONGEST_FED;
        feed_add(&server->feed, &job->file->writers, job->written.bytes + done, size);
    }
    feed_flush(&server->feed);
    if ((server->is_arming = server->has_conditions))
        await_arming(&server->asker);
    server->is_arming = false;
    return !server->feed.is_refused;
}

static void serve_job(struct server *server)
{
    __typeof__(server->files.jobs) *jobs = &server->files.jobs;
    struct procfs_job *job = &server->job;
    *job = jobs->items[0];
    memmove(jobs->items, jobs->items + 1, --jobs->count * sizeof *job);
    bool has_fired = job->request && !server->is_over &&
                     (job->text ? serve_reader(server, job) : serve_writer(server, job));
    procfs_job_answer(job, has_fired ? 0 : EIO);
    text_release(&job->written);
}

static void serve(struct server *server)
{
    const struct module *module = &server->session->module;
    struct message start;
    if (!channel_receive(server->front, &start))
        return;
    server->asker = (struct asker){start.descriptor, await_answer, server};
    server->feed.asker = &server->asker;
    for (uint32_t probe = 0; probe < module->about.probe_count; probe++)
        server->has_conditions |= module->probes[probe].conditional;
    for (uint64_t end = UINT64_MAX;
         !server->is_over || (server->files.open_count && clock_nanoseconds() < end);) {
        if (server->files.jobs.count)
            serve_job(server);
        else
            take_news(server, -1, server->is_over ? TICK_MILLISECONDS : -1);
        if (server->is_over && end == UINT64_MAX)
            end = clock_nanoseconds() + MILLISECONDS(PTAP_PROCFS_LINGERING);
    }
}

/* libfuse and fusermount3 give their reasons on standard error. */
static bool mount_files(struct server *server, const char *folder, struct failure *failure)
{
    int errors = memfd_create("errors", MFD_CLOEXEC), own = dup(STDERR_FILENO);
    dup2(errors, STDERR_FILENO);
    bool is_mounted =
        (server->fuse = procfs_files_start(&server->files, &server->session->module)) &&
        fuse_session_mount(server->fuse, folder) == 0;
    dup2(own, STDERR_FILENO);
    if (is_mounted)
        return fcntl(fuse_session_fd(server->fuse), F_SETFL, O_NONBLOCK) == 0 ||
               fail(failure, "cannot serve %s: %m", folder);
    struct text reason = {0};
    lseek(errors, 0, SEEK_SET);
    file_read_descriptor(errors, &reason);
    failure_set(failure,
                "cannot mount the procfs files (%.*s). They need /dev/fuse, and CAP_SYS_ADMIN or "
                "the package fuse3; --metrics and ptap-ctl need neither",
                (int)strcspn(text_string(&reason), "\n"), text_string(&reason));
    text_release(&reason);
    return false;
}

/* Signals for the front end's group or for every ptap are the front end's to act on. The
   supervisor inherits the channel, so that does not close when the front end dies. */
static bool leave_front_end(struct server *server, struct failure *failure)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "ptap-procfs");
    umask(022);
    server->front_process = (int)syscall(SYS_pidfd_open, server->session->front, 0);
    return server->front_process >= 0 || fail(failure, "cannot serve the procfs files: %m");
}

void procfs_server_main(const struct session *session, int front)
{
    static struct server server;
    struct failure failure;
    int lock = -1;
    server = (struct server){.session = session, .front = front};
    char *folder =
        leave_front_end(&server, &failure)
            ? procfs_folder_claim(session->options->module_name, session->front, &lock, &failure)
            : NULL;
    bool is_ready = folder && mount_files(&server, folder, &failure);
    struct message answer = {is_ready ? MESSAGE_DONE : MESSAGE_ERROR, .descriptor = -1};
    text_add(&answer.body, is_ready ? folder : failure.message);
    channel_send(front, &answer, true);
    if (is_ready)
        serve(&server);
    /* Whoever still waits gets an error now. */
    if (server.fuse)
        fuse_session_destroy(server.fuse);
    if (folder && close(lock) == 0)
        procfs_folders_clear_up();
    _exit(0);
}
