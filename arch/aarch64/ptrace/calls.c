/* System calls on arm64, as arch/aarch64/session/stops.c presents them. */
#include "arch/aarch64/session/stops.h"
#include "runner/ptrace/threads/machine_calls.h"
#include "support/new_linux.h"

#include <errno.h>
#include <linux/audit.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

const uint32_t machine_audit_number = AUDIT_ARCH_AARCH64;

long machine_call_number(const struct machine *machine)
{
    return machine->call;
}

void machine_set_call_number(struct machine *machine, long number)
{
    machine->call = number;
}

bool machine_call_will_restart(const struct machine *machine)
{
    return stop_will_restart(machine);
}

/* machine_read() has done that already. */
bool machine_undo_restart(struct machine *machine, int memory, bool is_restarting)
{
    (void)machine, (void)memory, (void)is_restarting;
    return false;
}

/* The kernel does not know of a restart that the supervisor has asked for, and cannot call it off.
 */
void machine_meet_handler(struct machine *machine)
{
    long result = machine_call_result(machine);
    if (result == MACHINE_RESTART_UNLESS_HANDLED || result == MACHINE_RESTART_WITH_BLOCK)
        machine_set_call_result(machine, -EINTR);
    machine->cut = (struct machine_cut){
        machine_pc(machine), machine_sp(machine), machine->first_argument,
        stop_will_restart(machine) ? (uint64_t)-EINTR : machine->registers.regs[0]};
}

bool machine_call_uses_context(const struct machine *machine)
{
    (void)machine;
    return false;
}

uint64_t machine_call_argument(const struct machine *machine, unsigned index)
{
    return machine_get_register(machine, index ? index : PTAP_CALL_KEPT_ARGUMENT);
}

void machine_set_call_argument(struct machine *machine, unsigned index, uint64_t value)
{
    if (!index && machine->call >= 0 && !machine->lacks_result)
        machine->first_argument = value;
    else
        machine->registers.regs[index] = value;
}

long machine_call_result(const struct machine *machine)
{
    return (long)machine->registers.regs[0];
}

void machine_set_call_result(struct machine *machine, long result)
{
    if (machine->lacks_result)
        machine->first_argument = machine->registers.regs[0];
    machine->lacks_result = false;
    machine->registers.regs[0] = result;
}

void machine_cancel_own_call(void *signal_context, long number)
{
    mcontext_t *registers = &((ucontext_t *)signal_context)->uc_mcontext;
    if ((long)registers->regs[PTAP_CALL_NUMBER] != number ||
        *(const uint32_t *)registers->pc != SYSTEM_CALL_WORD)
        return;
    registers->regs[0] = -EINTR;
    registers->pc += PTAP_CALL_SIZE;
}

bool machine_call_clones(long number)
{
    return number >= 0 && ptap_call_clones(number);
}

uint64_t machine_clone_flags(const struct machine *machine, int memory)
{
    uint64_t flags = machine_call_argument(machine, 0);
    if (machine->call == SYS_clone3)
        return pread(memory, &flags, sizeof flags, (off_t)flags) == sizeof flags ? flags : 0;
    return machine->call == SYS_clone ? flags : 0;
}
