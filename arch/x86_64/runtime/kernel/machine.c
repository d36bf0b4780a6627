/* x86-64 for the kernel host: registers, the change of stack, and the kernel's own unwinder. */
#include "runtime/kernel/run/machine.h"

#include "runtime/kernel/run/deferred.h"
#include "runtime/kernel/run/workers.h"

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

bool ptap_machine_is_native(struct pt_regs *saved)
{
    return user_64bit_mode(saved);
}

int ptap_machine_next_call(const struct pt_regs *saved)
{
    return (int)saved->ax;
}

bool ptap_machine_return_address(struct ptap_context *context, uint64_t slot, uint64_t *address)
{
    return ptap_host_load(context, slot, sizeof *address, address);
}

/* Whether the processor checks this thread's returns against a shadow stack. */
static bool has_shadow_stack(void)
{
#ifdef CONFIG_X86_USER_SHADOW_STACK
    return current->thread.features;
#else
    return false;
#endif
}

/* By now uprobes have pointed the thread at a copy of the `ret`, and set the trap flag. This does
   what that `ret` and its trap would, and uprobes then end the step as usual. Works also run just
   before a signal is taken, where a step must not be found ended; there the flag that asks for
   them is still set. */
static void finish_return(struct ptap_deferral *deferral, struct pt_regs *saved)
{
    struct uprobe_task *step = current->utask;
    unsigned long address;
    if (test_thread_flag(TIF_NOTIFY_RESUME) || !step || !step->active_uprobe ||
        step->state != UTASK_SSTEP || saved->ip != step->xol_vaddr ||
        step->vaddr != deferral->value || step->autask.saved_tf ||
        get_user(address, (unsigned long __user *)saved->sp) || address >= TASK_SIZE_MAX)
        return;
    saved->ip = address;
    saved->sp += sizeof address;
    step->state = UTASK_SSTEP_ACK;
    set_thread_flag(TIF_UPROBE);
}

/* The kernel emulates jumps and calls, but steps a `ret`. Other tools' handlers at this uprobe have
   yet to see the registers, so nothing changes here. Work that is queued already may be that of a
   stepper, which needs the trap. */
void ptap_machine_hasten_return(struct pt_regs *saved)
{
    if (!READ_ONCE(current->task_works) && user_64bit_mode(saved) && !has_shadow_stack())
        ptap_defer(finish_return, NULL, saved->ip);
}

unsigned long ptap_machine_vdso(const struct mm_struct *memory)
{
    return (unsigned long)memory->context.vdso;
}

noinline void ptap_machine_note_frame(struct pt_regs *saved)
{
    unsigned long *frame = __builtin_frame_address(0);
    saved->bp = frame[0];
    saved->ip = frame[1];
    saved->sp = (unsigned long)(frame + 2);
    saved->cs = __KERNEL_CS;
    saved->flags = 0;
}

static unsigned add_callers(struct task_struct *task, struct pt_regs *saved, uint64_t *frames,
                            unsigned capacity)
{
    struct unwind_state state;
    unsigned count = 0;
    for (unwind_start(&state, task, saved, NULL); count < capacity && !unwind_done(&state);
         unwind_next_frame(&state)) {
        unsigned long address = unwind_get_return_address(&state);
        if (!address)
            break;
        frames[count++] = address;
    }
    return count;
}

unsigned ptap_machine_kernel_stack(struct pt_regs *saved, uint64_t *frames, unsigned capacity)
{
    frames[0] = saved->ip;
    return 1 + add_callers(current, saved, frames + 1, max(capacity, 1U) - 1);
}

unsigned ptap_machine_sleeping_stack(struct task_struct *task, uint64_t *frames, unsigned capacity)
{
    return add_callers(task, NULL, frames, capacity);
}

bool ptap_host_user_frame(uint64_t *pc, uint64_t *stack_pointer, uint64_t *frame_pointer,
                          uint64_t *link)
{
    struct pt_regs *saved = task_pt_regs(current);
    if (!current->mm || current->flags & PF_KTHREAD || !user_mode(saved))
        return false;
    *pc = saved->ip;
    *stack_pointer = saved->sp;
    *frame_pointer = saved->bp;
    *link = 0;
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

/* Where a task's floating-point and vector registers are saved. */
static struct fpu *task_fpu(struct task_struct *task)
{
#if PTAP_SINCE(6, 16)
    return (struct fpu *)(task + 1);
#else
    return &task->thread.fpu;
#endif
}

/* If the task has slept since it entered the kernel, its registers are in memory. There xsave
   leaves out a set that is all zero. */
static void copy_saved_vectors(uint8_t *vectors, unsigned offset)
{
    const union fpregs_state *saved = &task_fpu(current)->fpstate->regs;
    uint64_t set =
        offset < offsetof(struct fxregs_state, xmm_space) ? XFEATURE_MASK_FP : XFEATURE_MASK_SSE;
    if (boot_cpu_has(X86_FEATURE_XSAVE) && !(saved->xsave.header.xfeatures & set))
        memset(vectors, 0, sizeof saved->fxsave);
    else
        memcpy(vectors, &saved->fxsave, sizeof saved->fxsave);
}

bool ptap_host_vector(struct ptap_context *context, unsigned number, uint8_t value[16])
{
    const struct ptap_event *event = ptap_event(context);
    struct ptap_worker *worker = ptap_worker(context);
    unsigned offset = ptap_machine_vector_offset(number);
    if (!event->registers || event->task != current || event->mode == PTAP_MODE_ATOMIC || !offset)
        return false;
    fpregs_lock();
    if (test_thread_flag(TIF_NEED_FPU_LOAD))
        copy_saved_vectors(worker->vectors, offset);
    else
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
