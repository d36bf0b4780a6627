/* Single-stepping by the trap flag. A stepper's work sets it as the last thing before user space,
   and every way back into the kernel that could show it to the program takes it away: the debug
   trap, a breakpoint (uprobes answer the flag with SIGTRAP), a signal and a system call. */
#include "runtime/kernel/stepping/traps.h"

#include <asm/debugreg.h>
#include <linux/kdebug.h>

void ptap_trap_request(struct ptap_stepper *stepper, struct pt_regs *registers)
{
    stepper->shares_trap = registers->flags & X86_EFLAGS_TF;
    stepper->owns_trap = !stepper->shares_trap;
    registers->flags |= X86_EFLAGS_TF;
}

void ptap_trap_withdraw(struct ptap_stepper *stepper, struct pt_regs *registers)
{
    if (!stepper->owns_trap)
        return;
    registers->flags &= ~X86_EFLAGS_TF;
    smp_store_release(&stepper->owns_trap, false);
}

/* Clears the flag in what `pushf` has just pushed. */
static void hide_trap(struct ptap_stepper *stepper, const struct pt_regs *registers)
{
    uint8_t __user *pushed = (uint8_t __user *)registers->sp + 1;
    uint8_t byte;
    if (stepper->must_hide_trap && !get_user(byte, pushed) &&
        !put_user(byte & ~(X86_EFLAGS_TF >> 8), pushed))
        stepper->must_hide_trap = false;
}

void ptap_trap_hide(struct ptap_stepper *stepper, const struct pt_regs *registers)
{
    hide_trap(stepper, registers);
    stepper->must_hide_trap = false;
}

/* `syscall` copies the flags to r11. */
void ptap_trap_withdraw_in_call(struct ptap_stepper *stepper, struct pt_regs *registers)
{
    if (stepper->owns_trap && registers->r11 == registers->flags)
        registers->r11 &= ~X86_EFLAGS_TF;
    ptap_trap_withdraw(stepper, registers);
}

/* The trap goes on down the chain with its cause removed, since it may have other causes too. */
static void finish_step(struct ptap_stepper *stepper, struct pt_regs *registers,
                        unsigned long *causes)
{
    bool has_moved = registers->ip != stepper->step.address;
    if (stepper->decoded.effect == PTAP_EFFECT_REVEALS_TRAP && !stepper->shares_trap &&
        stepper->followed_in && !stepper->signalled_at && registers->sp < stepper->step.stack) {
        stepper->must_hide_trap = true;
        pagefault_disable();
        hide_trap(stepper, registers);
        pagefault_enable();
    }
    if (!stepper->owns_trap)
        return;
    if (!test_thread_flag(TIF_SINGLESTEP)) {
        *causes &= ~DR_STEP;
        current->thread.virtual_dr6 &= ~DR_STEP;
    }
    if (stepper->decoded.effect == PTAP_EFFECT_SETS_TRAP && has_moved)
        smp_store_release(&stepper->owns_trap, false);
}

static int on_trap(struct notifier_block *block, unsigned long kind, void *data)
{
    struct die_args *trap = data;
    struct ptap_stepper *stepper;
    if ((kind != DIE_DEBUG && kind != DIE_INT3) || !trap->regs || !user_mode(trap->regs) ||
        !(stepper = ptap_active_stepper()))
        return NOTIFY_DONE;
    if (kind == DIE_DEBUG)
        finish_step(stepper, trap->regs, (unsigned long *)trap->err);
    else
        stepper->has_hit_breakpoint = true;
    ptap_trap_withdraw(stepper, trap->regs);
    stepper->has_run = true;
    ptap_stepper_queue(stepper);
    return NOTIFY_DONE;
}

static struct notifier_block trap_notifier = {.notifier_call = on_trap, .priority = INT_MAX};

void ptap_traps_listen(void)
{
    register_die_notifier(&trap_notifier);
}

void ptap_traps_stop_listening(void)
{
    unregister_die_notifier(&trap_notifier);
}
