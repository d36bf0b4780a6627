/* Decoding the status of a stop. No decision is made here. */
#include "runner/ptrace/threads/stops.h"

#include "runner/ptrace/threads/audience.h"
#include "runner/ptrace/threads/history.h"
#include "runner/ptrace/threads/tracees.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

/* STOP_NONE if the thread has just been killed, and is neither entering a call nor leaving one. */
static enum stop_kind kind_of_call_stop(struct supervisor *supervisor, pid_t tid, long *number)
{
    struct __ptrace_syscall_info info = {0};
    if (ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof info, &info) < 0 && errno == ESRCH)
        return STOP_NONE;
    /* A killed thread may even have come to the stop at its exit, which is reported next. */
    if (info.op == PTRACE_SYSCALL_INFO_NONE && task_is_dying(tid))
        return STOP_NONE;
    if (info.op == PTRACE_SYSCALL_INFO_NONE)
        say_to(supervisor, running_tenants(supervisor), say_error,
               "the kernel does not tell of thread %d's system calls, as "
               "PTRACE_GET_SYSCALL_INFO should",
               tid);
    *number = info.op == PTRACE_SYSCALL_INFO_ENTRY ? (long)info.entry.nr : (long)info.exit.rval;
    return info.op == PTRACE_SYSCALL_INFO_ENTRY ? STOP_CALL_ENTRY : STOP_CALL_EXIT;
}

static enum stop_kind kind_of(struct supervisor *supervisor, pid_t tid, int status, long *number)
{
    *number = WSTOPSIG(status);
    switch (status >> 16) {
    case 0:
        return WSTOPSIG(status) == SYSCALL_STOP ? kind_of_call_stop(supervisor, tid, number)
                                                : STOP_SIGNAL;
    case PTRACE_EVENT_STOP:
        return WSTOPSIG(status) == SIGTRAP ? STOP_INTERRUPT : STOP_GROUP;
    case PTRACE_EVENT_VFORK:
        return STOP_VFORK;
    case PTRACE_EVENT_VFORK_DONE:
        return STOP_VFORK_DONE;
    case PTRACE_EVENT_EXEC:
        return STOP_EXEC;
    case PTRACE_EVENT_EXIT:
        return STOP_EXIT;
    default:
        return STOP_CLONE;
    }
}

bool stop_begin(struct supervisor *supervisor, struct thread *thread, int status)
{
    static const struct {
        const char *name, *detail;
    } kinds[STOP_KINDS] = {
        [STOP_NONE] = {"at a system call, and is killed", NULL},
        [STOP_INTERRUPT] = {"for an interrupt", NULL},
        [STOP_GROUP] = {"for job control", "signal"},
        [STOP_SIGNAL] = {"for a signal", "number"},
        [STOP_CALL_ENTRY] = {"at the entry of a system call", "number"},
        [STOP_CALL_EXIT] = {"at the exit of a system call", "result"},
        [STOP_CLONE] = {"in a clone", NULL},
        [STOP_VFORK] = {"in a vfork", NULL},
        [STOP_VFORK_DONE] = {"after a vfork", NULL},
        [STOP_EXEC] = {"after an exec", NULL},
        [STOP_EXIT] = {"at its exit", NULL},
    };
    long number;
    enum stop_kind kind = kind_of(supervisor, thread->tid, status, &number);
    history_add_step(thread->tid, "stops", kinds[kind].name, kinds[kind].detail, number);
    thread_transition(thread, RUN_STOP);
    thread->stop = kind;
    thread->owes_report = false;
    TENANT_EACH (tenant, supervisor, kind == STOP_GROUP ? 0 : space_active(thread->process->space))
        ptap_host(tenant_context(tenant, thread))->stops++;
    if (kind == STOP_GROUP)
        job_control_transition(thread, JOB_STOPPED);
    else if (kind == STOP_INTERRUPT || thread->job_control == JOB_STOPPED)
        job_control_transition(thread, JOB_CONTINUED);
    if (kind == STOP_NONE)
        thread_transition(thread, RUN_KILLED);
    return kind != STOP_NONE;
}
