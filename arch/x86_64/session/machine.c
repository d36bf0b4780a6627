/* A thread's registers on x86-64. */
#include "runner/session/machine.h"

#include "support/file.h"

#include <asm/hwcap2.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <ucontext.h>

#ifndef HWCAP2_FSGSBASE /* Linux 5.9 */
#define HWCAP2_FSGSBASE (1 << 1)
#endif

enum {
    NATIVE_CODE_SEGMENT = 0x33,
    TRAP_FLAG = 0x100,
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

const char machine_context_refusal[] = "it uses the GS segment register, which ptap needs";
const char machine_foreign_refusal[] = "it is a 32-bit program; ptap traces only 64-bit x86-64";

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

uint64_t machine_get_register(const struct machine *machine, unsigned number)
{
    return *at(machine, by_dwarf_number[number].offset);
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

bool machine_has_wide_vectors(void)
{
    return false;
}

void machine_import(struct machine *machine, struct ptap_context *context)
{
    for (unsigned number = 0; number < PTAP_PC; number++)
        if (number != PTAP_SP)
            *at(machine, by_dwarf_number[number].offset) = ptap_host(context)->registers[number];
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
