/* Who and where. What a program can change by itself is asked of the kernel, where that is safe;
   otherwise the answer is the one that the runner last read from /proc. A thread keeps the kernel's
   answer for as long as the runner vouches that it would see a change. */
#include "runtime/user/internal.h"

enum {
    PR_GET_NAME = 16,
    RUSAGE_THREAD = 1,
    FEWEST_QUESTIONS = 256, /* for which keeping the answer is worth the supervisor's search */
};

static int64_t current(const struct ptap_thread *thread, enum ptap_call call, int64_t last_known)
{
    return ptap_may_ask_kernel(thread) ? ptap_call_kernel(call, 0, 0, 0, 0) : last_known;
}

/* To be called before the kernel is asked. Returns whether its answer is to be kept. The wish for
   that is made ever more seldom, since the supervisor may have reason to refuse. */
static bool begin_keeping(struct ptap_context *context, enum ptap_kept kind)
{
    struct ptap_keeping *keeping = &ptap_thread(context)->process->keeping;
    struct ptap_kept_answer *kept = &ptap_host(context)->kept[kind];
    uint32_t epoch = LOAD(&keeping->epochs[kind]);
    if (epoch)
        *kept = (struct ptap_kept_answer){~epoch, 0};
    else if (++kept->questions >= FEWEST_QUESTIONS && !(kept->questions & (kept->questions - 1)))
        STORE(&keeping->is_wanted, true);
    return epoch;
}

static int64_t current_id(struct ptap_context *context, enum ptap_call call, int64_t last_known)
{
    struct ptap_host_context *host = ptap_host(context);
    if (!ptap_may_ask_kernel(ptap_thread(context)))
        return last_known;
    if (begin_keeping(context, PTAP_KEPT_IDS)) {
        host->uid = ptap_call_kernel(PTAP_CALL_GETUID, 0, 0, 0, 0);
        host->euid = ptap_call_kernel(PTAP_CALL_GETEUID, 0, 0, 0, 0);
        host->gid = ptap_call_kernel(PTAP_CALL_GETGID, 0, 0, 0, 0);
        host->egid = ptap_call_kernel(PTAP_CALL_GETEGID, 0, 0, 0, 0);
        host->sid = ptap_call_kernel(PTAP_CALL_GETSID, 0, 0, 0, 0);
    }
    return ptap_call_kernel(call, 0, 0, 0, 0);
}

/* To the kernel a stop for the supervisor is one too. */
static int64_t count_sleeps(struct ptap_context *context)
{
    struct {
        int64_t others[16], voluntary_switches, involuntary_switches;
    } usage = {0};
    unsigned tries = 2; /* the call itself may be a stop */
    const uint64_t *stops = &ptap_host(context)->stops;
    uint64_t before;
    if (!ptap_may_ask_kernel(ptap_thread(context)))
        return -1;
    do {
        before = __atomic_load_n(stops, __ATOMIC_ACQUIRE);
        if (ptap_call_kernel(PTAP_CALL_GETRUSAGE, RUSAGE_THREAD, (long)&usage, 0, 0) != 0)
            return -1;
    } while (before != __atomic_load_n(stops, __ATOMIC_ACQUIRE) && --tries);
    return usage.voluntary_switches > (int64_t)before ? usage.voluntary_switches - (int64_t)before
                                                      : 0;
}

static int64_t current_cpu(const struct ptap_thread *thread)
{
    unsigned cpu = 0;
    if (ptap_running_process(thread)->getcpu)
        ptap_running_process(thread)->getcpu(&cpu, NULL, NULL);
    else
        ptap_call_kernel(PTAP_CALL_GETCPU, (long)&cpu, 0, 0, 0);
    return cpu;
}

int64_t(ptap_host_fact)(struct ptap_context *context, enum ptap_fact fact)
{
    const struct ptap_thread *thread = ptap_thread(context);
    const struct ptap_process *process = thread->process;
    switch (fact) {
    case PTAP_FACT_SLEEPS:
        return count_sleeps(context);
    case PTAP_FACT_PID:
    case PTAP_FACT_TID:
    case PTAP_FACT_ADDRESS_SPACE:
        return ptap_identity(context, fact);
    case PTAP_FACT_INNER_TID:
        return thread->inner_tid;
    case PTAP_FACT_PPID:
        return current(thread, PTAP_CALL_GETPPID, process->ppid);
    case PTAP_FACT_PGRP:
        return current(thread, PTAP_CALL_GETPGRP, process->pgrp);
    case PTAP_FACT_SID:
        return current_id(context, PTAP_CALL_GETSID, process->sid);
    case PTAP_FACT_UID:
        return current_id(context, PTAP_CALL_GETUID, process->uid);
    case PTAP_FACT_EUID:
        return current_id(context, PTAP_CALL_GETEUID, process->euid);
    case PTAP_FACT_GID:
        return current_id(context, PTAP_CALL_GETGID, process->gid);
    case PTAP_FACT_EGID:
        return current_id(context, PTAP_CALL_GETEGID, process->egid);
    case PTAP_FACT_CPU:
        return current_cpu(thread);
    case PTAP_FACT_PAGE_SIZE:
        return ptap_user_host.page_size;
    case PTAP_FACT_CPU_COUNT:
        return ptap_user_host.cpu_count;
    case PTAP_FACT_TARGET:
        return ptap_user_host.target;
    case PTAP_FACT_TRACER:
        return ptap_user_host.tracer;
    case PTAP_FACT_TRACER_UID:
        return ptap_user_host.tracer_uid;
    case PTAP_FACT_SEED:
        return ptap_user_host.seed;
    case PTAP_FACT_ZONE_OFFSET:
        return ptap_user_host.zone_offset;
    case PTAP_FACT_ARGUMENTS:
        return (int64_t)process->arguments;
    case PTAP_FACT_ARGUMENTS_END:
        return (int64_t)process->arguments_end;
    case PTAP_FACT_ENVIRONMENT:
        return (int64_t)process->environment;
    case PTAP_FACT_ENVIRONMENT_END:
        return (int64_t)process->environment_end;
    case PTAP_FACT_BREAK:
        return current(thread, PTAP_CALL_BRK, 0);
    }
    return 0;
}

const char *ptap_host_name(struct ptap_context *context, enum ptap_name name)
{
    struct ptap_thread *thread = ptap_thread(context);
    switch (name) {
    case PTAP_NAME_EXECNAME:
        if (!ptap_has_kept(context, PTAP_KEPT_NAME) && ptap_may_ask_kernel(thread)) {
            begin_keeping(context, PTAP_KEPT_NAME);
            ptap_call_kernel(PTAP_CALL_PRCTL, PR_GET_NAME, (long)thread->name, 0, 0);
        }
        return thread->name;
    case PTAP_NAME_PARENT_EXECNAME:
        return thread->process->parent_name;
    case PTAP_NAME_EXECUTABLE:
        return thread->process->executable;
    case PTAP_NAME_ZONE:
        return ptap_user_host.zone;
    case PTAP_NAME_MODULE:
        return ptap_user_host.module_name;
    }
    return "";
}

const char *ptap_host_name_of(struct ptap_context *context, int64_t pid)
{
    const struct ptap_user_host *host = &ptap_user_host;
    if (pid == ptap_thread(context)->tid)
        return ptap_host_name(context, PTAP_NAME_EXECNAME);
    for (uint32_t index = 0; pid && index < host->thread_count; index++) {
        const struct ptap_thread *thread =
            ptap_thread((struct ptap_context *)(host->threads + index * host->thread_stride));
        int32_t tid = LOAD(&thread->tid);
        if ((LOAD(&thread->own_tid) ?: tid) == pid)
            return thread->name;
    }
    struct ptap_thread *own = ptap_thread(context);
    if (own->mode == PTAP_MODE_TARGET || pid <= 0 || pid != (int32_t)pid)
        return "";
    return ptap_ask(context, PTAP_REQUEST_NAME, pid) ? own->other_name : "";
}

bool ptap_host_in_target_set(struct ptap_context *context, int64_t pid)
{
    const struct ptap_user_host *host = &ptap_user_host;
    if (pid == ptap_thread(context)->pid)
        return ptap_thread(context)->process->in_target_set;
    for (uint32_t index = 0; index < host->process_count; index++)
        if (host->processes[index].pid == pid && host->processes[index].in_target_set)
            return true;
    return pid && pid == host->target;
}

int64_t ptap_host_next_in_target_set(struct ptap_context *context, int64_t after, int64_t *parent)
{
    (void)context;
    int64_t next = 0;
    for (uint32_t index = 0; index < ptap_user_host.process_count; index++) {
        const struct ptap_process *process = &ptap_user_host.processes[index];
        if (process->in_target_set && process->pid > after && (!next || process->pid < next)) {
            next = process->pid;
            *parent = process->ppid;
        }
    }
    return next;
}

bool ptap_host_raise(struct ptap_context *context, int64_t signal)
{
    const struct ptap_thread *thread = ptap_thread(context);
    if (signal != (int)signal)
        return false;
    if (thread->mode == PTAP_MODE_REMOTE)
        return ptap_ask(context, PTAP_REQUEST_RAISE, signal);
    return ptap_may_ask_kernel(thread) &&
           ptap_call_kernel(PTAP_CALL_TGKILL, thread->pid, thread->tid, signal, 0) == 0;
}

int64_t ptap_host_usage(struct ptap_context *context, int64_t task, enum ptap_usage usage)
{
    if (task <= 0 || task != (int32_t)task)
        return 0;
    return ptap_ask(context, PTAP_REQUEST_USAGE, task * PTAP_USAGES + usage)
               ? (int64_t)ptap_thread(context)->request_address
               : 0;
}

const struct ptap_image *ptap_host_image(struct ptap_context *context)
{
    return LOAD(&ptap_thread(context)->process->image);
}
