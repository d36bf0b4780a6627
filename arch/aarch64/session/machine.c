/* A thread's registers on arm64. */
#include "runner/session/machine.h"

#include "arch/aarch64/session/stops.h"

#include <elf.h>
#include <string.h>
#include <sys/auxv.h>
#include <ucontext.h>

const char machine_context_refusal[] =
    "its threads are not told apart by their thread pointers, as ptap needs them to be";
const char machine_foreign_refusal[] = "it is a 32-bit program; ptap traces only 64-bit arm64";

bool machine_is_native(const struct machine *machine)
{
    return !machine->is_foreign;
}

uint64_t machine_pc(const struct machine *machine)
{
    return machine->registers.pc;
}

uint64_t machine_sp(const struct machine *machine)
{
    return machine->registers.sp;
}

uint64_t machine_thread_pointer(const struct machine *machine)
{
    return machine->thread_pointer & PTAP_GIVEN_POINTER ? 0 : machine->thread_pointer;
}

/* The processor's note of an indirect branch would ask for a landing pad at the new place. */
void machine_move(struct machine *machine, uint64_t pc, uint64_t sp)
{
    const uint64_t branch_type = 3 << 10;
    if (machine->registers.pc != pc)
        machine->registers.pstate &= ~branch_type;
    machine->registers.pc = pc;
    machine->registers.sp = sp;
}

uint64_t machine_get_register(const struct machine *machine, unsigned number)
{
    if (number == PTAP_CALL_KEPT_ARGUMENT)
        return machine->call >= 0 && !machine->lacks_result ? machine->first_argument
                                                            : machine->registers.regs[0];
    return number == PTAP_PC   ? machine->registers.pc
           : number == PTAP_SP ? machine->registers.sp
                               : machine->registers.regs[number];
}

void machine_set_register(struct machine *machine, unsigned number, uint64_t value)
{
    if (number == PTAP_PC)
        machine->registers.pc = value;
    else if (number == PTAP_SP)
        machine->registers.sp = value;
    else
        machine->registers.regs[number] = value;
}

/* No register holds it: see ptrace/keys.c. */
uint64_t machine_context(const struct machine *machine)
{
    (void)machine;
    return 0;
}

void machine_set_context(struct machine *machine, uint64_t context)
{
    (void)machine, (void)context;
}

bool machine_allows_reading_bases(void)
{
    return true;
}

/* The counter may tick as seldom as once in 40 ns, and the vDSO does little more than read it. */
bool machine_clock_counts_cycles(void)
{
    return false;
}

bool machine_has_wide_vectors(void)
{
    return getauxval(AT_HWCAP) & HWCAP_SVE;
}

void machine_import(struct machine *machine, struct ptap_context *context)
{
    const struct ptap_host_context *host = ptap_host(context);
    uint64_t result = machine->registers.regs[0];
    memcpy(machine->registers.regs, host->registers, sizeof machine->registers.regs);
    /* The handler of a call that is under way has been shown its argument in place of its result.
     */
    if (host->call_orders.come_late &&
        host->registers[PTAP_X0] == host->registers[PTAP_CALL_KEPT_ARGUMENT])
        machine->registers.regs[0] = result;
}

void machine_export(const struct machine *machine, pid_t thread, bool vectors,
                    struct ptap_context *context)
{
    for (unsigned number = 0; number < PTAP_REGISTERS; number++)
        ptap_host(context)->registers[number] = machine_get_register(machine, number);
    ptap_thread(context)->remote_flags = machine->registers.pstate;
    ptap_thread(context)->remote_thread_pointer = machine_thread_pointer(machine);
    if (vectors)
        register_set_read(thread, NT_PRFPREG, ptap_thread(context)->vectors,
                          PTAP_VECTOR_STATE_SIZE);
}

void machine_continue_in(const struct machine *machine, void *signal_context)
{
    mcontext_t *to = &((ucontext_t *)signal_context)->uc_mcontext;
    struct user_regs_struct from = stop_rewound(machine);
    memcpy(to->regs, from.regs, sizeof to->regs);
    to->sp = from.sp;
    to->pc = from.pc;
    to->pstate = from.pstate & PTAP_ARITHMETIC_FLAGS;
}
