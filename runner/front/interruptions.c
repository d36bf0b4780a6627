/* The signals that the front end is sent. They have a thread of their own, since each of the others
   can be blocked on a pipe that nobody reads. The first ends the run in good order; a second means
   that the user will wait no longer. */
#include "runner/front/interruptions.h"

#include "runner/front/output/drain.h"
#include "runner/front/output/totals.h"
#include "runner/session/report.h"
#include "support/clock.h"

#include <errno.h>
#include <unistd.h>

enum {
    /* timeout(1) and shells send one request as two signals. In nanoseconds. */
    SAME_REQUEST = 200 * 1000 * 1000,
    NUDGE_INTERVAL = 100 * 1000 * 1000,
    /* After a second request, and then for saying what was lost. */
    LAST_SECONDS = 2,
    SECONDS_TO_REPORT = 1,
};

/* The thread outlives the run, since the command has more to print. */
static struct {
    pthread_mutex_t lock;
    struct front *front; /* or NULL */
    pthread_t main;
    sigset_t heard;
} minded = {.lock = PTHREAD_MUTEX_INITIALIZER};

void interruptions_block_harmless(sigset_t *former)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR2);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    sigaddset(&signals, ROUSING_SIGNAL);
    sigprocmask(SIG_BLOCK, &signals, former);
}

const sigset_t *interruptions_block_requests(void)
{
    static const int requests[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct sigaction hangup;
    sigemptyset(&minded.heard);
    sigaddset(&minded.heard, SIGUSR2);
    sigaddset(&minded.heard, ROUSING_SIGNAL);
    for (size_t index = 0; index < COUNT_OF(requests); index++)
        sigaddset(&minded.heard, requests[index]);
    sigprocmask(SIG_BLOCK, &minded.heard, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN) /* under nohup */
        sigdelset(&minded.heard, SIGHUP);
    return &minded.heard;
}

static void on_hurrying_signal(int signal)
{
    if (signal == SIGALRM)
        _exit(1); /* the supervisor restores the target by itself */
}

/* The rest of the output is counted instead of written. SIGURG wakes a thread from a write. */
static void hurry(struct front *front)
{
    __atomic_store_n(&front->sink.is_abandoned, true, __ATOMIC_SEQ_CST);
    pthread_kill(minded.main, SIGURG);
    pthread_mutex_lock(&front->lock);
    if (front->is_draining)
        pthread_kill(front->output, SIGURG);
    pthread_mutex_unlock(&front->lock);
}

static _Noreturn void give_up(struct front *front)
{
    report_losses(front);
    report(front->session->options, SEVERITY_ERROR, "interrupted before the script had ended");
    _exit(1);
}

static void *mind(void *unused)
{
    for (uint64_t asked = 0, deadline = 0;;) {
        int signal = sigtimedwait(&minded.heard, NULL,
                                  deadline ? &(struct timespec){0, NUDGE_INTERVAL} : NULL);
        bool is_request = signal > 0 && signal != SIGUSR2 && signal != ROUSING_SIGNAL;
        bool is_first = is_request && !asked;
        uint64_t now = clock_nanoseconds();
        if (is_first)
            asked = now;
        /* One hangup comes from both the shell and the kernel, and leaves nobody to be impatient.
         */
        if (is_request && signal != SIGHUP && !deadline && now - asked > SAME_REQUEST) {
            deadline = now + LAST_SECONDS * 1000000000ULL;
            alarm(LAST_SECONDS + SECONDS_TO_REPORT);
        }
        pthread_mutex_lock(&minded.lock);
        struct front *front = minded.front;
        if (front && signal == SIGUSR2)
            drain_set(front, &front->switch_wanted);
        if (front && signal == ROUSING_SIGNAL)
            drain_rouse(front);
        if (front && is_first)
            channel_tell(front->supervisor, MESSAGE_STOP, 0);
        if (front && deadline)
            (now < deadline ? hurry : give_up)(front);
        pthread_mutex_unlock(&minded.lock);
    }
    return unused;
}

bool interruptions_start(struct front *front)
{
    struct sigaction action = {.sa_handler = on_hurrying_signal};
    pthread_t thread;
    sigaction(SIGALRM, &action, NULL);
    sigaction(SIGURG, &action, NULL);
    sigaddset(&action.sa_mask, SIGALRM);
    sigaddset(&action.sa_mask, SIGURG);
    sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL);
    minded.front = front;
    minded.main = pthread_self();
    errno = pthread_create(&thread, NULL, mind, NULL) ?: pthread_detach(thread);
    return !errno;
}

void interruptions_forget_run(void)
{
    pthread_mutex_lock(&minded.lock);
    minded.front = NULL;
    pthread_mutex_unlock(&minded.lock);
}
