/* The registers of a thread that enters or leaves ptap's code, on arm64. */
#include "arch/aarch64/session/stops.h"
#include "machine/abi/signal_frame.h"
#include "runner/ptrace/threads/machine_frames.h"
#include "runner/session/commons.h"
#include "support/memory.h"

#include <asm/ptrace.h>
#include <elf.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    WORD_SIZE = 4,
    STACK_ALIGNMENT = 16,
    /* See arch/aarch64/runtime/user/trampoline.S. */
    BORROWED_SIZE = 32,
    RESUME_DISTANCE = 4,
    FIRST_POP = 2 * WORD_SIZE, /* from ptap_enter_first, of the two */
    SECOND_POP = 3 * WORD_SIZE,
    REPORT_SIZE = 8 * WORD_SIZE,
    CONTEXT_REGISTER = PTAP_X19,
    FRAME_REGISTER = PTAP_X21,
    /* No vector is longer, in bytes, though the headers of Linux allow for it. */
    LONGEST_VECTOR = 256,
    WIDE_SET_SIZE = SVE_PT_SIZE(LONGEST_VECTOR / SVE_VQ_BYTES, SVE_PT_REGS_SVE),
};

uint64_t machine_trap_address(const struct machine *machine, const siginfo_t *info)
{
    (void)machine;
    return (info->si_signo == SIGTRAP && info->si_code == TRAP_BRKPT) || info->si_signo == SIGILL
               ? (uint64_t)info->si_addr
               : 0;
}

static const uint8_t *frame_of(struct ptap_context *context)
{
    return (const uint8_t *)ptap_thread(context) - PTAP_FRAME_DEPTH;
}

/* A system call in the trampoline has cleared SVE's registers, which it had put in its frame. */
static void restore_wide_vectors(const struct machine *machine, struct ptap_context *context)
{
    const uint8_t *frame = frame_of(context);
    if (machine->registers.regs[FRAME_REGISTER] != (uint64_t)frame || !machine_has_wide_vectors())
        return;
    uint16_t length = SHARED_GET(*(const uint16_t *)(frame + PTAP_FRAME_WIDE_LENGTH));
    unsigned units = length / SVE_VQ_BYTES;
    if (!units || length > LONGEST_VECTOR)
        return;
    uint8_t set[WIDE_SET_SIZE] = {0};
    struct user_sve_header header = {.vl = length, .flags = SVE_PT_REGS_SVE};
    memcpy(set, &header, sizeof header);
    memcpy(set + SVE_PT_SVE_OFFSET, frame + PTAP_FRAME_WIDE_REGISTERS, SVE_SIG_REGS_SIZE(units));
    memcpy(set + SVE_PT_SVE_FPSR_OFFSET(units), frame + PTAP_FRAME_VECTOR_STATUS,
           SVE_PT_SVE_FPSR_SIZE + SVE_PT_SVE_FPCR_SIZE);
    register_set_write(machine->tid, NT_ARM_SVE, set, SVE_PT_SIZE(units, SVE_PT_REGS_SVE));
}

static void leave_call(struct machine *machine)
{
    machine->call = -1;
    machine->kernels_restart = 0;
    machine->lacks_result = machine->may_have_waited = false;
}

void machine_leave_trampoline(struct machine *machine, struct ptap_context *context, uint64_t pc)
{
    restore_wide_vectors(machine, context);
    machine_import(machine, context);
    machine_move(machine, pc, ptap_host(context)->registers[PTAP_SP]);
    machine->registers.pstate = (machine->registers.pstate & ~(uint64_t)PTAP_ARITHMETIC_FLAGS) |
                                ptap_machine_flags(ptap_thread(context)->flags);
    machine->hides_x7 = false;
    leave_call(machine);
}

static void reload(struct machine *machine, int memory, unsigned number, uint64_t offset)
{
    uint64_t word;
    if (pread(memory, &word, sizeof word, (off_t)(machine_sp(machine) + offset)) == sizeof word)
        machine_set_register(machine, number, word);
}

/* The stack has a stub's frame, and on top of it perhaps the registers that the trampoline borrows.
   A leap has no stub to go back to, and is finished instead. */
void machine_abandon_trampoline(struct machine *machine, const struct ptap_landmarks *marks,
                                int memory)
{
    const unsigned long long *registers = machine->registers.regs;
    uint64_t pc = machine_pc(machine), first = (uint64_t)marks->first,
             enter = (uint64_t)marks->enter;
    if (pc <= first + FIRST_POP || pc > enter + WORD_SIZE)
        reload(machine, memory, PTAP_X17, 2 * sizeof pc);
    if (pc <= first + SECOND_POP || pc > enter) {
        reload(machine, memory, PTAP_X14, 0);
        reload(machine, memory, PTAP_X15, sizeof pc);
        machine->registers.sp += BORROWED_SIZE;
    }
    bool has_target = pc >= (uint64_t)marks->leap && pc < enter;
    if (!has_target && registers[PTAP_X16]) {
        machine_move(machine, registers[PTAP_LR], machine_sp(machine));
        return;
    }
    uint64_t target = has_target ? registers[PTAP_X16] : registers[PTAP_LR] + RESUME_DISTANCE;
    reload(machine, memory, PTAP_X16, 0);
    reload(machine, memory, PTAP_LR, sizeof pc);
    machine_move(machine, target, machine_sp(machine) + PTAP_STUB_FRAME);
}

/* A step leaves x7 alone, and the context may not have it. */
void machine_leave_step(struct machine *machine, struct ptap_context *context)
{
    struct machine before = *machine;
    machine_leave_trampoline(machine, context, ptap_thread(context)->step_next);
    machine->registers.regs[PTAP_X7] = before.registers.regs[PTAP_X7];
    machine->hides_x7 = before.hides_x7;
}

/* Does what the end of a step does before its report. */
static void save_for_report(struct machine *machine, struct ptap_context *context, uint64_t next)
{
    struct ptap_thread *thread = ptap_thread(context);
    for (unsigned number = 0; number < PTAP_PC; number++)
        ptap_host(context)->registers[number] = machine_get_register(machine, number);
    thread->flags = ptap_machine_flags(machine->registers.pstate);
    thread->step_next = next;
    thread->resume = next - RESUME_DISTANCE;
    machine->registers.regs[CONTEXT_REGISTER] = (uint64_t)context;
}

void machine_end_step(struct machine *machine, struct ptap_context *context,
                      const struct ptap_landmarks *marks)
{
    save_for_report(machine, context, machine_pc(machine));
    machine_move(machine, (uint64_t)marks->stepped - REPORT_SIZE, machine_sp(machine));
}

void machine_report_before_call(struct machine *machine, struct ptap_context *context,
                                uint64_t report)
{
    save_for_report(machine, context, machine_pc(machine) - PTAP_CALL_SIZE);
    machine->registers.pc = report;
}

/* How the kernel starts an interrupted call again, by its number. For most that depends on the
   signal's action, which the supervisor does not know. */
static long restart_of(const struct machine *machine)
{
    switch (machine->call) {
    case SYS_clock_nanosleep:
        return machine_call_argument(machine, 1) & TIMER_ABSTIME ? RESTART_UNLESS_HANDLED
                                                                 : RESTART_WITH_BLOCK;
    case SYS_futex:
        if (!machine_call_argument(machine, 3))
            return RESTART_ALWAYS;
        return (machine_call_argument(machine, 1) & FUTEX_CMD_MASK) == FUTEX_WAIT
                   ? RESTART_WITH_BLOCK
               : (machine_call_argument(machine, 1) & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET
                   ? RESTART_UNLESS_HANDLED
                   : RESTART_ALWAYS;
    case SYS_nanosleep:
    case SYS_restart_syscall:
        return RESTART_WITH_BLOCK;
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_rt_sigsuspend:
    case SYS_msgrcv:
    case SYS_msgsnd:
        return RESTART_UNLESS_HANDLED;
    default:
        return RESTART_ALWAYS;
    }
}

/* The kernel is about to forget how it was going to start the thread's own call again, and to clear
   SVE's registers. */
void *machine_begin_injection(struct machine *machine)
{
    struct user_sve_header header;
    if (machine->may_have_waited && machine_call_result(machine) == RESTART_ALWAYS &&
        stop_has_entered(machine))
        machine_set_call_result(machine, restart_of(machine));
    machine->kernels_restart = 0;
    if (!machine_has_wide_vectors() ||
        !register_set_read(machine->tid, NT_ARM_SVE, &header, sizeof header) ||
        !(header.flags & SVE_PT_REGS_SVE))
        return NULL;
    void *set = memory_allocate(header.size);
    register_set_read(machine->tid, NT_ARM_SVE, set, header.size);
    return set;
}

void machine_end_injection(pid_t thread, void *kept)
{
    if (kept && thread)
        register_set_write(thread, NT_ARM_SVE, kept, ((struct user_sve_header *)kept)->size);
    free(kept);
}

/* The frame must do by itself what the kernel would have done on the way out. rt_sigreturn ends a
   wait that restart_syscall would go on with, so that wait begins again. */
uint64_t machine_make_frame(const struct machine *machine, uint64_t mask,
                            struct machine_frame *frame)
{
    *frame = (struct machine_frame){stop_rewound(machine), mask, PTAP_VECTOR_RECORD_HEADER, {0}};
    if (stop_will_restart(machine))
        frame->registers.regs[PTAP_CALL_NUMBER] = machine->call;
    return (machine_sp(machine) - PTAP_RED_ZONE - sizeof *frame) & -STACK_ALIGNMENT;
}

void machine_prepare_call(struct machine *machine, uint64_t code, uint64_t frame, long number,
                          const uint64_t arguments[MACHINE_CALL_ARGUMENTS])
{
    machine_move(machine, number < 0 ? code + PTAP_CALL_SIZE : code, frame);
    leave_call(machine);
    machine->registers.regs[PTAP_CALL_NUMBER] = number;
    for (unsigned index = 0; index < MACHINE_CALL_ARGUMENTS; index++)
        machine_set_call_argument(machine, index, arguments[index]);
}

void machine_begin_remainder(struct machine *machine, uint64_t code, uint64_t frame,
                             struct machine_remainder *remainder)
{
    struct user_regs_struct *from = &machine->registers;
    *remainder = (struct machine_remainder){
        from->regs[0],
        {machine->first_argument, from->regs[1], from->regs[2], from->regs[3]},
        from->pc,
        from->sp};
    machine_move(machine, code, frame);
    from->regs[0] = machine->first_argument;
    from->regs[PTAP_CALL_NUMBER] = machine->call;
    leave_call(machine);
}

bool machine_is_in_remainder(const struct machine *machine, uint64_t code)
{
    return machine_pc(machine) == code + (machine->call >= 0 ? PTAP_CALL_SIZE : 0);
}

void machine_end_remainder(struct machine *machine, uint64_t code,
                           const struct machine_remainder *remainder)
{
    long more = machine_pc(machine) != code ? machine_call_result(machine) : 0;
    leave_call(machine);
    machine->call = (long)machine->registers.regs[PTAP_CALL_NUMBER];
    machine_set_call_result(machine, (long)remainder->done + (more > 0 ? more : 0));
    for (unsigned index = 0; index < COUNT_OF(remainder->arguments); index++)
        machine_set_call_argument(machine, index, remainder->arguments[index]);
    machine_move(machine, remainder->pc, remainder->sp);
}
