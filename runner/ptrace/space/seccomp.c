/* A seccomp filter can kill a process for a system call that ptap makes in it. The filters are read
   and run here first, on each call that ptap may make: those that a thread has, and each one that
   it is about to add. */
#include "runner/ptrace/space/seccomp.h"

#include "machine/ptrace/linux.h"
#include "runner/ptrace/space/memory.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define CALL(name, ...)                                                                            \
    {                                                                                              \
#name, SYS_##name,                                                                         \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

enum {
    SHARED = MAP_SHARED | MAP_FIXED_NOREPLACE,
    PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE,
};

/* With the arguments that filters are known to look at. */
static const struct needed_call {
    const char *name;
    int number;
    uint64_t arguments[MACHINE_CALL_ARGUMENTS];
} usual_calls[] = {CALL(openat, 0),
                   CALL(socketpair, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC),
                   CALL(recvmsg, 0),
                   CALL(close, 0),
                   CALL(mmap, 0, 0, PROT_READ | PROT_EXEC, SHARED),
                   CALL(mmap, 0, 0, PROT_NONE, SHARED),
                   CALL(mmap, 0, 0, PROT_READ | PROT_WRITE, PRIVATE, -1),
                   CALL(mmap, 0, 0, PROT_READ | PROT_EXEC, PRIVATE, -1),
                   CALL(mprotect, 0, 0, PROT_READ | PROT_WRITE),
                   CALL(madvise, 0, 0, MADV_DONTDUMP),
                   CALL(munmap, 0),
                   CALL(rt_sigaction, SIGSEGV),
                   CALL(rt_sigprocmask, -1),
                   CALL(sched_yield, 0),
                   CALL(futex, 0, 0),
                   CALL(futex, 0, 1),
                   CALL(clock_gettime, CLOCK_MONOTONIC),
                   MACHINE_NEEDED_CALLS(CALL)},
  locking_calls[] =
      {
          CALL(mlock2, 0),
          CALL(munlock, 0),
          CALL(munlockall, 0),
          CALL(mremap, 0),
},
  restarting_calls[] =
      {
          CALL(restart_syscall, 0),
},
  connecting_calls[] =
      {
          CALL(socket, AF_UNIX, HANDOVER_SOCKET_TYPE),
          CALL(connect, 0),
},
  asking_calls[] =
      {
          CALL(getsockopt, 0, SOL_SOCKET, SO_RCVTIMEO),
          CALL(getsockopt, 0, SOL_SOCKET, SO_SNDTIMEO),
          CALL(getsockopt, 0, SOL_SOCKET, SO_ERROR),
},
  ignoring_calls[] = {CALL(rt_sigaction, 32), CALL(rt_sigaction, 33)},
  timing_calls[] = {CALL(timer_create, -2), CALL(timer_settime, 0), CALL(timer_delete, 0)},
  resending_calls[] = {
      CALL(getpid, 0),
      CALL(gettid, 0),
      CALL(rt_tgsigqueueinfo, 0),
};

static const struct purpose {
    const struct needed_call *calls;
    size_t count;
    bool may_fail;
} purposes[SECCOMP_PURPOSES] = {
    [SECCOMP_TRACING] = {usual_calls, COUNT_OF(usual_calls), true},
    [SECCOMP_LOCKING] = {locking_calls, COUNT_OF(locking_calls), false},
    [SECCOMP_RESTARTING] = {restarting_calls, COUNT_OF(restarting_calls), false},
    [SECCOMP_RESENDING] = {resending_calls, COUNT_OF(resending_calls), true},
    [SECCOMP_CONNECTING] = {connecting_calls, COUNT_OF(connecting_calls), true},
    [SECCOMP_ASKING] = {asking_calls, COUNT_OF(asking_calls), true},
    [SECCOMP_IGNORING] = {ignoring_calls, COUNT_OF(ignoring_calls), true},
    [SECCOMP_TIMING] = {timing_calls, COUNT_OF(timing_calls), false},
};

static struct sock_filter filter[BPF_MAXINSNS];

static uint32_t calculate(uint16_t code, uint32_t left, uint32_t right)
{
    switch (BPF_OP(code)) {
    case BPF_ADD:
        return left + right;
    case BPF_SUB:
        return left - right;
    case BPF_MUL:
        return left * right;
    case BPF_DIV:
        return right ? left / right : 0;
    case BPF_AND:
        return left & right;
    case BPF_OR:
        return left | right;
    case BPF_XOR:
        return left ^ right;
    case BPF_LSH:
        return left << (right & 31);
    case BPF_RSH:
        return left >> (right & 31);
    default:
        return -left;
    }
}

static uint32_t jump_distance(const struct sock_filter *step, uint32_t left, uint32_t right)
{
    int operation = BPF_OP(step->code);
    if (operation == BPF_JA)
        return step->k;
    bool holds = operation == BPF_JEQ   ? left == right
                 : operation == BPF_JGT ? left > right
                 : operation == BPF_JGE ? left >= right
                                        : (left & right) != 0;
    return holds ? step->jt : step->jf;
}

static uint32_t fetch(const struct sock_filter *step, const struct seccomp_data *data,
                      const uint32_t *memory)
{
    uint32_t value = step->k;
    if (BPF_MODE(step->code) == BPF_MEM)
        value = memory[step->k % BPF_MEMWORDS];
    else if (BPF_MODE(step->code) == BPF_LEN)
        value = sizeof *data;
    else if (BPF_MODE(step->code) == BPF_ABS && step->k <= sizeof *data - sizeof value)
        memcpy(&value, (const char *)data + step->k, sizeof value);
    return value;
}

static uint32_t run_filter(const struct sock_filter *steps, size_t count,
                           const struct seccomp_data *data)
{
    uint32_t accumulator = 0, index = 0, memory[BPF_MEMWORDS] = {0};
    for (size_t at = 0; at < count; at++) {
        const struct sock_filter *step = &steps[at];
        uint32_t operand = BPF_SRC(step->code) == BPF_X ? index : step->k;
        switch (BPF_CLASS(step->code)) {
        case BPF_LD:
            accumulator = fetch(step, data, memory);
            break;
        case BPF_LDX:
            index = fetch(step, data, memory);
            break;
        case BPF_ST:
        case BPF_STX:
            memory[step->k % BPF_MEMWORDS] = BPF_CLASS(step->code) == BPF_ST ? accumulator : index;
            break;
        case BPF_ALU:
            accumulator = calculate(step->code, accumulator, operand);
            break;
        case BPF_JMP:
            at += jump_distance(step, accumulator, operand);
            break;
        case BPF_RET:
            return BPF_RVAL(step->code) == BPF_A ? accumulator : step->k;
        default:
            accumulator = index = BPF_MISCOP(step->code) == BPF_TAX ? accumulator : index;
        }
    }
    return SECCOMP_RET_KILL_PROCESS;
}

static bool check_filter(size_t count, enum seccomp_purpose which, struct failure *failure)
{
    const struct purpose *purpose = &purposes[which];
    for (const struct needed_call *call = purpose->calls; call < purpose->calls + purpose->count;
         call++) {
        struct seccomp_data data = {.nr = call->number, .arch = machine_audit_number};
        memcpy(data.args, call->arguments, sizeof data.args);
        uint32_t action = run_filter(filter, count, &data) & SECCOMP_RET_ACTION_FULL;
        if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG &&
            !(action == SECCOMP_RET_ERRNO && purpose->may_fail))
            return fail(failure, "its seccomp filter would stop it at %s, which ptap needs to call",
                        call->name);
    }
    return true;
}

/* Whether each was seen on its way in, or is one of ptap's own, under which ptap has come this far.
   Before Linux 5.9, /proc does not count them, and only the process's history can tell. */
static bool has_known_filters(const struct thread *thread, const struct task_status *status)
{
    const struct filtering *filtering = &thread->process->filtering;
    struct task_status own;
    if (!status->seccomp_filters)
        return filtering->is_accounted_for;
    return task_read_status(getpid(), &own, NULL) && (own.seccomp_mode || filtering->seen) &&
           status->seccomp_filters - own.seccomp_filters <= filtering->seen &&
           task_shares_filters(thread->tid, own.seccomp_filters);
}

bool seccomp_check(const struct thread *thread, const struct task_status *status,
                   enum seccomp_purpose purpose, struct failure *failure)
{
    const struct filtering *filtering = &thread->process->filtering;
    if (status->seccomp_mode == SECCOMP_MODE_DISABLED)
        return true;
    if (status->seccomp_mode == SECCOMP_MODE_STRICT)
        return fail(failure, "it is in strict seccomp mode, which would kill it");
    long count, index = 0;
    for (; (count = ptrace(PTRACE_SECCOMP_GET_FILTER, thread->tid, index, filter)) > 0; index++)
        if (!check_filter(count, purpose, failure))
            return false;
    if (index > 0)
        return true;
    if (filtering->forbids[purpose])
        return fail(failure, "its seccomp filter would stop it at a call that ptap needs to make");
    if (has_known_filters(thread, status))
        return true;
    return fail(failure, "it has a seccomp filter that might kill it, and reading the filter to "
                         "find out takes CAP_SYS_ADMIN");
}

static bool allows(const struct thread *thread, enum seccomp_purpose purpose,
                   struct failure *failure)
{
    struct task_status status;
    return task_read_status(thread->tid, &status, NULL)
               ? seccomp_check(thread, &status, purpose, failure)
               : fail(failure, "it has exited");
}

bool seccomp_allows_others(const struct thread *thread, struct failure *failure)
{
    VECTOR_EACH (other, &thread->process->space->threads)
        if (*other != thread && (*other)->filters.mode && (*other)->run == THREAD_PARKED &&
            !(*other)->program.is_muted && !allows(*other, SECCOMP_TRACING, failure))
            return false;
    return true;
}

bool seccomp_allows(const struct thread *thread, struct failure *failure)
{
    return allows(thread, SECCOMP_TRACING, failure) && seccomp_allows_others(thread, failure);
}

bool seccomp_allows_locking(const struct thread *thread, struct failure *failure)
{
    return allows(thread, SECCOMP_LOCKING, failure);
}

bool seccomp_allows_restarting(const struct thread *thread)
{
    return !thread->filters.mode || allows(thread, SECCOMP_RESTARTING, NULL);
}

bool seccomp_allows_asking(const struct thread *thread)
{
    return allows(thread, SECCOMP_ASKING, NULL);
}

bool seccomp_allows_timing(const struct thread *thread, struct failure *failure)
{
    return allows(thread, SECCOMP_TIMING, failure);
}

bool seccomp_allows_resending(struct thread *thread)
{
    struct thread_filters *filters = &thread->filters;
    if (filters->mode && filters->resending == RESENDING_UNASKED)
        filters->resending =
            allows(thread, SECCOMP_RESENDING, NULL) ? RESENDING_ALLOWED : RESENDING_FORBIDDEN;
    return !filters->mode || filters->resending == RESENDING_ALLOWED;
}

bool seccomp_allows_new(struct thread *thread, uint64_t address, struct failure *failure)
{
    const struct space *space = thread->process->space;
    struct filtering *filtering = &thread->process->filtering;
    struct sock_fprog program;
    if (!space_read(space, address, &program, sizeof program) || !program.len ||
        program.len > COUNT_OF(filter) ||
        !space_read(space, (uint64_t)program.filter, filter, program.len * sizeof *filter))
        return true;
    for (enum seccomp_purpose purpose = 0; purpose < SECCOMP_PURPOSES; purpose++)
        filtering->forbids[purpose] |= !check_filter(program.len, purpose, NULL);
    filtering->seen++;
    filtering->is_accounted_for |= !filtering->any;
    filtering->any = true;
    /* With SECCOMP_FILTER_FLAG_TSYNC, the filter goes to all the process's threads. */
    VECTOR_EACH (other, &space->threads)
        if ((*other)->process == thread->process) {
            (*other)->filters.mode = SECCOMP_MODE_FILTER;
            (*other)->filters.resending = RESENDING_UNASKED;
        }
    return check_filter(program.len, SECCOMP_TRACING, failure);
}
