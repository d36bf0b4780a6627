/* To ask for any thread's report, a *poll*, has the kernel go through all that are traced. So
   threads are asked by name: the one that SIGCHLD names, and those that are *expected*, because
   they were interrupted or have stopped lately. But a SIGCHLD that comes while another is pending
   is lost, so a poll must follow each. Among many threads it waits for an interval, and serves many
   signals. */
#include "runner/ptrace/threads/reports.h"

#include "runner/ptrace/threads/records.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#define EXPECTING_TIME MILLISECONDS(10)
#define INTERVAL_FOR_EACH 4000 /* nanoseconds: about a hundred times what it adds to a poll */
#define LONGEST_INTERVAL MILLISECONDS(20)
#define IDLE_INTERVAL MILLISECONDS(100)
#define CROWDED_TIME MILLISECONDS(1)

enum {
    FEW_THREADS = 64, /* a poll then costs about as much as asking for a few */
    MOST_MISSES = 4,
    MOST_PUT_ASIDE = 4,
    MOST_BETWEEN_POLLS = 64,
    /* After a lost signal, so many polls come so many times sooner, since others may follow. */
    EAGER_POLLS = 16,
    EAGERNESS = 8,
};

static void begin_round(struct asking *asking)
{
    asking->unasked = asking->expected.count - asking->first;
    asking->misses = 0;
}

static void enqueue(struct asking *asking, struct thread *thread)
{
    if (!thread->is_expected)
        VECTOR_PUSH(&asking->expected, thread->tid);
    thread->is_expected = true;
}

static pid_t dequeue(struct asking *asking)
{
    pid_t *items = asking->expected.items, tid = items[asking->first++];
    if (asking->first * 2 >= asking->expected.count) {
        asking->expected.count -= asking->first;
        memmove(items, items + asking->first, asking->expected.count * sizeof *items);
        asking->first = 0;
    }
    return tid;
}

static struct asking *asking_for(const struct thread *thread)
{
    return &thread->process->space->supervisor->asking;
}

void reports_expect(struct thread *thread)
{
    thread->expected_until = clock_nanoseconds() + EXPECTING_TIME;
    enqueue(asking_for(thread), thread);
}

void reports_await(struct thread *thread)
{
    thread->owes_report = true;
    enqueue(asking_for(thread), thread);
}

void reports_await_newborn(struct thread *thread)
{
    reports_await(thread);
    reports_expect(thread);
    begin_round(asking_for(thread));
}

void reports_note_signal(struct supervisor *supervisor, pid_t sender)
{
    struct asking *asking = &supervisor->asking;
    struct thread *unasked =
        asking->named == sender ? NULL : thread_find(supervisor, asking->named);
    if (unasked)
        enqueue(asking, unasked);
    asking->named = sender;
    asking->is_poll_owed = true;
    begin_round(asking);
}

static uint64_t full_interval(const struct supervisor *supervisor)
{
    uint64_t count = threads_count(supervisor), interval = count * INTERVAL_FOR_EACH;
    return count <= FEW_THREADS ? 0 : interval < LONGEST_INTERVAL ? interval : LONGEST_INTERVAL;
}

static uint64_t next_poll(const struct supervisor *supervisor)
{
    const struct asking *asking = &supervisor->asking;
    return asking->last_poll + (!asking->is_poll_owed ? IDLE_INTERVAL
                                                      : full_interval(supervisor) /
                                                            (asking->eager_polls ? EAGERNESS : 1));
}

static bool is_in_round(const struct asking *asking)
{
    return asking->unasked && asking->misses < MOST_MISSES;
}

uint64_t reports_due(const struct supervisor *supervisor)
{
    const struct asking *asking = &supervisor->asking;
    if (supervisor->postponed.count || asking->named || is_in_round(asking))
        return 0;
    /* A poll that is not owed can wait for the main loop's tick, and needs no wake-up of its own.
     */
    return next_poll(supervisor) + (asking->is_poll_owed ? 0 : IDLE_INTERVAL);
}

/* Until a stop has been collected, the kernel delivers its signal by itself if the tracer dies. So
   signals are only looked at; resuming the thread ends the report. */
static bool can_stay_uncollected(const struct supervisor *supervisor, const siginfo_t *info)
{
    const struct thread *thread = thread_find(supervisor, info->si_pid);
    return info->si_code == CLD_TRAPPED && info->si_status < NSIG && thread && !has_jobs(thread);
}

static bool peek(pid_t tid, siginfo_t *info)
{
    return waitid(tid ? P_PID : P_ALL, tid, info, WEXITED | __WALL | WNOHANG | WNOWAIT) == 0;
}

bool reports_may_come_from(pid_t tid)
{
    return peek(tid, &(siginfo_t){0});
}

enum taking {
    NOTHING,
    LOOKED_AT,
    COLLECTED,
};

/* From that task, or from any if `tid` is 0. */
static enum taking take(const struct supervisor *supervisor, pid_t tid, struct report *report)
{
    siginfo_t info = {0};
    if (!peek(tid, &info) || !info.si_pid)
        return NOTHING;
    *report = (struct report){.tid = info.si_pid, .status = W_STOPCODE(info.si_status)};
    if (can_stay_uncollected(supervisor, &info))
        return LOOKED_AT;
    return waitpid(info.si_pid, &report->status, __WALL | WNOHANG) > 0 ? COLLECTED : NOTHING;
}

static bool take_named(struct supervisor *supervisor, struct report *report)
{
    pid_t named = supervisor->asking.named;
    supervisor->asking.named = 0;
    return named && take(supervisor, named, report);
}

/* A thread that has nothing to report goes to the back, and its SIGCHLD begins another round. */
static bool take_expected(struct supervisor *supervisor, struct report *report)
{
    struct asking *asking = &supervisor->asking;
    while (is_in_round(asking)) {
        struct thread *thread = thread_find(supervisor, dequeue(asking));
        asking->unasked--;
        if (!thread)
            continue;
        thread->is_expected = false;
        bool has_report = take(supervisor, thread->tid, report);
        bool is_awaited = !has_report && !is_stopped(thread) && thread->owes_report;
        if (is_awaited || clock_nanoseconds() < thread->expected_until)
            enqueue(asking, thread);
        if (has_report)
            return true;
        asking->misses += thread->is_expected;
    }
    return false;
}

/* A poll tells of the youngest thread that has a report. If that goes on for long, as when busy
   threads hide an older one or job control stops them all, each gets its turn by name. */
static void note_crowding(struct supervisor *supervisor, uint64_t now, uint64_t interval)
{
    struct asking *asking = &supervisor->asking;
    asking->crowded_since = asking->crowded_since ?: now;
    if (now - asking->crowded_since < CROWDED_TIME + 2 * interval)
        return;
    asking->crowded_since = 0;
    VECTOR_EACH (thread, &supervisor->threads)
        enqueue(asking, *thread);
    begin_round(asking);
}

static bool take_postponed(struct supervisor *supervisor, struct report *report)
{
    if (!supervisor->postponed.count)
        return false;
    *report = supervisor->postponed.items[0];
    memmove(supervisor->postponed.items, supervisor->postponed.items + 1,
            --supervisor->postponed.count * sizeof *report);
    return true;
}

/* A busy thread that went on at once would be the next poll's answer too. So among many threads,
   a few reports are put aside until a poll finds none. A signal's is not collected, and ends that.
 */
static bool take_by_poll(struct supervisor *supervisor, struct report *report)
{
    struct asking *asking = &supervisor->asking;
    uint64_t now = clock_nanoseconds(), interval = full_interval(supervisor);
    bool has_found_lost = false;
    if (now < next_poll(supervisor))
        return false;
    asking->last_poll = now;
    asking->since_poll = 0;
    for (enum taking taking; (taking = take(supervisor, 0, report));) {
        const struct thread *thread = thread_find(supervisor, report->tid);
        has_found_lost |= thread && !thread->is_expected;
        asking->eager_polls = has_found_lost ? EAGER_POLLS : asking->eager_polls;
        if (taking == COLLECTED)
            reports_postpone(supervisor, report);
        if (!interval || taking == LOOKED_AT || supervisor->postponed.count >= MOST_PUT_ASIDE) {
            asking->last_poll = has_found_lost ? 0 : now; /* there may be many more */
            note_crowding(supervisor, now, interval);
            return take_postponed(supervisor, report) || taking == LOOKED_AT;
        }
    }
    asking->eager_polls -= asking->eager_polls > 0;
    asking->crowded_since = 0;
    asking->is_poll_owed = false;
    return take_postponed(supervisor, report);
}

bool reports_next(struct supervisor *supervisor, struct report *report)
{
    struct asking *asking = &supervisor->asking;
    if (!take_postponed(supervisor, report) &&
        !(asking->since_poll >= MOST_BETWEEN_POLLS && take_by_poll(supervisor, report)) &&
        !take_named(supervisor, report) && !take_expected(supervisor, report) &&
        !take_by_poll(supervisor, report))
        return false;
    asking->since_poll++;
    /* The death of a first thread can be collected once the last of the others has been. */
    asking->is_poll_owed = true;
    return true;
}

/* A thread that calls exec takes the first thread's id. An answer to that thread's last stop would
   then go to the wrong thread. */
void reports_postpone(struct supervisor *supervisor, const struct report *report)
{
    size_t kept = 0;
    VECTOR_EACH (earlier, &supervisor->postponed)
        if (report->status >> 16 != PTRACE_EVENT_EXEC || earlier->tid != report->tid ||
            !WIFSTOPPED(earlier->status))
            supervisor->postponed.items[kept++] = *earlier;
    supervisor->postponed.count = kept;
    VECTOR_PUSH(&supervisor->postponed, *report);
}

void reports_put_back(struct supervisor *supervisor, const struct report *report)
{
    VECTOR_PUSH(&supervisor->postponed, *report);
    struct report *items = supervisor->postponed.items;
    memmove(items + 1, items, (supervisor->postponed.count - 1) * sizeof *items);
    items[0] = *report;
}
