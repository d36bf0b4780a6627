/* x86-64 for the kernel host: registers, the change of stack, and the kernel's own unwinder. */
#include "runtime/kernel/internal.h"

#include <asm/fpu/api.h>
#include <asm/msr.h>
#include <asm/unwind.h>

#define EACH_GENERAL_REGISTER(apply)                                                               \
    apply(RAX, ax) apply(RDX, dx) apply(RCX, cx) apply(RBX, bx) apply(RSI, si) apply(RDI, di)      \
        apply(RBP, bp) apply(R8, r8) apply(R9, r9) apply(R10, r10) apply(R11, r11) apply(R12, r12) \
            apply(R13, r13) apply(R14, r14) apply(R15, r15)
#define IMPORT_REGISTER(number, field) registers[PTAP_##number] = saved->field;
#define EXPORT_REGISTER(number, field) saved->field = registers[PTAP_##number];

void ptap_machine_import(uint64_t *registers, const struct pt_regs *saved)
{
    EACH_GENERAL_REGISTER(IMPORT_REGISTER)
    registers[PTAP_SP] = saved->sp;
    registers[PTAP_PC] = saved->ip;
}

void ptap_machine_export(const uint64_t *registers, struct pt_regs *saved)
{
    EACH_GENERAL_REGISTER(EXPORT_REGISTER)
}

static __used noinline void ptap_machine_call_here(struct ptap_context *context,
                                                   void (*handler)(struct ptap_context *))
{
    handler(context);
}

/* The old stack pointer lies at the top of the new stack, which is where objtool and the kernel's
   unwinder expect it. */
void ptap_machine_call(struct ptap_context *context, void (*handler)(struct ptap_context *),
                       void *stack_top)
{
    register void *top asm("r11") = (char *)stack_top - sizeof(void *);
    asm volatile("movq %%rsp, (%[top])\n"
                 "movq %[top], %%rsp\n"
                 "call ptap_machine_call_here\n"
                 "popq %%rsp\n"
                 : [top] "+r"(top), "+D"(context), "+S"(handler), ASM_CALL_CONSTRAINT
                 :
                 : "cc", "memory", "rax", "rcx", "rdx", "r8", "r9", "r10");
}

/* `condition` is the low four bits of the jump's opcode. */
bool ptap_machine_jumps(const struct pt_regs *saved, unsigned condition)
{
    bool overflow = saved->flags & X86_EFLAGS_OF, carry = saved->flags & X86_EFLAGS_CF;
    bool zero = saved->flags & X86_EFLAGS_ZF, sign = saved->flags & X86_EFLAGS_SF;
    const bool holds[] = {overflow,
                          carry,
                          zero,
                          carry || zero,
                          sign,
                          saved->flags & X86_EFLAGS_PF,
                          sign != overflow,
                          zero || sign != overflow};
    return condition == PTAP_ALWAYS || holds[condition / 2 % ARRAY_SIZE(holds)] != (condition & 1);
}

unsigned long ptap_machine_vdso(const struct mm_struct *memory)
{
    return (unsigned long)memory->context.vdso;
}

unsigned ptap_machine_kernel_stack(struct pt_regs *saved, uint64_t *frames, unsigned capacity)
{
    struct unwind_state state;
    unsigned count = 0;
    frames[count++] = saved->ip;
    for (unwind_start(&state, current, saved, NULL); count < capacity && !unwind_done(&state);
         unwind_next_frame(&state)) {
        unsigned long address = unwind_get_return_address(&state);
        if (!address)
            break;
        frames[count++] = address;
    }
    return count;
}

bool ptap_host_user_frame(uint64_t *pc, uint64_t *stack_pointer, uint64_t *frame_pointer)
{
    struct pt_regs *saved = task_pt_regs(current);
    if (!in_task() || !current->mm || current->flags & PF_KTHREAD || !user_mode(saved))
        return false;
    *pc = saved->ip;
    *stack_pointer = saved->sp;
    *frame_pointer = saved->bp;
    return true;
}

bool ptap_host_flags(struct ptap_context *context, uint64_t *value)
{
    const struct pt_regs *saved = ptap_event(context)->registers;
    *value = saved ? saved->flags : 0;
    return saved;
}

bool ptap_host_thread_pointer(struct ptap_context *context, uint64_t *value)
{
    const struct ptap_event *event = ptap_event(context);
    *value = event->task == current ? __rdmsr(MSR_FS_BASE) : event->task->thread.fsbase;
    return event->registers;
}

bool ptap_host_vector(struct ptap_context *context, unsigned number, uint8_t value[16])
{
    const struct ptap_event *event = ptap_event(context);
    struct ptap_worker *worker = ptap_worker(context);
    unsigned offset = ptap_machine_vector_offset(number);
    if (!event->registers || event->task != current || event->mode == PTAP_MODE_ATOMIC || !offset)
        return false;
    /* If the task has slept since it entered the kernel, the registers are another's by now. */
    fpregs_lock();
    if (test_thread_flag(TIF_NEED_FPU_LOAD))
        switch_fpu_return();
    asm volatile("fxsave64 %0" : "=m"(worker->vectors));
    fpregs_unlock();
    memcpy(value, worker->vectors + offset, 16);
    return true;
}

int64_t ptap_host_syscall_number(struct ptap_context *context)
{
    const struct ptap_event *event = ptap_event(context);
    return event->is_syscall ? (int)event->registers->orig_ax : -1;
}
