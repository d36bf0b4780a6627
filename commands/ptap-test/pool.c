/* Runs jobs in parallel. Signals are blocked and waited for, so none can slip in between steps. */
#include "commands/ptap-test/pool.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const int interruptions[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};

struct worker {
    pid_t pid;
    struct job *job;
};

typedef VECTOR(struct worker) worker_list;

static void abandon_job(int number)
{
    /* NOLINTNEXTLINE(bugprone-signal-handler): it only calls kill(). */
    subprocess_kill_running();
    _exit(128 + number);
}

static void work(const struct job *job, const struct settings *settings, const sigset_t *signals)
{
    for (size_t i = 0; i < COUNT_OF(interruptions); i++)
        signal(interruptions[i], abandon_job);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_UNBLOCK, signals, NULL);
    job_run(job, settings);
    _exit(EXIT_SUCCESS);
}

static void start(worker_list *workers, struct job *job, const struct settings *settings,
                  const sigset_t *signals)
{
    fflush(stdout);
    pid_t pid = fork();
    if (pid == 0)
        work(job, settings, signals);
    if (pid > 0) {
        VECTOR_PUSH(workers, {pid, job});
    } else {
        perror("ptap-test: cannot start a process");
        job->has_ended = true;
    }
}

static void reap(worker_list *workers)
{
    for (size_t i = workers->count; i--;) {
        struct worker *worker = &workers->items[i];
        if (waitpid(worker->pid, NULL, WNOHANG) != 0) {
            worker->job->has_ended = true;
            VECTOR_DROP(workers, worker);
        }
    }
}

int pool_run(job_list *jobs, const struct settings *settings,
             void (*finish)(const struct job *job, void *data), void *data)
{
    sigset_t signals, before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(interruptions); i++)
        sigaddset(&signals, interruptions[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &before);

    worker_list workers = {0};
    int interruption = 0;
    for (size_t started = 0, finished = 0; finished < jobs->count && !interruption;) {
        while (started < jobs->count && workers.count < settings->jobs)
            start(&workers, &jobs->items[started++], settings, &signals);
        for (; finished < jobs->count && jobs->items[finished].has_ended; finished++)
            finish(&jobs->items[finished], data);
        int number = workers.count ? sigwaitinfo(&signals, NULL) : 0;
        interruption = number > 0 && number != SIGCHLD ? number : 0;
        reap(&workers);
    }
    VECTOR_EACH (worker, &workers) {
        kill(worker->pid, SIGTERM);
        waitpid(worker->pid, NULL, 0);
    }
    VECTOR_RELEASE(&workers);
    if (!interruption)
        sigprocmask(SIG_SETMASK, &before, NULL);
    return interruption;
}
