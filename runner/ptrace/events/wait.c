/* The one place where the supervisor waits, and where what threads report is sorted. */
#include "runner/ptrace/parts.h"
#include "support/clock.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SYSCALL_STOP = SIGTRAP | 0x80,
    /* Reports handled in one go, so that a busy target cannot keep the main loop from its turn. */
    BATCH = 64,
};

/* The thread was interrupted, has just been created, or has been stopped by job control. */
static void on_rest(struct supervisor *supervisor, struct thread *thread, bool by_job_control)
{
    const struct space *space = thread->process->space;
    restart_if_cut_short(thread);
    if (restart_ask_thread(supervisor, thread))
        by_job_control = thread->group_stopped;
    if (!thread->stopped)
        return;
    if (thread->astray)
        leave_no_more(thread);
    if (thread->leaving.overdue && is_in_handler(supervisor, thread)) {
        say_warning(&supervisor->run, "a handler in thread %d did not end, and was cut short",
                    thread->tid);
        leave_handler_undone(supervisor, thread);
    }
    /* A trap or fault of ptap's making must be dealt with before its cause can go away, or the
       thread is moved from it. */
    thread->awaits_signal = space->loaded && has_forced_signal_pending(thread);
    /* Stopped in a handler, it would keep its locks. */
    if (!thread->leaving.active && !thread->awaits_signal && (by_job_control || space->draining))
        leave_now(supervisor, thread, false);
    thread->group_stopped = by_job_control && !thread->leaving.active && !thread->awaits_signal;
    thread->stop_again = by_job_control && !thread->group_stopped;
    if (thread_must_run(thread)) {
        thread_resume(supervisor, thread, 0);
        return;
    }
    if (space->pausing && !space->released) {
        thread->parked = true;
        return;
    }
    if (!space->attached || space->updated)
        remote_begin(supervisor, thread);
    samples_take(supervisor, thread);
    thread_resume(supervisor, thread, 0);
}

static void on_syscall(struct supervisor *supervisor, struct thread *thread)
{
    struct __ptrace_syscall_info info = {0};
    /* It has just been killed, and is neither entering a call nor leaving one. */
    if (ptrace(PTRACE_GET_SYSCALL_INFO, thread->tid, sizeof info, &info) < 0 && errno == ESRCH) {
        thread->stopped = false;
        return;
    }
    if (info.op == PTRACE_SYSCALL_INFO_NONE && is_running(&supervisor->run))
        say_error(&supervisor->run,
                  "the kernel does not tell of thread %d's system calls, as "
                  "PTRACE_GET_SYSCALL_INFO should",
                  thread->tid);
    bool entering = info.op == PTRACE_SYSCALL_INFO_ENTRY;
    if (thread->leaving.active) {
        thread_resume(supervisor, thread, leave_on_syscall(supervisor, thread, entering));
        return;
    }
    if (!is_in_handler(supervisor, thread)) {
        /* This stop has cancelled an interrupt that came before it, but not one that came after.
           With a second, it is known at the end of the call that there was one. */
        thread->stop_again |= entering && thread->interrupted;
        leave_if_at_rest(supervisor, thread);
        tracing_on_syscall(supervisor, thread, entering);
        restart_on_syscall(thread, entering);
        if (!entering)
            wakeups_on_exit(thread);
        /* A script sees the program's own call, not one that stands in for it. */
        if (entering)
            remote_on_syscall(supervisor, thread, entering);
        calls_on_syscall(supervisor, thread, entering);
        if (!thread->stopped)
            return;
        if (!entering)
            remote_on_syscall(supervisor, thread, entering);
    }
    thread_resume(supervisor, thread, 0);
}

static void on_stop(struct supervisor *supervisor, struct thread *thread, int status)
{
    int signal = WSTOPSIG(status), event = status >> 16;
    thread->stopped = true;
    thread->parked = thread->group_stopped = thread->awaits_signal = thread->in_vfork = false;
    thread->machine_known = thread->machine_changed = false;
    if (event == PTRACE_EVENT_STOP)
        on_rest(supervisor, thread, signal != SIGTRAP);
    else if (event == PTRACE_EVENT_EXIT)
        on_exit_stop(supervisor, thread);
    else if (event == PTRACE_EVENT_VFORK_DONE)
        thread_resume(supervisor, thread, 0);
    else if (event)
        on_clone(supervisor, thread, event);
    else if (signal == SYSCALL_STOP)
        on_syscall(supervisor, thread);
    else
        on_signal(supervisor, thread, signal);
}

static void on_report(struct supervisor *supervisor, pid_t tid, int status)
{
    struct thread *thread = thread_find(supervisor, tid);
    /* A stray has more to report only if it is killed. */
    if (!thread)
        strays_take(supervisor, tid, &(struct report){0});
    if (!WIFSTOPPED(status)) {
        if (tid == supervisor->helper)
            supervisor->helper_status = status;
        if (thread)
            on_death(supervisor, thread);
        if (tid == supervisor->run.target && supervisor->run.options->command)
            launch_on_exit(&supervisor->run, status);
    } else if (status >> 16 == PTRACE_EVENT_EXEC) {
        on_exec(supervisor, tid);
    } else if (thread) {
        /* A signal is reported again if its thread has had to wait for the helper. */
        if (!thread->resume_due || status >> 16)
            on_stop(supervisor, thread, status);
    } else if (status >> 16 == PTRACE_EVENT_EXIT) {
        ptrace(PTRACE_DETACH, tid, 0, 0);
    } else {
        strays_add(supervisor, tid, status);
    }
}

/* Until a stop has been collected, the kernel delivers its signal by itself if the tracer dies. So
   signals are only looked at; resuming the thread ends the report. */
static bool can_stay_uncollected(const struct supervisor *supervisor, const siginfo_t *info)
{
    const struct thread *thread = thread_find(supervisor, info->si_pid);
    return info->si_code == CLD_TRAPPED && info->si_status < NSIG && thread && !thread->jobs;
}

/* From the thread, or from any if that is 0. */
static bool next_report(struct supervisor *supervisor, pid_t tid, struct report *report)
{
    if (supervisor->postponed.count) {
        *report = supervisor->postponed.items[0];
        memmove(supervisor->postponed.items, supervisor->postponed.items + 1,
                --supervisor->postponed.count * sizeof *report);
        return true;
    }
    siginfo_t info = {0};
    if (waitid(tid ? P_PID : P_ALL, tid, &info, WEXITED | __WALL | WNOHANG | WNOWAIT) != 0 ||
        !info.si_pid)
        return false;
    *report = (struct report){.tid = info.si_pid, .status = W_STOPCODE(info.si_status)};
    return can_stay_uncollected(supervisor, &info) ||
           waitpid(info.si_pid, &report->status, __WALL | WNOHANG) > 0;
}

static bool take_reports(struct supervisor *supervisor)
{
    struct report report;
    int count = 0;
    for (; count < BATCH && next_report(supervisor, 0, &report); count++)
        on_report(supervisor, report.tid, report.status);
    /* The kernel tells of the youngest first, so the others get their turn only by name. */
    for (int left = count == BATCH ? BATCH : 0; left > 0 && supervisor->threads.count; left--) {
        pid_t tid = supervisor->threads.items[supervisor->turn++ % supervisor->threads.count]->tid;
        if (next_report(supervisor, tid, &report))
            on_report(supervisor, report.tid, report.status);
    }
    return count > 0;
}

static void on_front_readable(struct supervisor *supervisor)
{
    struct message message;
    if (!channel_receive(supervisor->run.front, &message)) {
        close(supervisor->run.front);
        supervisor->run.front = -1;
    } else if (message.kind != MESSAGE_STOP) {
        VECTOR_PUSH(&supervisor->controls, message);
        return;
    }
    message_release(&message);
    stop_running(&supervisor->run);
}

static void on_signals_readable(struct supervisor *supervisor)
{
    struct signalfd_siginfo infos[4];
    ssize_t size = read(supervisor->signals, infos, sizeof infos);
    for (ssize_t index = 0; index < size / (ssize_t)sizeof *infos; index++)
        if (infos[index].ssi_signo != SIGCHLD)
            stop_running(&supervisor->run);
}

void events_wait(struct supervisor *supervisor, uint64_t deadline)
{
    enum {
        SIGNALS,
        FRONT,
        DOORBELL,
        OPENINGS,
        EVENTS,
        FINISHING,
        SOURCES
    };
    helper_check(supervisor);
    bool busy = take_reports(supervisor);
    uint64_t now = clock_nanoseconds(), wait = busy || deadline < now ? 0 : deadline - now;
    struct pollfd sources[SOURCES] = {
        [SIGNALS] = {supervisor->signals, POLLIN, 0},
        [FRONT] = {supervisor->run.front, POLLIN | (supervisor->run.outbox.count ? POLLOUT : 0), 0},
        [DOORBELL] = {supervisor->doorbell, POLLIN, 0},
        [OPENINGS] = {supervisor->openings, POLLIN, 0},
        [EVENTS] = {supervisor->helper_events, POLLIN, 0},
        [FINISHING] = {supervisor->helper_finishing, POLLIN, 0},
    };
    if (ppoll(sources, SOURCES, &(struct timespec){wait / 1000000000, wait % 1000000000}, NULL) <=
        0)
        return;
    uint64_t rings;
    if (sources[SIGNALS].revents) {
        on_signals_readable(supervisor);
        take_reports(supervisor);
    }
    if (sources[FRONT].revents & POLLOUT)
        outbox_flush(&supervisor->run, false);
    if (sources[FRONT].revents & ~POLLOUT)
        on_front_readable(supervisor);
    if (sources[DOORBELL].revents && read(supervisor->doorbell, &rings, sizeof rings) > 0)
        supervisor->rung = true;
    if (sources[OPENINGS].revents)
        watch_on_readable(supervisor);
    if (sources[EVENTS].revents)
        helper_on_readable(supervisor, supervisor->helper_events);
    if (sources[FINISHING].revents && supervisor->helper_finishing >= 0)
        helper_on_readable(supervisor, supervisor->helper_finishing);
}
