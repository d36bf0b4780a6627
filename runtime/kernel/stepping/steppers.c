#include "runtime/kernel/stepping/steppers.h"

#include "runtime/kernel/run/deferred.h"

#include <linux/delay.h>

static DEFINE_HASHTABLE(steppers, 10);
static DEFINE_SPINLOCK(steppers_lock);
static bool are_steppers_open, has_queued;
static void (*stepper_work)(struct ptap_stepper *stepper);

struct ptap_stepper *ptap_stepper_of(const struct task_struct *task)
{
    struct ptap_stepper *stepper;
    rcu_read_lock();
    hash_for_each_possible_rcu(steppers, stepper, link,
                               (unsigned long)task) if (stepper->task == task) break;
    rcu_read_unlock();
    return stepper;
}

static void run_stepper(struct callback_head *work)
{
    struct ptap_stepper *stepper = container_of(work, struct ptap_stepper, work);
    stepper_work(stepper);
    smp_store_release(&stepper->is_queued, 0);
}

struct ptap_stepper *ptap_stepper_for(struct task_struct *task)
{
    struct ptap_stepper *stepper = ptap_stepper_of(task), *added;
    if (stepper || !(added = kzalloc(sizeof *added, GFP_ATOMIC | __GFP_NOWARN)))
        return stepper;
    added->work.func = run_stepper;
    raw_spin_lock_init(&added->queueing);
    spin_lock(&steppers_lock);
    stepper = ptap_stepper_of(task);
    if (!stepper && are_steppers_open) {
        added->task = get_task_struct(task);
        hash_add_rcu(steppers, &added->link, (unsigned long)task);
        swap(stepper, added);
    }
    spin_unlock(&steppers_lock);
    kfree(added);
    return stepper;
}

/* A thread that finds its work queued goes on without single-stepping. So it must wait, by the
   lock, for another processor that is part of the way through queueing it. */
void ptap_stepper_queue(struct ptap_stepper *stepper)
{
    unsigned long interrupts;
    rcu_read_lock();
    raw_spin_lock_irqsave(&stepper->queueing, interrupts);
    if (READ_ONCE(are_steppers_open) && !smp_load_acquire(&stepper->is_queued)) {
        WRITE_ONCE(stepper->is_queued, 1);
        if (!READ_ONCE(has_queued))
            WRITE_ONCE(has_queued, true);
        WRITE_ONCE(stepper->is_active, true);
        if (!ptap_work_push(stepper->task, &stepper->work))
            smp_store_release(&stepper->is_queued, 0);
    }
    raw_spin_unlock_irqrestore(&stepper->queueing, interrupts);
    rcu_read_unlock();
}

struct ptap_stepper *ptap_active_stepper(void)
{
    struct ptap_stepper *stepper = ptap_stepper_of(current);
    return stepper && READ_ONCE(stepper->is_active) ? stepper : NULL;
}

void ptap_steppers_open(void (*work)(struct ptap_stepper *stepper))
{
    stepper_work = work;
    smp_store_release(&are_steppers_open, true);
}

static void free_stepper(struct ptap_stepper *stepper)
{
    hash_del_rcu(&stepper->link);
    put_task_struct(stepper->task);
    kfree_rcu(stepper, rcu);
}

/* A task that is dead has run its work, and takes no more. Once the steppers are closed,
   only the thread that closed them changes the table. */
void ptap_steppers_reap(void)
{
    struct ptap_stepper *stepper;
    struct hlist_node *next;
    unsigned bucket;
    spin_lock(&steppers_lock);
    if (are_steppers_open)
        hash_for_each_safe(steppers, bucket, next, stepper, link)
        {
            if (READ_ONCE(stepper->task->exit_state) && !smp_load_acquire(&stepper->is_queued))
                free_stepper(stepper);
        }
    spin_unlock(&steppers_lock);
}

/* Under its pi_lock nothing wakes a task, so the registers of one that is blocked stay put. */
static bool is_blocked(const struct task_struct *task)
{
    bool is_waiting = !smp_load_acquire(&task->on_rq);
#ifdef CONFIG_SMP
    is_waiting = is_waiting && !smp_load_acquire(&task->on_cpu);
#endif
    return is_waiting;
}

/* A thread that can run turns single-stepping off by itself, one instruction later. */
static bool try_to_release(struct ptap_stepper *stepper,
                           void (*withdraw)(struct ptap_stepper *, struct pt_regs *))
{
    struct task_struct *task = stepper->task;
    raw_spin_lock_irq(&task->pi_lock);
    if (ptap_work_withdraw(task, &stepper->work))
        stepper->is_queued = 0;
    bool is_idle = !smp_load_acquire(&stepper->is_queued);
    if (is_idle && !(READ_ONCE(task->flags) & PF_EXITING) && is_blocked(task))
        withdraw(stepper, task_pt_regs(task));
    raw_spin_unlock_irq(&task->pi_lock);
    return is_idle && (!smp_load_acquire(&stepper->owns_trap) || task->flags & PF_EXITING);
}

void ptap_steppers_close(void (*withdraw)(struct ptap_stepper *stepper, struct pt_regs *registers))
{
    struct ptap_stepper *stepper;
    unsigned bucket;
    spin_lock(&steppers_lock);
    WRITE_ONCE(are_steppers_open, false);
    spin_unlock(&steppers_lock);
    synchronize_rcu_expedited();
    hash_for_each(steppers, bucket, stepper, link)
    {
        while (!try_to_release(stepper, withdraw))
            msleep(1);
    }
}

void ptap_steppers_release(void)
{
    struct ptap_stepper *stepper;
    struct hlist_node *next;
    unsigned bucket;
    /* A work that has said that it has ended has still to return from this module's code. */
    if (has_queued)
        synchronize_rcu_tasks();
    hash_for_each_safe(steppers, bucket, next, stepper, link) free_stepper(stepper);
}
