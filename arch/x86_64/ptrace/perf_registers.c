/* A thread's registers, as a perf event records them: in the order of their bits. */
#include "runner/ptrace/threads/perf_events.h"

#include <asm/perf_regs.h>

/* The kernel refuses to record the four data segment registers. */
const uint64_t machine_perf_registers =
    ((1ULL << PERF_REG_X86_64_MAX) - 1) & ~(0xfULL << PERF_REG_X86_DS);

const uint64_t *machine_from_perf(struct machine *machine, const uint64_t *values)
{
    struct user_regs_struct *all = &machine->registers;
    unsigned long long *const places[] = {
        &all->rax, &all->rbx, &all->rcx,    &all->rdx, &all->rsi, &all->rdi, &all->rbp,
        &all->rsp, &all->rip, &all->eflags, &all->cs,  &all->ss,  &all->r8,  &all->r9,
        &all->r10, &all->r11, &all->r12,    &all->r13, &all->r14, &all->r15,
    };
    for (size_t index = 0; index < sizeof places / sizeof *places; index++)
        *places[index] = *values++;
    return values;
}
