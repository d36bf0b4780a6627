/* System calls on x86-64. */
#include "arch/x86_64/ptrace/calls.h"

#include "abi/user/call_kinds.h"
#include "runner/ptrace/threads/machine_calls.h"
#include "support/new_linux.h"

#include <asm/prctl.h>
#include <errno.h>
#include <linux/audit.h>
#include <sched.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static const uint8_t argument_registers[MACHINE_CALL_ARGUMENTS] = {PTAP_RDI, PTAP_RSI, PTAP_RDX,
                                                                   PTAP_R10, PTAP_R8,  PTAP_R9};

const uint32_t machine_audit_number = AUDIT_ARCH_X86_64;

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
    return machine_get_register(machine, argument_registers[index]);
}

void machine_set_call_argument(struct machine *machine, unsigned index, uint64_t value)
{
    machine_set_register(machine, argument_registers[index], value);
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
