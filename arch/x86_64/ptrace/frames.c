/* The registers of a thread that enters or leaves ptap's code, on x86-64. */
#include "arch/x86_64/ptrace/calls.h"
#include "machine/patch/jumps.h"
#include "runner/ptrace/threads/machine_frames.h"

#include <sys/syscall.h>
#include <unistd.h>

enum {
    BREAKPOINT_SIZE = 1,
};

/* A breakpoint is reported after it has run, and an invalid instruction before. */
uint64_t machine_trap_address(const struct machine *machine, const siginfo_t *info)
{
    if (info->si_signo == SIGTRAP && info->si_code == SI_KERNEL)
        return machine_pc(machine) - BREAKPOINT_SIZE;
    return info->si_signo == SIGILL ? machine_pc(machine) : 0;
}

void machine_leave_trampoline(struct machine *machine, struct ptap_context *context, uint64_t pc)
{
    const struct ptap_thread *thread = ptap_thread(context);
    machine_import(machine, context);
    machine_move(machine, pc, ptap_host(context)->registers[PTAP_SP]);
    machine->registers.eflags = (machine->registers.eflags & ~(uint64_t)PTAP_ARITHMETIC_FLAGS) |
                                (ptap_machine_flags(thread->flags) & PTAP_ARITHMETIC_FLAGS) |
                                (thread->unconventional_flags & PTAP_DIRECTION_FLAG);
    machine->registers.orig_rax = -1;
}

static void pop(struct machine *machine, int memory, unsigned number)
{
    uint64_t word;
    if (pread(memory, &word, sizeof word, (off_t)machine_sp(machine)) != sizeof word)
        return;
    machine_set_register(machine, number, word);
    machine->registers.rsp += sizeof word;
}

/* The stack has the return address, and on top of it perhaps the register that the trampoline
   borrows. */
void machine_abandon_trampoline(struct machine *machine, const struct ptap_landmarks *marks,
                                int memory)
{
    uint64_t pc = machine_pc(machine);
    if (pc == (uint64_t)marks->first || pc > (uint64_t)marks->enter)
        pop(machine, memory, STUB_BORROWED_REGISTER);
    pop(machine, memory, PTAP_PC);
}

/* Those that the end of a step saves. */
static const uint8_t kept_by_step[] = {PTAP_RAX, PTAP_RDX, PTAP_RCX, PTAP_RBX,
                                       PTAP_RSI, PTAP_RDI, PTAP_R10, PTAP_R11};

void machine_leave_step(struct machine *machine, struct ptap_context *context)
{
    for (const uint8_t *number = kept_by_step; number < kept_by_step + sizeof kept_by_step;
         number++)
        machine_set_register(machine, *number, ptap_host(context)->registers[*number]);
    machine->registers.rip = ptap_thread(context)->step_next;
    machine->registers.orig_rax = -1;
}

void machine_end_step(struct machine *machine, struct ptap_context *context,
                      const struct ptap_landmarks *marks)
{
    ptap_thread(context)->step_next = machine_pc(machine);
    machine_move(machine, (uint64_t)marks->step_end, machine_sp(machine));
}

void machine_report_before_call(struct machine *machine, struct ptap_context *context,
                                uint64_t report)
{
    for (const uint8_t *number = kept_by_step; number < kept_by_step + sizeof kept_by_step;
         number++)
        ptap_host(context)->registers[*number] = machine_get_register(machine, *number);
    ptap_host(context)->registers[PTAP_RAX] = machine->registers.orig_rax;
    ptap_thread(context)->step_next = machine->registers.rip - SYSCALL_SIZE;
    machine->registers.rip = report;
}

void *machine_begin_injection(struct machine *machine)
{
    (void)machine;
    return NULL;
}

void machine_end_injection(pid_t thread, void *kept)
{
    (void)thread, (void)kept;
}

uint64_t machine_make_frame(const struct machine *machine, uint64_t mask,
                            struct machine_frame *frame)
{
    const struct user_regs_struct *from = &machine->registers;
    uint64_t rax = from->rax, pc = from->rip;
    long result = machine_call_result(machine);
    /* The frame must do by itself what the kernel would have done on the way out. */
    if (machine_call_will_restart(machine)) {
        rax = result == MACHINE_RESTART_WITH_BLOCK ? SYS_restart_syscall : from->orig_rax;
        pc -= SYSCALL_SIZE;
    }
    *frame = (struct machine_frame){.mask = mask,
                                    .registers = {rax, from->rdi, from->rsi, from->rdx, from->r10,
                                                  from->r8, from->r9, from->rcx, from->r11,
                                                  from->eflags, pc}};
    return from->rsp - PTAP_RED_ZONE - sizeof *frame;
}

void machine_prepare_call(struct machine *machine, uint64_t code, uint64_t frame, long number,
                          const uint64_t arguments[MACHINE_CALL_ARGUMENTS])
{
    machine_move(machine, number < 0 ? code + SYSCALL_SIZE : code, frame);
    machine->registers.orig_rax = -1;
    machine->registers.rax = number;
    for (unsigned index = 0; index < MACHINE_CALL_ARGUMENTS; index++)
        machine_set_call_argument(machine, index, arguments[index]);
}

void machine_begin_remainder(struct machine *machine, uint64_t code, uint64_t frame,
                             struct machine_remainder *remainder)
{
    struct user_regs_struct *from = &machine->registers;
    *remainder = (struct machine_remainder){
        from->rax, {from->rdi, from->rsi, from->rdx, from->r10}, from->rip, from->rsp};
    machine_move(machine, code, frame);
    from->rax = from->orig_rax;
    from->orig_rax = -1;
}

bool machine_is_in_remainder(const struct machine *machine, uint64_t code)
{
    return machine_pc(machine) == code + (machine_call_number(machine) >= 0 ? SYSCALL_SIZE : 0);
}

void machine_end_remainder(struct machine *machine, uint64_t code,
                           const struct machine_remainder *remainder)
{
    struct user_regs_struct *to = &machine->registers;
    bool has_moved_more = to->rip != code && machine_call_result(machine) > 0;
    if (to->rip == code)
        to->orig_rax = to->rax;
    to->rax = remainder->done + (has_moved_more ? to->rax : 0);
    for (unsigned index = 0; index < sizeof remainder->arguments / sizeof *remainder->arguments;
         index++)
        machine_set_call_argument(machine, index, remainder->arguments[index]);
    machine_move(machine, to->rcx = remainder->pc, remainder->sp);
}
