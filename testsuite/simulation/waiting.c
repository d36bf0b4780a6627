/* The supervisor's waits, during which the model runs, and its clock. */
#include "testsuite/simulation/model.h"
#include "testsuite/simulation/wrapped.h"

#include <errno.h>
#include <sys/signalfd.h>

#define SECOND MILLISECONDS(1000)

/* Any task that has something to report may be the one that is reported. */
static struct model_task *find_report(pid_t tid, bool wants_deaths)
{
    struct model_task *found = NULL;
    unsigned count = 0;
    driver_interleave();
    TASK_EACH (task)
        if (task->is_traced && (tid <= 0 || task->tid == tid) &&
            (task->state == MODEL_TRAPPED ? !task->is_collected
                                          : wants_deaths && model_can_be_reaped(task)) &&
            !model_choose(++count))
            found = task;
    return found;
}

static int collect(struct model_task *task)
{
    task->is_collected = true;
    task->has_replaced_leader = false;
    if (task->state == MODEL_TRAPPED)
        return task->status;
    model_reap(task);
    return 0;
}

int __wrap_waitid(idtype_t kind, id_t tid, siginfo_t *info, int options)
{
    struct model_task *task = find_report(kind == P_PID ? (pid_t)tid : 0, options & WEXITED);
    if (kind == P_PID && !(model_find((pid_t)tid) && model_find((pid_t)tid)->is_traced)) {
        errno = ECHILD;
        return -1;
    }
    bool is_trapped = task && task->state == MODEL_TRAPPED;
    info->si_signo = task ? SIGCHLD : 0;
    info->si_pid = task ? task->tid : 0;
    info->si_code = is_trapped ? CLD_TRAPPED : CLD_EXITED;
    info->si_status = is_trapped ? task->status >> 8 : 0;
    if (task && !(options & WNOWAIT))
        collect(task);
    return 0;
}

pid_t __wrap_waitpid(pid_t tid, int *status, int options)
{
    model_require(options & WNOHANG, tid, "the supervisor never blocks in a wait");
    struct model_task *task = find_report(tid, true);
    if (task)
        *status = collect(task);
    return task ? task->tid : 0;
}

static uint64_t deadline_after(const struct timespec *limit)
{
    return model.now + limit->tv_sec * SECOND + limit->tv_nsec;
}

static pid_t take_sigchld(void)
{
    pid_t sender = model.sigchld;
    model.sigchld = 0;
    return sender;
}

ssize_t __wrap_read(int descriptor, void *bytes, size_t size)
{
    if (!model.supervisor || descriptor != model.supervisor->signals)
        return __real_read(descriptor, bytes, size);
    struct signalfd_siginfo *info = bytes;
    driver_interleave();
    *info = (struct signalfd_siginfo){.ssi_signo = SIGCHLD, .ssi_pid = take_sigchld()};
    return sizeof *info;
}

int __wrap_sigtimedwait(const sigset_t *signals, siginfo_t *info, const struct timespec *limit)
{
    (void)signals;
    for (uint64_t deadline = deadline_after(limit); model.now < deadline; driver_step())
        if ((info->si_pid = take_sigchld()))
            return SIGCHLD;
    errno = EAGAIN;
    return -1;
}

static bool is_readable(int descriptor)
{
    if (descriptor == model.supervisor->signals)
        return model.sigchld;
    if (descriptor == primary_of(model.supervisor)->run.front)
        return driver_wants_end();
    if (descriptor == model.supervisor->doorbell)
        return driver_asks_for_work();
    return model_helper_has_answer(descriptor);
}

int __wrap_ppoll(struct pollfd *sources, nfds_t count, const struct timespec *limit,
                 const sigset_t *mask)
{
    (void)mask;
    for (uint64_t deadline = deadline_after(limit);;) {
        int ready = 0;
        driver_step();
        for (struct pollfd *source = sources; source < sources + count; source++) {
            source->revents = source->fd >= 0 && is_readable(source->fd) ? POLLIN : 0;
            ready += source->revents != 0;
        }
        if (ready || model.now >= deadline)
            return ready;
    }
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    *time = (struct timespec){model.now / SECOND, model.now % SECOND};
    return 0;
}
