/* arm64 for the kernel host: registers, and the change of stack. */
#include "runtime/kernel/run/machine.h"

#include "machine/abi/unwind.h"
#include "machine/runtime/conditions.h"
#include "runtime/kernel/run/workers.h"

#include <asm/fpsimd.h>
#include <linux/compat.h>

static_assert(PTAP_STACK_WINDOW == THREAD_SIZE);

void ptap_machine_import(uint64_t *registers, const struct pt_regs *saved)
{
    for (unsigned number = PTAP_X0; number <= PTAP_X30; number++)
        registers[number] = saved->regs[number];
    registers[PTAP_SP] = saved->sp;
    registers[PTAP_PC] = saved->pc;
    registers[PTAP_CALL_KEPT_ARGUMENT] = saved->orig_x0;
}

/* The kernel takes a system call's first argument from its own copy. */
void ptap_machine_export(const uint64_t *registers, struct pt_regs *saved)
{
    if (user_mode(saved) && in_syscall(saved) && saved->regs[0] == saved->orig_x0)
        saved->orig_x0 = registers[PTAP_X0];
    for (unsigned number = PTAP_X0; number <= PTAP_X30; number++)
        saved->regs[number] = registers[number];
}

void ptap_machine_call(struct ptap_context *context, void (*handler)(struct ptap_context *),
                       void *stack_top)
{
    register struct ptap_context *argument asm("x0") = context;
    register void *goal asm("x1") = handler;
    register unsigned long top asm("x2") = ptap_window_at((unsigned long)stack_top);
    asm volatile("mov x19, sp\n"
                 "mov sp, x2\n"
                 "blr x1\n"
                 "mov sp, x19\n"
                 : "+r"(argument), "+r"(goal), "+r"(top)
                 :
                 : "cc", "memory", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12",
                   "x13", "x14", "x15", "x16", "x17",
#ifndef CONFIG_SHADOW_CALL_STACK
                   "x18",
#endif
                   "x19", "x30");
}

static bool flags_meet(unsigned long flags, unsigned condition)
{
    bool overflow = flags & PSR_V_BIT, carry = flags & PSR_C_BIT;
    bool zero = flags & PSR_Z_BIT, sign = flags & PSR_N_BIT;
    const bool holds[] = {
        zero, carry, sign, overflow, carry && !zero, sign == overflow, !zero && sign == overflow};
    return condition / 2 >= ARRAY_SIZE(holds) || holds[condition / 2] != (condition & 1);
}

bool ptap_machine_jumps(const struct pt_regs *saved, unsigned condition)
{
    uint64_t tested = condition & PTAP_TESTS_WORD   ? U64_MAX
                      : condition & PTAP_TESTS_HALF ? U32_MAX
                      : condition & PTAP_TESTS_BIT  ? BIT_ULL(condition >> 5 & 63)
                                                    : 0;
    if (!tested)
        return condition == PTAP_ALWAYS || flags_meet(saved->pstate, condition);
    return !(pt_regs_read_reg(saved, condition & 31) & tested) == !(condition & PTAP_TAKEN_IF_SET);
}

bool ptap_machine_is_native(struct pt_regs *saved)
{
    return user_mode(saved) && !compat_user_mode(saved);
}

bool ptap_machine_return_address(struct ptap_context *context, uint64_t slot, uint64_t *address)
{
    *address = ptap_machine_plain_address(ptap_host(context)->registers[PTAP_LR]);
    return true;
}

/* Uprobes emulate the return instruction, with no second trap. */
void ptap_machine_hasten_return(struct pt_regs *saved)
{
}

unsigned long ptap_machine_vdso(const struct mm_struct *memory)
{
    return (unsigned long)memory->context.vdso;
}

bool ptap_host_user_frame(uint64_t *pc, uint64_t *stack_pointer, uint64_t *frame_pointer,
                          uint64_t *link)
{
    struct pt_regs *saved = task_pt_regs(current);
    if (!in_task() || !current->mm || current->flags & PF_KTHREAD || !ptap_machine_is_native(saved))
        return false;
    *pc = saved->pc;
    *stack_pointer = saved->sp;
    *frame_pointer = saved->regs[PTAP_FP];
    *link = saved->regs[PTAP_LR];
    return true;
}

bool ptap_host_flags(struct ptap_context *context, uint64_t *value)
{
    const struct pt_regs *saved = ptap_event(context)->registers;
    *value = saved ? saved->pstate : 0;
    return saved;
}

bool ptap_host_thread_pointer(struct ptap_context *context, uint64_t *value)
{
    const struct ptap_event *event = ptap_event(context);
    *value = event->task == current ? read_sysreg(tpidr_el0) : event->task->thread.uw.tp_value;
    return event->registers;
}

/* A task that has used SVE has its registers saved in that form, where each is as long as a vector.
 */
static const void *saved_vector(unsigned index)
{
    struct thread_struct *thread = &current->thread;
#if PTAP_SINCE(6, 2)
    bool is_scalable = thread->fp_type == FP_STATE_SVE;
#else
    bool is_scalable = test_thread_flag(TIF_SVE) || thread->svcr & SVCR_SM_MASK;
#endif
    if (is_scalable && thread->sve_state)
        return (const char *)thread->sve_state + index * thread_get_cur_vl(thread);
    return &thread->uw.fpsimd_state.vregs[index];
}

/* If the task has slept since it entered the kernel, its registers are in memory. */
bool ptap_host_vector(struct ptap_context *context, unsigned number, uint8_t value[16])
{
    const struct ptap_event *event = ptap_event(context);
    struct ptap_worker *worker = ptap_worker(context);
    unsigned index = number - PTAP_FIRST_VECTOR;
    if (!event->registers || event->task != current || event->mode == PTAP_MODE_ATOMIC ||
        index >= 32)
        return false;
    unsigned long interrupts;
    local_irq_save(interrupts);
    if (test_thread_flag(TIF_FOREIGN_FPSTATE))
        memcpy(worker->vectors + 16 * index, saved_vector(index), 16);
    else
        asm volatile(".irp n, "
                     "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,"
                     "29,30,31\n"
                     "str q\\n, [%0, #16 * \\n]\n"
                     ".endr"
                     :
                     : "r"(worker->vectors)
                     : "memory");
    local_irq_restore(interrupts);
    memcpy(value, worker->vectors + 16 * index, 16);
    return true;
}

int64_t ptap_host_syscall_number(struct ptap_context *context)
{
    const struct ptap_event *event = ptap_event(context);
    return event->is_syscall ? event->registers->syscallno : -1;
}
