/* The trap flag. A thread's work sets it as the last thing before user space, and every way back
   into the kernel that could show it to the program takes it away and queues the work again: the
   debug trap, a breakpoint (uprobes answer the flag with SIGTRAP), a signal and a system call. */
#include "runtime/kernel/stepping.h"

#include <asm/debugreg.h>
#include <linux/delay.h>
#include <linux/kdebug.h>

static DEFINE_HASHTABLE(steppers, 10);
static DEFINE_SPINLOCK(steppers_lock);
static bool are_traps_open, has_summoned;

struct ptap_stepper *ptap_stepper_of(const struct task_struct *task)
{
    struct ptap_stepper *stepper;
    rcu_read_lock();
    hash_for_each_possible_rcu(steppers, stepper, link,
                               (unsigned long)task) if (stepper->task == task) break;
    rcu_read_unlock();
    return stepper;
}

static void take_flag_back(struct ptap_stepper *stepper, struct pt_regs *registers)
{
    if (!stepper->owns_flag)
        return;
    registers->flags &= ~X86_EFLAGS_TF;
    smp_store_release(&stepper->owns_flag, false);
}

/* From what `pushf` has just pushed. */
static void hide_flag(struct ptap_stepper *stepper, const struct pt_regs *registers)
{
    uint8_t __user *place = (uint8_t __user *)registers->sp + 1;
    uint8_t byte;
    if (stepper->must_hide_flag && !get_user(byte, place) &&
        !put_user(byte & ~(X86_EFLAGS_TF >> 8), place))
        stepper->must_hide_flag = false;
}

static void run_stepper(struct callback_head *work)
{
    struct ptap_stepper *stepper = container_of(work, struct ptap_stepper, work);
    struct pt_regs *registers = task_pt_regs(current);
    take_flag_back(stepper, registers);
    if (!(current->flags & PF_EXITING)) {
        hide_flag(stepper, registers);
        stepper->must_hide_flag = false;
        if (ptap_step(stepper, registers)) {
            stepper->shares_flag = registers->flags & X86_EFLAGS_TF;
            stepper->owns_flag = !stepper->shares_flag;
            registers->flags |= X86_EFLAGS_TF;
        }
    }
    smp_store_release(&stepper->is_queued, 0);
}

struct ptap_stepper *ptap_stepper_for(struct task_struct *task)
{
    struct ptap_stepper *stepper = ptap_stepper_of(task), *added;
    if (stepper || !(added = kzalloc(sizeof *added, GFP_ATOMIC | __GFP_NOWARN)))
        return stepper;
    added->work.func = run_stepper;
    raw_spin_lock_init(&added->summoning);
    spin_lock(&steppers_lock);
    stepper = ptap_stepper_of(task);
    if (!stepper && are_traps_open) {
        added->task = get_task_struct(task);
        hash_add_rcu(steppers, &added->link, (unsigned long)task);
        swap(stepper, added);
    }
    spin_unlock(&steppers_lock);
    kfree(added);
    return stepper;
}

/* A thread that finds its work queued goes on without the flag. So it must wait, by the lock, for
   another processor that is part of the way through queueing it. */
void ptap_stepper_summon(struct ptap_stepper *stepper)
{
    unsigned long interrupts;
    rcu_read_lock();
    raw_spin_lock_irqsave(&stepper->summoning, interrupts);
    if (READ_ONCE(are_traps_open) && !smp_load_acquire(&stepper->is_queued)) {
        WRITE_ONCE(stepper->is_queued, 1);
        if (!READ_ONCE(has_summoned))
            WRITE_ONCE(has_summoned, true);
        WRITE_ONCE(stepper->is_active, true);
        if (!ptap_work_push(stepper->task, &stepper->work))
            smp_store_release(&stepper->is_queued, 0);
    }
    raw_spin_unlock_irqrestore(&stepper->summoning, interrupts);
    rcu_read_unlock();
}

static struct ptap_stepper *active_stepper(void)
{
    struct ptap_stepper *stepper = ptap_stepper_of(current);
    return stepper && READ_ONCE(stepper->is_active) ? stepper : NULL;
}

/* The trap goes on down the chain with its cause removed, since it may have other causes too. */
static void finish_step(struct ptap_stepper *stepper, struct pt_regs *registers,
                        unsigned long *causes)
{
    bool has_moved = registers->ip != stepper->step.address;
    if (stepper->decoded.effect == PTAP_EFFECT_PUSHES_FLAGS && !stepper->shares_flag &&
        stepper->followed_in && !stepper->signalled_at && registers->sp < stepper->step.stack) {
        stepper->must_hide_flag = true;
        pagefault_disable();
        hide_flag(stepper, registers);
        pagefault_enable();
    }
    if (!stepper->owns_flag)
        return;
    if (!test_thread_flag(TIF_SINGLESTEP)) {
        *causes &= ~DR_STEP;
        current->thread.virtual_dr6 &= ~DR_STEP;
    }
    if (stepper->decoded.effect == PTAP_EFFECT_LOADS_FLAGS && has_moved)
        smp_store_release(&stepper->owns_flag, false);
}

static int on_trap(struct notifier_block *block, unsigned long kind, void *data)
{
    struct die_args *trap = data;
    struct ptap_stepper *stepper;
    if ((kind != DIE_DEBUG && kind != DIE_INT3) || !trap->regs || !user_mode(trap->regs) ||
        !(stepper = active_stepper()))
        return NOTIFY_DONE;
    if (kind == DIE_DEBUG)
        finish_step(stepper, trap->regs, (unsigned long *)trap->err);
    else
        stepper->has_hit_breakpoint = true;
    take_flag_back(stepper, trap->regs);
    stepper->has_run = true;
    ptap_stepper_summon(stepper);
    return NOTIFY_DONE;
}

static struct notifier_block trap_notifier = {.notifier_call = on_trap, .priority = INT_MAX};

static void on_signal(void *data, int signal, struct kernel_siginfo *details,
                      struct k_sigaction *action)
{
    struct ptap_stepper *stepper = active_stepper();
    if (!stepper)
        return;
    take_flag_back(stepper, task_pt_regs(current));
    if (action->sa.sa_handler != SIG_DFL && action->sa.sa_handler != SIG_IGN)
        ptap_step_interrupt(stepper, task_pt_regs(current), signal);
    ptap_stepper_summon(stepper);
}

/* The flag is not set for a `syscall` that was seen coming; this is for any other way in. */
static void on_call_entered(void *data, struct pt_regs *registers, long number)
{
    struct ptap_stepper *stepper = active_stepper();
    if (!stepper)
        return;
    if (stepper->owns_flag && registers->r11 == registers->flags)
        registers->r11 &= ~X86_EFLAGS_TF;
    take_flag_back(stepper, registers);
}

static void on_call_left(void *data, struct pt_regs *registers, long result)
{
    struct ptap_stepper *stepper = ptap_step_if_traced(current) ?: active_stepper();
    if (!stepper)
        return;
    stepper->has_run = stepper->has_left_call = true;
    ptap_stepper_summon(stepper);
}

static struct trap_source {
    const char *name;
    void *callback;
    struct tracepoint *tracepoint;
    bool is_registered;
} signal_source = {"signal_deliver", on_signal}, entry_source = {"sys_enter", on_call_entered},
  exit_source = {"sys_exit", on_call_left};

static void match_source(struct tracepoint *tracepoint, void *data)
{
    struct trap_source *source = data;
    if (ptap_string_compare(tracepoint->name, source->name) == 0)
        source->tracepoint = tracepoint;
}

static bool set_source(struct trap_source *source, bool wanted)
{
    if (source->is_registered == wanted)
        return true;
    if (!source->tracepoint)
        for_each_kernel_tracepoint(match_source, source);
    if (!wanted)
        tracepoint_probe_unregister(source->tracepoint, source->callback, NULL);
    source->is_registered = wanted && source->tracepoint &&
                            !tracepoint_probe_register(source->tracepoint, source->callback, NULL);
    if (source->is_registered != wanted)
        ptap_report(PTAP_RECORD_ERROR, "itrace and btrace cannot use the kernel's tracepoint %s",
                    source->name);
    return source->is_registered == wanted;
}

void ptap_traps_watch_calls(bool wanted)
{
    set_source(&entry_source, wanted);
    set_source(&exit_source, wanted);
}

bool ptap_traps_start(void)
{
    if (!set_source(&signal_source, true))
        return false;
    register_die_notifier(&trap_notifier);
    smp_store_release(&are_traps_open, true);
    return true;
}

static void free_stepper(struct ptap_stepper *stepper)
{
    hash_del_rcu(&stepper->link);
    put_task_struct(stepper->task);
    kfree_rcu(stepper, rcu);
}

/* A task that is dead has run its work, and takes no more. Once the traps are closed, the table is
   ptap_traps_finish()'s alone. */
void ptap_steppers_reap(void)
{
    struct ptap_stepper *stepper;
    struct hlist_node *next;
    unsigned bucket;
    spin_lock(&steppers_lock);
    if (are_traps_open)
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

/* A thread that can run gives the flag back by itself, one instruction later. */
static bool try_to_release(struct ptap_stepper *stepper)
{
    struct task_struct *task = stepper->task;
    raw_spin_lock_irq(&task->pi_lock);
    if (ptap_work_withdraw(task, &stepper->work))
        stepper->is_queued = 0;
    bool is_idle = !smp_load_acquire(&stepper->is_queued);
    if (is_idle && !(READ_ONCE(task->flags) & PF_EXITING) && is_blocked(task))
        take_flag_back(stepper, task_pt_regs(task));
    raw_spin_unlock_irq(&task->pi_lock);
    return is_idle && (!smp_load_acquire(&stepper->owns_flag) || task->flags & PF_EXITING);
}

void ptap_traps_finish(void)
{
    struct ptap_stepper *stepper;
    struct hlist_node *next;
    unsigned bucket;
    if (!are_traps_open)
        return;
    spin_lock(&steppers_lock);
    WRITE_ONCE(are_traps_open, false);
    spin_unlock(&steppers_lock);
    synchronize_rcu_expedited();
    hash_for_each(steppers, bucket, stepper, link)
    {
        while (!try_to_release(stepper))
            msleep(1);
    }
    ptap_traps_watch_calls(false);
    set_source(&signal_source, false);
    unregister_die_notifier(&trap_notifier);
    tracepoint_synchronize_unregister();
    /* A work that has said that it has ended has still to return from this module's code. */
    if (has_summoned)
        synchronize_rcu_tasks();
    hash_for_each_safe(steppers, bucket, next, stepper, link) free_stepper(stepper);
}
