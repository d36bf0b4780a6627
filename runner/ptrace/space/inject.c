/* Making a stopped thread run system calls. It needs nothing of the target, no libc and no loader:
   a few bytes of code go in the unused end of some executable page, and are taken out again. */
#include "runner/ptrace/space/inject.h"

#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/space/sequences.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"
#include "runner/session/cgroups.h"
#include "support/clock.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

/* In nanoseconds. A call takes less time than going to sleep and being woken, and the whole target
   waits meanwhile. */
#define POLLING_TIME 50000
/* For so long only the thread itself is asked for its report. To ask for any, the kernel goes
   through all that are traced. */
#define SOLE_TIME 2000000

static size_t code_size(void)
{
    return machine_injected_end - machine_injected_code;
}

/* The vDSO's section headers follow its code, and may run on into another page. */
uint64_t inject_spare_code(const struct space *space, const struct mapping *mapping, size_t size)
{
    uint64_t address = mapping_spare_code(mapping, size);
    const struct loaded_region *region =
        address && mapping->object->is_vdso ? space_region_at(space, address) : NULL;
    return region ? region->end - size : address;
}

/* The vDSO is tried first: its last page is nobody's file. */
static uint64_t find_room_for_code(const struct space *space)
{
    uint64_t found = 0;
    VECTOR_EACH (mapping, &space->mappings) {
        uint64_t address = inject_spare_code(space, mapping, code_size());
        if (address && (!found || mapping->object->is_vdso))
            found = address;
    }
    return found;
}

static bool begin(struct injection *injection)
{
    struct thread *thread = injection->thread;
    if (!thread || injection->begun)
        return thread;
    const struct space *space = thread->process->space;
    sequence_abort(thread);
    struct machine machine = *thread_machine(thread);
    struct machine_frame frame;
    if (thread->registers == REGISTERS_UNREAD) {
        thread_transition(thread, RUN_KILLED);
        injection->thread = NULL;
        return false;
    }
    injection->mask = thread_mask(thread);
    injection->code = find_room_for_code(space);
    injection->frame = machine_make_frame(&machine, injection->mask, &frame);
    if (!injection->code ||
        !space_read(space, injection->code, injection->saved_code, code_size()) ||
        !space_read(space, injection->frame, &injection->saved_stack, sizeof frame))
        return false;
    injection->is_barred = !space_write(space, injection->code, machine_injected_code, code_size());
    if (injection->is_barred)
        return false;
    space_write(space, injection->frame, &frame, sizeof frame);
    injection->kept = machine_begin_injection(&thread->machine);
    machine_prepare_call(&machine, injection->code, injection->frame, -1,
                         (uint64_t[MACHINE_CALL_ARGUMENTS]){0});
    machine_write(thread->tid, &machine);
    thread_set_mask(thread, ~BIT(SIGSYS));
    return injection->begun = true;
}

static bool await_signal(struct supervisor *supervisor, struct timespec limit)
{
    sigset_t children;
    siginfo_t info;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    if (sigtimedwait(&children, &info, &limit) < 0)
        return false;
    reports_note_signal(supervisor, info.si_pid);
    return true;
}

/* Another thread of the target can change the injected code, so that it never stops by itself.
   In a frozen cgroup a thread does stop for ptrace, but runs nothing. */
static bool await_report(struct injection *injection, struct report *report)
{
    uint64_t start = clock_nanoseconds(), deadline = start + injection->supervisor->patience;
    for (uint64_t waited = 0; waited < SOLE_TIME; waited = clock_nanoseconds() - start) {
        report->tid = waitpid(injection->thread->tid, &report->status, __WALL | WNOHANG);
        if (report->tid > 0)
            return true;
        if (waited > POLLING_TIME)
            await_signal(injection->supervisor, (struct timespec){0, (long)(SOLE_TIME - waited)});
    }
    while ((report->tid = waitpid(-1, &report->status, __WALL | WNOHANG)) == 0) {
        if (await_signal(injection->supervisor, (struct timespec){1, 0}))
            continue;
        /* A thread that was killed in its stop may have been resumed from the stop at its exit. The
           death of a first thread is not reported while the others wait at theirs. */
        if (!task_lives_on(injection->thread->tid))
            return false;
        if (clock_nanoseconds() > deadline || cgroups_have_frozen(injection->thread->tid)) {
            ptrace(PTRACE_INTERRUPT, injection->thread->tid, 0, 0);
            injection->overdue = true;
        }
    }
    return report->tid > 0;
}

/* Resumes the thread and waits for it, putting aside what others report. Returns its status, or -1
   if it is dying. */
static int advance(struct injection *injection, enum __ptrace_request request, int signal)
{
    struct thread *thread = injection->thread;
    struct report report = {0};
    bool resumed = true;
    VECTOR_EACH (earlier, &injection->supervisor->postponed)
        resumed &= earlier->tid != thread->tid;
    resumed = resumed && ptrace(request, thread->tid, 0, signal) == 0;
    while (resumed && await_report(injection, &report)) {
        /* An exec is another thread's, which has taken this one's id. */
        bool ends = !WIFSTOPPED(report.status) || report.status >> 16 == PTRACE_EVENT_EXIT ||
                    report.status >> 16 == PTRACE_EVENT_EXEC;
        if (report.tid == thread->tid && !ends)
            return report.status;
        reports_postpone(injection->supervisor, &report);
        resumed = report.tid != thread->tid;
    }
    thread_transition(thread, RUN_KILLED);
    injection->thread = NULL;
    return -1;
}

/* SIGSTOP cannot be blocked. It is let through, and the stop is honoured afterwards. */
static int signal_to_pass(int status)
{
    return status >> 16 == 0 && WSTOPSIG(status) == SIGSTOP ? SIGSTOP : 0;
}

static long make_call(struct injection *injection, long number,
                      const uint64_t arguments[MACHINE_CALL_ARGUMENTS])
{
    if (!begin(injection))
        return injection->thread ? -EFAULT : -ESRCH;
    if (injection->overdue)
        return -EPERM;
    pid_t tid = injection->thread->tid;
    struct machine machine = injection->thread->machine;
    machine_prepare_call(&machine, injection->code, injection->frame, number, arguments);
    machine_write(tid, &machine);
    for (int stops = 0, signal = 0; stops < 2;) {
        int status = advance(injection, PTRACE_SYSCALL, signal);
        if (status < 0)
            return -ESRCH;
        signal = signal_to_pass(status);
        if (WSTOPSIG(status) == SYSCALL_STOP)
            stops++;
        else if (injection->overdue || (status >> 16 == 0 && !signal))
            return -EPERM;
    }
    return machine_read(tid, &machine) ? machine_call_result(&machine) : -ESRCH;
}

long inject_call(struct injection *injection, long number,
                 const uint64_t arguments[MACHINE_CALL_ARGUMENTS])
{
    long result = make_call(injection, number, arguments);
    injection->has_failed |= result < 0;
    return result;
}

uint64_t inject_scratch(struct injection *injection)
{
    return begin(injection) ? injection->frame + offsetof(struct machine_frame, scratch) : 0;
}

/* The registers go back at the same kind of stop as they were taken at, so that the kernel restarts
   an interrupted system call as it was about to. */
void inject_end(struct injection *injection)
{
    int status = 0;
    if (!injection->begun)
        return;
    injection->begun = false;
    while (injection->thread && status >> 16 != PTRACE_EVENT_STOP) {
        ptrace(PTRACE_INTERRUPT, injection->thread->tid, 0, 0);
        status = advance(injection, PTRACE_CONT, signal_to_pass(status));
    }
    struct thread *thread = injection->thread;
    machine_end_injection(thread ? thread->tid : 0, injection->kept);
    if (!thread)
        return;
    const struct space *space = thread->process->space;
    bool is_group_stop = WSTOPSIG(status) != SIGTRAP;
    if (thread->job_control != JOB_STOP_DEFERRED)
        job_control_transition(thread, !is_group_stop       ? JOB_CONTINUED
                                       : is_leaving(thread) ? JOB_STOP_DEFERRED
                                                            : JOB_STOPPED);
    thread_set_mask(thread, injection->mask);
    machine_write(thread->tid, &thread->machine);
    space_write(space, injection->frame, &injection->saved_stack, sizeof injection->saved_stack);
    space_write(space, injection->code, injection->saved_code, code_size());
}
