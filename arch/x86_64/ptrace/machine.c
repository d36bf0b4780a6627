/* Registers and system calls on x86-64. */
#include "runner/session/machine.h"
#include "support/new_linux.h"

#include "machine/abi/calls.h"
#include "support/file.h"

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <errno.h>
#include <linux/audit.h>
#include <sched.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    NATIVE_CODE_SEGMENT = 0x33,
    ARITHMETIC_FLAGS = 0x8d5,
    TRAP_FLAG = 0x100,
    SYSCALL_SIZE = 2,
};

#define AT(name) offsetof(struct user_regs_struct, name)

static const struct {
    uint8_t offset, in_signal_context;
} by_dwarf_number[PTAP_REGISTERS] = {
    {AT(rax), REG_RAX}, {AT(rdx), REG_RDX}, {AT(rcx), REG_RCX}, {AT(rbx), REG_RBX},
    {AT(rsi), REG_RSI}, {AT(rdi), REG_RDI}, {AT(rbp), REG_RBP}, {AT(rsp), REG_RSP},
    {AT(r8), REG_R8},   {AT(r9), REG_R9},   {AT(r10), REG_R10}, {AT(r11), REG_R11},
    {AT(r12), REG_R12}, {AT(r13), REG_R13}, {AT(r14), REG_R14}, {AT(r15), REG_R15},
    {AT(rip), REG_RIP},
};

static const uint8_t argument_offsets[MACHINE_CALL_ARGUMENTS] = {AT(rdi), AT(rsi), AT(rdx),
                                                                 AT(r10), AT(r8),  AT(r9)};

const char machine_context_refusal[] = "it uses the GS segment register, which ptap needs";
const char machine_foreign_refusal[] = "it is a 32-bit program; ptap traces only 64-bit x86-64";
const uint32_t machine_audit_number = AUDIT_ARCH_X86_64;

static unsigned long long *at(const struct machine *machine, size_t offset)
{
    return (unsigned long long *)((const char *)&machine->registers + offset);
}

bool machine_read(pid_t thread, struct machine *machine)
{
    return ptrace(PTRACE_GETREGS, thread, 0, &machine->registers) == 0;
}

bool machine_write(pid_t thread, const struct machine *machine)
{
    return ptrace(PTRACE_SETREGS, thread, 0, &machine->registers) == 0;
}

bool machine_is_native(const struct machine *machine)
{
    return machine->registers.cs == NATIVE_CODE_SEGMENT;
}

uint64_t machine_pc(const struct machine *machine)
{
    return machine->registers.rip;
}

uint64_t machine_sp(const struct machine *machine)
{
    return machine->registers.rsp;
}

uint64_t machine_thread_pointer(const struct machine *machine)
{
    return machine->registers.fs_base;
}

void machine_move(struct machine *machine, uint64_t pc, uint64_t sp)
{
    machine->registers.rip = pc;
    machine->registers.rsp = sp;
}

void machine_set_register(struct machine *machine, unsigned number, uint64_t value)
{
    *at(machine, by_dwarf_number[number].offset) = value;
}

uint64_t machine_context(const struct machine *machine)
{
    return machine->registers.gs_base;
}

void machine_set_context(struct machine *machine, uint64_t context)
{
    machine->registers.gs_base = context;
}

bool machine_allows_reading_bases(void)
{
    return getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE;
}

bool machine_clock_counts_cycles(void)
{
    struct text name = {0};
    struct failure failure;
    bool counts = file_read("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                            &name, &failure) &&
                  strcmp(text_string(&name), "tsc\n") == 0;
    text_release(&name);
    return counts;
}

long machine_call_number(const struct machine *machine)
{
    return (long)machine->registers.orig_rax;
}

void machine_set_call_number(struct machine *machine, long number)
{
    machine->registers.orig_rax = number;
}

bool machine_call_will_restart(const struct machine *machine)
{
    long result = machine_call_result(machine);
    return machine_call_number(machine) >= 0 &&
           ((result >= MACHINE_RESTART_UNLESS_HANDLED && result <= MACHINE_RESTART_IF_ASKED) ||
            result == MACHINE_RESTART_WITH_BLOCK);
}

static bool is_call_instruction(const uint8_t *code)
{
    return code[0] == 0x0f && code[1] == 0x05;
}

bool machine_undo_restart(struct machine *machine, int memory, bool is_restarting)
{
    struct user_regs_struct *registers = &machine->registers;
    uint8_t code[SYSCALL_SIZE];
    /* Once the thread has left the kernel, the registers no longer show it. */
    if (machine_call_number(machine) >= 0)
        is_restarting = registers->rax == registers->orig_rax;
    if (!is_restarting || pread(memory, code, sizeof code, (off_t)registers->rip) != sizeof code ||
        !is_call_instruction(code))
        return false;
    registers->orig_rax = registers->rax;
    registers->rax = MACHINE_RESTART_ALWAYS;
    registers->rip += SYSCALL_SIZE;
    return true;
}

bool machine_call_uses_context(const struct machine *machine)
{
    int operation = (int)machine->registers.rdi;
    return machine_call_number(machine) == SYS_arch_prctl &&
           (operation == ARCH_SET_GS || operation == ARCH_GET_GS);
}

uint64_t machine_call_argument(const struct machine *machine, unsigned index)
{
    return *at(machine, argument_offsets[index]);
}

void machine_set_call_argument(struct machine *machine, unsigned index, uint64_t value)
{
    *at(machine, argument_offsets[index]) = value;
}

long machine_call_result(const struct machine *machine)
{
    return (long)machine->registers.rax;
}

void machine_set_call_result(struct machine *machine, long result)
{
    machine->registers.rax = result;
}

void machine_cancel_own_call(void *signal_context, long number)
{
    greg_t *registers = ((ucontext_t *)signal_context)->uc_mcontext.gregs;
    if (registers[REG_RAX] != number || !is_call_instruction((const uint8_t *)registers[REG_RIP]))
        return;
    registers[REG_RAX] = -EINTR;
    registers[REG_RIP] += SYSCALL_SIZE;
}

bool machine_call_clones(long number)
{
    return ptap_call_clones(number);
}

uint64_t machine_clone_flags(const struct machine *machine, int memory)
{
    uint64_t flags = machine->registers.rdi;
    switch (machine_call_number(machine)) {
    case SYS_clone:
        return flags;
    case SYS_clone3:
        return pread(memory, &flags, sizeof flags, (off_t)flags) == sizeof flags ? flags : 0;
    case SYS_vfork:
        return CLONE_VM | CLONE_VFORK;
    default:
        return 0;
    }
}

void machine_import(struct machine *machine, struct ptap_context *context)
{
    for (unsigned number = 0; number < PTAP_PC; number++)
        if (number != PTAP_SP)
            *at(machine, by_dwarf_number[number].offset) = ptap_host(context)->registers[number];
}

void machine_leave_trampoline(struct machine *machine, struct ptap_context *context, uint64_t pc)
{
    const struct ptap_thread *thread = ptap_thread(context);
    machine_import(machine, context);
    machine_move(machine, pc, ptap_host(context)->registers[PTAP_SP]);
    machine->registers.eflags = (machine->registers.eflags & ~(uint64_t)ARITHMETIC_FLAGS) |
                                (ptap_machine_flags(thread->flags) & ARITHMETIC_FLAGS) |
                                (thread->unconventional_flags & PTAP_DIRECTION_FLAG);
    machine->registers.orig_rax = -1;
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

void machine_report_before_call(struct machine *machine, struct ptap_context *context,
                                uint64_t report)
{
    for (const uint8_t *number = kept_by_step; number < kept_by_step + sizeof kept_by_step;
         number++)
        ptap_host(context)->registers[*number] = *at(machine, by_dwarf_number[*number].offset);
    ptap_host(context)->registers[PTAP_RAX] = machine->registers.orig_rax;
    ptap_thread(context)->step_next = machine->registers.rip - SYSCALL_SIZE;
    machine->registers.rip = report;
}

void machine_export(const struct machine *machine, pid_t thread, bool vectors,
                    struct ptap_context *context)
{
    for (unsigned number = 0; number < PTAP_REGISTERS; number++)
        ptap_host(context)->registers[number] = *at(machine, by_dwarf_number[number].offset);
    ptap_thread(context)->remote_flags = machine->registers.eflags;
    ptap_thread(context)->remote_thread_pointer = machine_thread_pointer(machine);
    if (vectors)
        ptrace(PTRACE_GETFPREGS, thread, 0, ptap_thread(context)->vectors);
}

void machine_continue_in(const struct machine *machine, void *signal_context)
{
    greg_t *registers = ((ucontext_t *)signal_context)->uc_mcontext.gregs;
    for (unsigned number = 0; number < PTAP_REGISTERS; number++)
        registers[by_dwarf_number[number].in_signal_context] =
            (greg_t)*at(machine, by_dwarf_number[number].offset);
    registers[REG_EFL] = (greg_t)(machine->registers.eflags & ~(uint64_t)TRAP_FLAG);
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
                             struct machine_remainder *rest)
{
    struct user_regs_struct *from = &machine->registers;
    *rest = (struct machine_remainder){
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
                           const struct machine_remainder *rest)
{
    struct user_regs_struct *to = &machine->registers;
    bool has_moved_more = to->rip != code && machine_call_result(machine) > 0;
    if (to->rip == code)
        to->orig_rax = to->rax;
    to->rax = rest->done + (has_moved_more ? to->rax : 0);
    for (unsigned index = 0; index < sizeof rest->arguments / sizeof *rest->arguments; index++)
        machine_set_call_argument(machine, index, rest->arguments[index]);
    machine_move(machine, to->rcx = rest->pc, rest->sp);
}
