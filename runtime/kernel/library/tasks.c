/* Tasks by their addresses, which a script may have kept after the task has gone. */
#include "runtime/kernel/run/deferred.h"
#include "runtime/kernel/run/machine.h"
#include "runtime/kernel/run/workers.h"

/* After the kernel's headers. */
#include "runtime/core/sink.h"
#include "runtime/kernel/library/tasks.h"

#include <linux/pid_namespace.h>

#define PEEK_MEMBER(address, type, member)                                                         \
    ptap_kernel_peek(context, (address) + offsetof(type, member), sizeof_field(type, member), #type)

uint64_t ptap_task_of_event(struct ptap_context *context)
{
    return (uint64_t)ptap_event(context)->task;
}

static struct task_struct *task_with_id_in(int64_t id, struct pid_namespace *namespace)
{
    return id > 0 && id <= INT_MAX ? pid_task(find_pid_ns(id, namespace), PIDTYPE_PID) : NULL;
}

uint64_t ptap_task_with_id(int64_t id)
{
    rcu_read_lock();
    struct task_struct *task = task_with_id_in(id, ptap_run.pid_namespace);
    rcu_read_unlock();
    return (uint64_t)task;
}

int64_t ptap_task_id_in(struct ptap_context *context, uint64_t pid)
{
    const struct pid_namespace *namespace = ptap_run.pid_namespace;
    if (!pid || PEEK_MEMBER(pid, struct pid, level) < namespace->level)
        return 0;
    uint64_t number = pid + offsetof(struct pid, numbers) + namespace->level * sizeof(struct upid);
    return PEEK_MEMBER(number, struct upid, ns) == (uint64_t) namespace
               ? PEEK_MEMBER(number, struct upid, nr)
               : 0;
}

/* The task's own two members outlast its struct pid, which is gone by its last switch. */
int64_t ptap_task_id(struct ptap_context *context, uint64_t task, bool of_process)
{
    if (!task)
        return 0;
    if (ptap_run.pid_namespace == &init_pid_ns)
        return of_process ? PEEK_MEMBER(task, struct task_struct, tgid)
                          : PEEK_MEMBER(task, struct task_struct, pid);
    if (of_process)
        task = PEEK_MEMBER(task, struct task_struct, group_leader);
    return ptap_task_id_in(context, PEEK_MEMBER(task, struct task_struct, thread_pid));
}

bool ptap_task_has_signal(struct ptap_context *context, uint64_t task)
{
    return PEEK_MEMBER(task, struct task_struct, thread_info.flags) & _TIF_SIGPENDING;
}

/* Only a task that can be found by its id is walked. The RCU lock then keeps it and its stack. */
void ptap_task_stack(struct ptap_context *context, char *destination, uint64_t task)
{
    struct ptap_sink sink = ptap_sink_to_buffer(destination, ptap_limits.string_size);
    uint64_t frames[PTAP_MOST_KERNEL_FRAMES];
    unsigned count = 0;
    rcu_read_lock();
    struct task_struct *found =
        task ? task_with_id_in(PEEK_MEMBER(task, struct task_struct, pid), &init_pid_ns) : NULL;
    if (found && (uint64_t)found == task && !READ_ONCE(found->exit_state) &&
        !READ_ONCE(found->on_cpu))
        count = ptap_machine_sleeping_stack(
            found, frames, min_t(unsigned, ptap_limits.backtrace, ARRAY_SIZE(frames)));
    rcu_read_unlock();
    for (unsigned index = 0; index < count && sink.end - sink.next >= sizeof "0x0123456789abcdef";
         index++)
        ptap_sink_format(&sink, "0x%llx ", frames[index]);
    ptap_sink_close(&sink);
}
