/* Work that a thread does itself, as the last thing before it goes back to user space. There it may
   sleep, and has its own registers. An interrupt can ask for it, so the records are made ahead. */
#include "runtime/kernel/run/deferred.h"

#include "runtime/kernel/run/output.h"

#include <linux/delay.h>
#include <linux/resume_user_mode.h>

enum {
    DEFERRAL_BITS = 12,
    DEFERRALS = 1 << DEFERRAL_BITS,
    DEFERRAL_SEARCH = 16, /* how many records are searched for one of a thread's */
};

static struct ptap_deferral *deferrals;
static bool has_deferred;

/* Few kernels export task_work_add(), and none a way to cancel. Anyone may push onto a task's list
   until the task closes it, which is after it has set PF_EXITING. */
bool ptap_work_push(struct task_struct *task, struct callback_head *work)
{
    struct callback_head *first;
    do {
        work->next = first = smp_load_acquire(&task->task_works);
        if (READ_ONCE(task->flags) & PF_EXITING)
            return false;
    } while (cmpxchg(&task->task_works, first, work) != first);
    set_notify_resume(task);
    return true;
}

bool ptap_work_withdraw(struct task_struct *task, struct callback_head *work)
{
    struct callback_head **link = &task->task_works;
    for (struct callback_head *found; (found = READ_ONCE(*link));) {
        if (found != work)
            link = &found->next;
        else if (cmpxchg(link, work, work->next) == work)
            return true;
    }
    return false;
}

bool ptap_deferrals_start(void)
{
    if (!(ptap_run.kinds & (PTAP_KIND(RETURN) | PTAP_KIND(PROFILE) | PTAP_KIND(DATA) |
                            PTAP_KIND(PERF) | PTAP_KIND(THREAD_FINAL))))
        return true;
    size_t count = DEFERRALS + DEFERRAL_SEARCH;
    size_t frames = ptap_run.kinds & PTAP_KIND(PROFILE) ? PTAP_MOST_KERNEL_FRAMES : 0;
    deferrals = kvcalloc(count, sizeof *deferrals + frames * sizeof(uint64_t), PTAP_GFP);
    for (size_t index = 0; deferrals && index < count; index++)
        deferrals[index].kernel_frames = (uint64_t *)(deferrals + count) + index * frames;
    if (!deferrals)
        ptap_report(PTAP_RECORD_ERROR, "the kernel has no memory for the probes");
    return deferrals;
}

static void free_deferral(struct ptap_deferral *deferral)
{
    WRITE_ONCE(deferral->site, NULL);
    WRITE_ONCE(deferral->run, NULL);
    smp_store_release(&deferral->task, NULL);
}

static void run_deferral(struct callback_head *work)
{
    struct ptap_deferral *deferral = container_of(work, struct ptap_deferral, work);
    if (!(current->flags & PF_EXITING))
        deferral->run(deferral, task_pt_regs(current));
    free_deferral(deferral);
}

#define EACH_DEFERRAL_OF(deferral, task)                                                           \
    for (struct ptap_deferral * (deferral) = deferrals + hash_ptr(task, DEFERRAL_BITS),            \
                                *end = (deferral) + DEFERRAL_SEARCH;                               \
         (deferral) < end; (deferral)++)

struct ptap_deferral *ptap_deferral_for(const struct ptap_site *site)
{
    EACH_DEFERRAL_OF(deferral, current)
    if (READ_ONCE(deferral->task) == current && deferral->site == site)
        return deferral;
    return NULL;
}

struct ptap_deferral *ptap_defer_in(struct task_struct *task, ptap_deferred_function *run,
                                    const struct ptap_site *site, uint64_t value)
{
    EACH_DEFERRAL_OF(deferral, task)
    {
        if (READ_ONCE(deferral->task) || cmpxchg(&deferral->task, NULL, task))
            continue;
        deferral->work.func = run_deferral;
        deferral->run = run;
        deferral->site = site;
        deferral->value = value;
        if (!READ_ONCE(has_deferred))
            WRITE_ONCE(has_deferred, true);
        if (!ptap_work_push(task, &deferral->work))
            free_deferral(deferral);
        return deferral;
    }
    return NULL;
}

/* A thread runs its work before it dies, so one that is named here has not been freed. */
static bool try_to_withdraw(struct ptap_deferral *deferral)
{
    rcu_read_lock();
    struct task_struct *task = smp_load_acquire(&deferral->task);
    if (task) {
        raw_spin_lock_irq(&task->pi_lock);
        if (ptap_work_withdraw(task, &deferral->work))
            free_deferral(deferral);
        raw_spin_unlock_irq(&task->pi_lock);
    }
    rcu_read_unlock();
    return !smp_load_acquire(&deferral->task);
}

void ptap_deferral_withdraw(struct task_struct *task, ptap_deferred_function *run)
{
    EACH_DEFERRAL_OF(deferral, task)
    if (smp_load_acquire(&deferral->task) == task && READ_ONCE(deferral->run) == run)
        try_to_withdraw(deferral);
}

void ptap_deferrals_drain(void)
{
    for (size_t index = 0; deferrals && index < DEFERRALS + DEFERRAL_SEARCH; index++)
        while (!try_to_withdraw(&deferrals[index]))
            msleep(1);
}

void ptap_deferrals_finish(void)
{
    ptap_deferrals_drain();
    /* A work that has freed its record has still to return from this module's code. */
    if (has_deferred)
        synchronize_rcu_tasks();
    kvfree(deferrals);
}
