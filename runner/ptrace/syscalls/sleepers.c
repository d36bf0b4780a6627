/* When a thread's timed wait began. The kernel does not say, but the scheduler knows when the
   thread last ran, until a pause wakes it. That is never earlier than the truth, so no wait is
   ended early. */
#include "runner/ptrace/syscalls/sleepers.h"

#include "runner/ptrace/syscalls/time_limits.h"
#include "support/clock.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    STAT_PROCESSOR = 39,
};

struct schedule {
    uint64_t last_ran; /* by its processor's clock, which has a zero of its own */
    uint64_t switches;
};

static const char *value_of(const struct text *text, const char *name)
{
    const char *line = strstr(text->bytes, name), *colon = line ? strchr(line, ':') : NULL;
    return colon ? colon + 1 : "0";
}

static bool read_schedule(pid_t task, struct schedule *schedule)
{
    struct text text = {0};
    char *fraction;
    if (!task_read_entry(task, "sched", &text))
        return false;
    schedule->last_ran = MILLISECONDS(strtoull(value_of(&text, "\nse.exec_start"), &fraction, 10));
    schedule->last_ran += *fraction == '.' ? strtoull(fraction + 1, NULL, 10) : 0;
    schedule->switches = strtoull(value_of(&text, "\nnr_voluntary_switches"), NULL, 10);
    text_release(&text);
    return schedule->last_ran;
}

static long processor_of(pid_t task)
{
    uint64_t fields[TASK_STAT_FIELDS] = {0};
    return task_read_own_stat(task, fields) ? (long)fields[STAT_PROCESSOR] : -1;
}

/* The monotonic time less that processor's, which is found by running there; or 0. */
static uint64_t clock_offset_of(long processor)
{
    cpu_set_t allowed, only;
    struct schedule own;
    CPU_ZERO(&only);
    CPU_SET(processor, &only);
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || !CPU_ISSET(processor, &allowed) ||
        sched_setaffinity(0, sizeof only, &only) != 0)
        return 0;
    /* This brings the scheduler's record up to date. */
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &(struct timespec){0});
    uint64_t offset = read_schedule(gettid(), &own) ? clock_nanoseconds() - own.last_ran : 0;
    sched_setaffinity(0, sizeof allowed, &allowed);
    return offset;
}

static bool may_be_in_timed_wait(const struct thread *thread)
{
    struct text text = {0};
    char *end;
    if (is_stopped(thread) || is_gone(thread) || thread->program.call.limit.deadline ||
        thread->program.call.entry_time || !task_read_entry(thread->tid, "syscall", &text))
        return false;
    long number = strtol(text.bytes, &end, 10);
    bool is_in_call = end != text.bytes;
    text_release(&text);
    return is_in_call && time_limits_may_apply(number);
}

static void note(struct thread *thread, uint64_t offsets[CPU_SETSIZE])
{
    struct schedule schedule;
    if (!may_be_in_timed_wait(thread) || !read_schedule(thread->tid, &schedule))
        return;
    long processor = processor_of(thread->tid);
    if (processor < 0 || processor >= CPU_SETSIZE)
        return;
    if (!offsets[processor])
        offsets[processor] = clock_offset_of(processor);
    if (offsets[processor])
        thread->sleep = (struct sleep){offsets[processor] + schedule.last_ran, schedule.switches};
}

void sleepers_note(const struct space *space)
{
    uint64_t offsets[CPU_SETSIZE] = {0};
    VECTOR_EACH (thread, &space->threads)
        note(*thread, offsets);
}

void sleepers_note_before_wakeups(const struct process *process)
{
    uint64_t offsets[CPU_SETSIZE] = {0};
    VECTOR_EACH (thread, &process->space->threads)
        if ((*thread)->process == process &&
            !((*thread)->program.call.stops & CALL_STOPS_FOR_WAKEUPS))
            note(*thread, offsets);
}

/* It is the same wait if the thread has gone to sleep only once since, to stop. */
uint64_t sleepers_start_of_wait(struct thread *thread)
{
    struct sleep sleep = thread->sleep;
    struct schedule schedule;
    thread->sleep.since = 0;
    if (thread->program.call.entry_time)
        return thread->program.call.entry_time;
    return sleep.since && sleep.since < clock_nanoseconds() &&
                   read_schedule(thread->tid, &schedule) && schedule.switches == sleep.switches + 1
               ? sleep.since
               : 0;
}
