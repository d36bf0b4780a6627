/* Each thread is kept from going back to user space until the last handler has ended, so that all
   see one moment, and the registers that the kernel has saved stay true. */
#include "runtime/kernel/probes/finals.h"

#include "runtime/kernel/handlers/events.h"
#include "runtime/kernel/probes/lifecycle.h"
#include "runtime/kernel/run/deferred.h"

static DECLARE_COMPLETION(finals_done);

static void await_finals(struct ptap_deferral *deferral, struct pt_regs *registers)
{
    wait_for_completion_killable(&finals_done);
}

static void hold_for_final(struct task_struct *task, struct ptap_process *process)
{
    if (!ptap_defer_in(task, await_finals, NULL, 0))
        atomic64_inc(&ptap_run.missed);
}

static void fire_final(struct task_struct *task, struct ptap_process *process)
{
    struct pt_regs registers;
    /* A dead task's stack is freed only after a grace period. */
    rcu_read_lock();
    bool is_there = !(READ_ONCE(task->flags) & PF_EXITING) && !process->launching;
    if (is_there)
        registers = *task_pt_regs(task);
    rcu_read_unlock();
    if (is_there)
        ptap_event_fire(
            &(struct ptap_event){
                .task = task, .process = process, .registers = &registers, .is_syscall = true},
            PTAP_SITE_THREAD_FINAL);
}

void ptap_finals_fire(void)
{
    if (!(ptap_run.kinds & PTAP_KIND(THREAD_FINAL)) || READ_ONCE(ptap_run.abandoned))
        return;
    ptap_lifecycle_visit(NULL, hold_for_final);
    kick_all_cpus_sync();
    WRITE_ONCE(ptap_run.fires_finals, true);
    ptap_lifecycle_visit(NULL, fire_final);
    WRITE_ONCE(ptap_run.fires_finals, false);
    complete_all(&finals_done);
}
