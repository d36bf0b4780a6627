/* A thread's registers, as a perf event records them: in DWARF's order. */
#include "runner/ptrace/threads/perf_events.h"

#include <asm/perf_regs.h>

const uint64_t machine_perf_registers = (1ULL << (PERF_REG_ARM64_PC + 1)) - 1;

const uint64_t *machine_from_perf(struct machine *machine, const uint64_t *values)
{
    for (unsigned number = 0; number <= PTAP_PC; number++)
        machine_set_register(machine, number, *values++);
    machine->call = -1;
    return values;
}
