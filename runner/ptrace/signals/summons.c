/* glibc's posix_spawn leaves both signals ignored in every child, so programs are used to that.
   Where the C library has a handler for one, that handler does nothing unless the library itself
   has sent the signal, and it is left in place. */
#include "runner/ptrace/signals/summons.h"

#include "binary/elf/binary.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/space/seccomp.h"
#include "runner/ptrace/threads/tracee.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CHECK_TIME MILLISECONDS(5)

enum {
    FIRST_RESERVED = 32,
    SECOND_RESERVED = 33,
    /* Among the user's queued signals. For want of room the kernel sends SIGIO instead. */
    LEAST_ROOM = 1024,
};

static bool is_reserved(long signal)
{
    return signal == FIRST_RESERVED || signal == SECOND_RESERVED;
}

/* musl's timers wait for the first signal, and Go's runtime acts on the second. */
static int choose_signal(const struct space *space)
{
    VECTOR_EACH (mapping, &space->mappings) {
        struct binary *binary = mapping->object->binary;
        if (binary_has_section(binary, ".note.ABI-tag") || binary_has_section(binary, ".gopclntab"))
            return FIRST_RESERVED;
    }
    return SECOND_RESERVED;
}

static bool set_action(struct injection *injection, int signal, sighandler_t handler)
{
    const uint64_t action[4] = {(uint64_t)handler};
    uint64_t scratch = inject_scratch(injection);
    return scratch &&
           space_write(injection->thread->process->space, scratch, action, sizeof action) &&
           INJECT(injection, SYS_rt_sigaction, signal, scratch, 0, sizeof(uint64_t)) == 0;
}

int summons_prepare(struct injection *injection, struct failure *failure)
{
    struct thread *thread = injection->thread;
    struct task_status status;
    if (thread && thread->process->summons.signal)
        return thread->process->summons.signal;
    if (!thread || !task_read_status(thread->tid, &status, NULL))
        return fail(failure, "it has exited");
    struct summoning *summons = &thread->process->summons;
    int signal = choose_signal(thread->process->space);
    if (!(status.handled_signals & BIT(signal))) {
        if (!seccomp_check(thread, &status, SECCOMP_IGNORING, failure))
            return 0;
        if (!set_action(injection, signal, SIG_IGN))
            return fail(failure, "it cannot be made to run a system call");
        summons->ignored |= BIT(signal);
    }
    summons->sent |= BIT(signal);
    return summons->signal = signal;
}

/* The kernel goes by user ids alone, and drops the signal silently. What is found for root holds
   for the whole process, so threads that start together share one answer. */
static bool may_signal(const struct thread *thread)
{
    struct summoning *summons = &thread->process->summons;
    struct task_status status;
    uint64_t now = clock_nanoseconds();
    uid_t own = geteuid();
    if (now < summons->next_check)
        return true;
    if (!task_read_status(thread->tid, &status, NULL) || status.signal_room < LEAST_ROOM)
        return false;
    summons->next_check = own ? 0 : now + CHECK_TIME;
    return !own || own == status.uids[0] || own == status.uids[2];
}

int summons_open_event(struct perf_event_attr *attributes, const struct thread *thread, int signal)
{
    int event = perf_event_open(attributes, thread->tid);
    if (event < 0 ||
        (may_signal(thread) &&
         fcntl(event, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, thread->tid}) == 0 &&
         fcntl(event, F_SETSIG, signal) == 0 && fcntl(event, F_SETFL, O_ASYNC) == 0))
        return event;
    close(event);
    errno = EAGAIN;
    return -1;
}

/* The file has four lines for each timer, and only a kernel that can checkpoint has the file. */
void summons_list_timers(pid_t pid, numbers *timers)
{
    struct text text = {0};
    task_read_entry(pid, "timers", &text);
    char *rest = text.bytes;
    uint32_t timer = 0;
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (strncmp(line, "ID:", strlen("ID:")) == 0)
            timer = strtoul(line + strlen("ID:"), NULL, 10);
        if (strncmp(line, "signal:", strlen("signal:")) != 0)
            continue;
        long signal = strtol(line + strlen("signal:"), &line, 10);
        if (is_reserved(signal) && *line == '/' && strtoull(line + 1, NULL, 16) == SUMMONS_MARK)
            VECTOR_PUSH(timers, timer);
    }
    text_release(&text);
}

/* The timer may be one that a killed ptap has left. */
bool summons_is(const struct thread *thread, const siginfo_t *info)
{
    if (!is_reserved(info->si_signo))
        return false;
    if (info->si_code == SI_TIMER)
        return info->si_value.sival_int == SUMMONS_MARK;
    return thread->process->summons.sent & BIT(info->si_signo) &&
           (info->si_code == POLL_IN || info->si_code == POLL_HUP);
}

/* An exec takes a handler away, and leaves the signal pending. */
bool summons_must_be_taken(const struct thread *thread)
{
    const struct summoning *summons = &thread->process->summons;
    struct task_status status;
    return summons->sent && !summons->signal && task_read_status(thread->tid, &status, NULL) &&
           status.pending_signals & ~status.handled_signals & summons->sent;
}

/* Setting a signal to be ignored drops it wherever it is pending, even if it was ignored before. */
void summons_withdraw(struct injection *injection)
{
    struct thread *thread = injection->thread;
    struct task_status status;
    if (!thread || !thread->process->summons.ignored ||
        !machine_is_native(thread_machine(thread)) ||
        !task_read_status(thread->tid, &status, NULL) ||
        !seccomp_check(thread, &status, SECCOMP_IGNORING, NULL))
        return;
    struct summoning *summons = &thread->process->summons;
    for (int signal = FIRST_RESERVED; signal <= SECOND_RESERVED; signal++)
        if (summons->ignored & ~status.caught_signals & BIT(signal) &&
            set_action(injection, signal, SIG_IGN))
            set_action(injection, signal, SIG_DFL);
    summons->ignored = summons->signal = 0;
}
