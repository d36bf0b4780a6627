/* A perf event is used only if it may count time in the kernel too. Otherwise the process gets a
   timer on the thread's CPU clock, which needs no privilege, but which the kernel looks at only at
   its ticks. */
#include "runner/ptrace/remote/samplers.h"

#include "runner/ptrace/signals/summons.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/space/seccomp.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"
#include "support/proc/usage.h"
#include "support/random.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>

#define SECOND MILLISECONDS(1000)
/* The ring of a thread that is not stopped has room for at least so much of its time. */
#define RING_TIME MILLISECONDS(250)

enum {
    SMALL_RING = 4 * PTAP_PAGE_SIZE,
    LOOKOUT_RING = 2 * PTAP_PAGE_SIZE, /* a record holds a path */
    SMALL_COPY = 512,
    LEAST_LARGE_RING = 2 << 20,
    RECORD_OVERHEAD = 512,
    /* The event stops counting when so many of its summonses are unanswered, as in a long system
       call. */
    MOST_SUMMONSES = 256,
};

static struct perf_event_attr clock_attributes(uint64_t period, size_t copy_size)
{
    return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = period,
                                    .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN |
                                                   PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                    .sample_regs_user = machine_perf_registers,
                                    .sample_stack_user = copy_size,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC,
                                    .exclude_callchain_user = 1};
}

/* A random first period gives a thread that is shorter than a period its fair chance. */
static bool open_event(struct thread *thread, struct perf_ring *ring, int signal)
{
    struct perf_event_attr attributes =
        clock_attributes(1 + random_number() % thread->sampler.period, SMALL_COPY);
    attributes.disabled = 1;
    if (!perf_ring_open(ring, summons_open_event(&attributes, thread, signal), SMALL_RING))
        return false;
    ioctl(ring->event, PERF_EVENT_IOC_REFRESH, 1);
    thread->sampler.has_fired = false;
    thread->sampler.kind = SAMPLER_EVENT;
    return true;
}

static uint64_t tick_length(void)
{
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return tick.tv_nsec ?: 1;
}

static struct timespec timespec_of(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
}

/* As pthread_getcpuclockid() makes it. */
static clockid_t cpu_clock_of(pid_t thread)
{
    enum {
        OF_THREAD = 4,
        SCHEDULED_TIME = 2
    };
    return (clockid_t)(~(unsigned)thread << 3) | OF_THREAD | SCHEDULED_TIME;
}

/* The thread's id in its own pid namespace; or 0, with the reason why it can have no timer. */
static pid_t prepare_timer(struct sampler_starter *starter, const struct thread *thread,
                           struct failure *failure)
{
    const struct thread *caller = starter->injection.thread;
    struct task_status status;
    if (!caller ||
        (!starter->may_create_timers && !task_read_status(caller->tid, &starter->status, NULL)))
        return fail(failure, "it has exited");
    if (!starter->may_create_timers &&
        !seccomp_check(caller, &starter->status, SECCOMP_TIMING, failure))
        return 0;
    starter->may_create_timers = true;
    if (thread == caller)
        return starter->status.inner_tid;
    if (!starter->status.nested)
        return thread->tid;
    return task_read_status(thread->tid, &status, NULL) ? status.inner_tid
                                                        : fail(failure, "it has exited");
}

/* The first sample is due at a random tick of the first period. */
static bool create_timer(struct sampler_starter *starter, struct thread *thread, int signal,
                         struct failure *failure)
{
    struct injection *injection = &starter->injection;
    struct sampler *sampler = &thread->sampler;
    const struct space *space = thread->process->space;
    pid_t inner_tid = prepare_timer(starter, thread, failure);
    if (!inner_tid)
        return false;
    uint64_t tick = tick_length(), first = random_number() % sampler->period / tick * tick + 1;
    struct {
        struct sigevent event;
        struct itimerspec times;
        int timer;
    } data = {{.sigev_value.sival_int = SUMMONS_MARK,
               .sigev_signo = signal,
               .sigev_notify = SIGEV_THREAD_ID,
               ._sigev_un._tid = inner_tid},
              {timespec_of(sampler->period), timespec_of(first)},
              0};
    _Static_assert(sizeof data <= MACHINE_SCRATCH_SIZE, "it fits");
    uint64_t scratch = inject_scratch(injection), timer = scratch + offsetof(typeof(data), timer);
    if (!scratch || !space_write(space, scratch, &data, sizeof data))
        return fail(failure, "it cannot be made to run a system call");
    long result = INJECT(injection, SYS_timer_create, cpu_clock_of(inner_tid), scratch, timer);
    if (result == 0 && space_read(space, timer, &sampler->timer, sizeof sampler->timer)) {
        sampler->kind = SAMPLER_TIMER;
        sampler->counted_until = usage_cpu_time(thread->tid);
        result = INJECT(injection, SYS_timer_settime, sampler->timer, 0,
                        scratch + offsetof(typeof(data), times), 0);
    }
    return result == 0 || fail(failure, "it cannot be given a timer: %s", strerror((int)-result));
}

void samplers_tidy(struct injection *injection)
{
    struct thread *thread = injection->thread;
    if (!thread || !thread->process->idle_timers.count || !seccomp_allows_timing(thread, NULL))
        return;
    for (numbers *idle = &thread->process->idle_timers; idle->count; idle->count--) {
        long result = INJECT(injection, SYS_timer_delete, VECTOR_LAST(idle));
        if (result != 0 && result != -EINVAL)
            return;
    }
}

bool sampler_start(struct sampler_starter *starter, struct thread *thread, uint64_t period,
                   struct failure *failure)
{
    thread->sampler.period = period;
    int signal = summons_prepare(&starter->injection, failure);
    return signal && (open_event(thread, &thread->sampler.ring, signal) ||
                      create_timer(starter, thread, signal, failure));
}

bool sampler_has_seen_mapping(const struct sampler *sampler)
{
    return !perf_ring_is_empty(&sampler->lookout);
}

bool sampler_has_overflowed(const struct thread *thread, const siginfo_t *info)
{
    const struct sampler *sampler = &thread->sampler;
    const struct perf_ring *ring =
        sampler->kind == SAMPLER_EVENT ? &sampler->ring : &sampler->lookout;
    struct task_status status;
    return info->si_signo == SIGIO && info->si_code == SI_KERNEL && ring->page &&
           task_read_status(thread->tid, &status, NULL) && !(status.caught_signals & BIT(SIGIO)) &&
           (!perf_ring_is_empty(ring) || !status.signal_room);
}

/* The first stands for a whole tick, since the time after a thread's last tick gets no sample. A
   page fault cannot be told from the code that caused it. */
bool sampler_read_timer(struct thread *thread, const siginfo_t *info, struct sample *sample)
{
    struct sampler *sampler = &thread->sampler;
    if (sampler->kind != SAMPLER_TIMER || info->si_timerid != sampler->timer)
        return false;
    uint64_t tick = tick_length(), period = sampler->period ?: tick;
    *sample = (struct sample){.periods = 1 + (uint64_t)info->si_overrun,
                              .is_in_kernel = machine_call_number(thread_machine(thread)) >= 0};
    if (!sampler->has_fired && period < tick)
        sample->periods = (tick + random_number() % period) / period;
    sampler->counted_until += (int64_t)(sample->periods * period);
    int64_t *uncounted = &thread->process->uncounted_time;
    if (!sampler->has_fired && *uncounted > 0) {
        sample->periods += *uncounted / period;
        *uncounted %= (int64_t)period;
    }
    sampler->has_fired = true;
    return true;
}

/* On a contended processor a short thread tends to start just after a tick, and to end before the
   next. So the first sample of another new thread makes up for what is missing. */
void sampler_note_exit(struct thread *thread)
{
    /* A thread that ends in any other way ends with its process. */
    bool matters = thread->sampler.kind == SAMPLER_TIMER &&
                   machine_call_number(thread_machine(thread)) == SYS_exit;
    int64_t used = matters ? usage_cpu_time(thread->tid) : 0;
    if (used)
        thread->process->uncounted_time += used - thread->sampler.counted_until;
}

/* The process's status has the size of its code, but takes several times as long to read. */
bool sampler_sees_new_code(struct thread *thread)
{
    struct sampler *sampler = &thread->sampler;
    if (!sampler->has_sizes)
        sampler->has_sizes = (sampler->sizes = usage_open_sizes(thread->tid)) >= 0;
    uint64_t before = sampler->size_without_data;
    sampler->size_without_data = sampler->has_sizes ? usage_size_without_data(sampler->sizes) : 0;
    return !before || sampler->size_without_data != before;
}

/* Each is a struct sample, and then its copy of the stack. */
void sampler_keep(struct thread *thread, struct sample sample, size_t size)
{
    struct text *kept = &thread->sampler.kept;
    sample.time = (int64_t)clock_nanoseconds();
    sample.machine = *thread_machine(thread);
    text_reserve(kept, sizeof sample + size);
    sample.stack_size = space_read_some(thread->process->space, machine_sp(&sample.machine),
                                        kept->bytes + kept->length + sizeof sample, size) &
                        -sizeof(uint64_t);
    memcpy(kept->bytes + kept->length, &sample, sizeof sample);
    kept->length += sizeof sample + sample.stack_size;
}

static void read_kept(struct text *kept, bool (*take)(void *data, const struct sample *),
                      void *data)
{
    size_t done = 0;
    for (bool goes_on = true; goes_on && done < kept->length;) {
        struct sample sample;
        memcpy(&sample, kept->bytes + done, sizeof sample);
        sample.stack = kept->bytes + done + sizeof sample;
        done += sizeof sample + sample.stack_size;
        goes_on = take(data, &sample);
    }
    memmove(kept->bytes, kept->bytes + done, kept->length - done);
    text_truncate(kept, kept->length - done);
}

bool sampler_has_samples(const struct sampler *sampler)
{
    return sampler->kept.length || !perf_ring_is_empty(&sampler->ring);
}

/* False if the thread had no registers of its own, or those of another instruction set. */
static bool parse(const struct sampler *sampler, const struct perf_event_header *record,
                  struct sample *sample)
{
    const uint64_t *next = (const uint64_t *)(record + 1);
    *sample = (struct sample){.periods = 1,
                              .is_in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) !=
                                              PERF_RECORD_MISC_USER,
                              .time = (int64_t)*next++};
    size_t count = *next++, marks = count && *next >= PERF_CONTEXT_MAX;
    sample->kernel_frames = next + marks;
    sample->kernel_count = count - marks;
    next += count;
    if (*next++ != PERF_SAMPLE_REGS_ABI_64)
        return false;
    sample->machine = sampler->machine;
    next = machine_from_perf(&sample->machine, next);
    size_t room = *next++;
    sample->stack = next;
    sample->stack_size = room ? next[room / sizeof *next] & -sizeof *next : 0;
    return true;
}

static void allow_more_summonses(struct sampler *sampler, uint64_t answered)
{
    if (!sampler->has_fired) {
        ioctl(sampler->ring.event, PERF_EVENT_IOC_PERIOD, &sampler->period);
        answered = MOST_SUMMONSES;
    }
    sampler->has_fired = true;
    ioctl(sampler->ring.event, PERF_EVENT_IOC_REFRESH, answered);
}

uint64_t sampler_read(struct thread *thread, bool (*take)(void *data, const struct sample *),
                      void *data)
{
    struct sampler *sampler = &thread->sampler;
    const struct perf_event_header *record;
    uint64_t count = 0, lost = 0;
    if (sampler->kept.length)
        read_kept(&sampler->kept, take, data);
    if (is_stopped(thread) && sampler->kind == SAMPLER_EVENT)
        sampler->machine = *thread_machine(thread);
    for (bool goes_on = true; goes_on && (record = perf_ring_peek(&sampler->ring));) {
        struct sample sample;
        if (record->type == PERF_RECORD_LOST)
            lost += ((const uint64_t *)(record + 1))[1];
        count += record->type == PERF_RECORD_SAMPLE;
        if (record->type == PERF_RECORD_SAMPLE && parse(sampler, record, &sample))
            goes_on = take(data, &sample);
        perf_ring_pass(&sampler->ring, record);
    }
    if (sampler->kind == SAMPLER_EVENT && count + lost)
        allow_more_summonses(sampler, count + lost);
    return lost;
}

static void replace_ring(struct sampler *sampler, struct perf_ring ring)
{
    perf_ring_close(&sampler->ring);
    perf_ring_close(&sampler->lookout);
    sampler->ring = ring;
    sampler->stops = 0;
}

static void open_lookout(struct thread *thread)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .mmap = 1,
                                         .watermark = 1,
                                         .wakeup_watermark = 1};
    perf_ring_open(&thread->sampler.lookout,
                   summons_open_event(&attributes, thread, thread->process->summons.signal),
                   LOOKOUT_RING);
}

bool sampler_start_copying(struct thread *thread, size_t size, size_t room)
{
    struct sampler *sampler = &thread->sampler;
    struct perf_ring ring;
    size_t records = RING_TIME / sampler->period + 2, ring_size = LEAST_LARGE_RING;
    while (ring_size / records <
           (size < SAMPLER_MOST_COPY ? size : SAMPLER_MOST_COPY) + RECORD_OVERHEAD)
        ring_size *= 2;
    size = (ring_size / records - RECORD_OVERHEAD) & -sizeof(uint64_t);
    size = size < SAMPLER_MOST_COPY ? size : SAMPLER_MOST_COPY;
    struct perf_event_attr attributes = clock_attributes(sampler->period, size);
    if (ring_size > room ||
        !perf_ring_open(&ring, perf_event_open(&attributes, thread->tid), ring_size))
        return false;
    replace_ring(sampler, ring);
    sampler->kind = SAMPLER_COPIES;
    sampler->copy_size = size;
    open_lookout(thread);
    return true;
}

bool sampler_stop_copying(struct thread *thread)
{
    struct perf_ring ring;
    if (!open_event(thread, &ring, thread->process->summons.signal))
        return false;
    replace_ring(&thread->sampler, ring);
    return true;
}
