/* Reading and writing a stopped thread. The supervisor expects one that is in a system call to be
   at the end of the instruction, with the call's number and arguments at hand, and with a result
   that may ask for a restart. Linux on arm64 shows less than that:

   - The result overwrites the first argument, which only /proc still has.
   - By the time of a stop for a signal or an interrupt, the number has been forgotten, and a call
     that is to start again has been rewound. So the instructions around the thread have to tell.
   - No later result makes the kernel rewind a call, so that is done here.
   - At the entry and the exit of a call, x7 is neither shown nor set. */
#include "arch/aarch64/session/stops.h"

#include "support/proc/task.h"

#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

size_t register_set_read(pid_t thread, int kind, void *values, size_t size)
{
    struct iovec piece = {values, size};
    return ptrace(PTRACE_GETREGSET, thread, (long)kind, &piece) == 0 ? piece.iov_len : 0;
}

bool register_set_write(pid_t thread, int kind, const void *values, size_t size)
{
    return ptrace(PTRACE_SETREGSET, thread, (long)kind, &(struct iovec){(void *)values, size}) == 0;
}

static bool write_number(pid_t thread, int number)
{
    return register_set_write(thread, NT_ARM_SYSTEM_CALL, &number, sizeof number);
}

bool stop_will_restart(const struct machine *machine)
{
    long result = (long)machine->registers.regs[0];
    return machine->call >= 0 && !machine->lacks_result &&
           ((result >= RESTART_UNLESS_HANDLED && result <= RESTART_IF_ASKED) ||
            result == RESTART_WITH_BLOCK);
}

struct user_regs_struct stop_rewound(const struct machine *machine)
{
    struct user_regs_struct registers = machine->registers;
    if (!stop_will_restart(machine))
        return registers;
    registers.regs[PTAP_CALL_NUMBER] =
        (long)registers.regs[0] == RESTART_WITH_BLOCK ? SYS_restart_syscall : machine->call;
    registers.regs[0] = machine->first_argument;
    registers.pc -= PTAP_CALL_SIZE;
    return registers;
}

static bool read_first_argument(pid_t thread, uint64_t *argument)
{
    struct text text = {0};
    char *end = NULL;
    bool is_read = task_read_entry(thread, "syscall", &text) && strtol(text.bytes, &end, 10) >= 0 &&
                   end != text.bytes;
    if (is_read)
        *argument = strtoull(end, NULL, 16);
    text_release(&text);
    return is_read;
}

/* That of the thread's last call. /proc shows it only while the kernel has a number. */
static bool recall_first_argument(pid_t thread, uint64_t *argument)
{
    bool is_read = write_number(thread, 0) && read_first_argument(thread, argument);
    write_number(thread, -1);
    return is_read;
}

bool stop_has_entered(const struct machine *machine)
{
    uint64_t argument;
    return recall_first_argument(machine->tid, &argument) && argument == machine->first_argument;
}

static bool is_call_at(pid_t thread, uint64_t address)
{
    long words = ptrace(PTRACE_PEEKTEXT, thread, address & -sizeof words, 0);
    return (uint32_t)((uint64_t)words >> address % sizeof words * 8) == SYSTEM_CALL_WORD;
}

/* Whether or not the thread has been in the call already, it will make it from the start. If it is
   still where it was last put, the restart is of the kind that was asked for then. */
static void put_after_call(struct machine *machine, const struct machine *last)
{
    struct user_regs_struct *now = &machine->registers, then = stop_rewound(last);
    bool has_stayed = then.pc == now->pc && then.sp == now->sp && then.regs[0] == now->regs[0] &&
                      then.regs[PTAP_CALL_NUMBER] == now->regs[PTAP_CALL_NUMBER];
    bool was_rewound = has_stayed && stop_will_restart(last);
    machine->may_have_waited = !has_stayed || (was_rewound && last->may_have_waited);
    machine->call = was_rewound ? last->call : (int)now->regs[PTAP_CALL_NUMBER];
    if (machine->call < 0)
        return;
    machine->first_argument = now->regs[0];
    now->regs[0] = was_rewound ? last->registers.regs[0] : (uint64_t)RESTART_ALWAYS;
    now->pc += PTAP_CALL_SIZE;
}

/* A signal's handler returns to this place too, but rt_sigreturn has another first argument. */
static void recall_call(struct machine *machine)
{
    const struct user_regs_struct *now = &machine->registers;
    const struct machine_cut *cut = &machine->cut;
    if (recall_first_argument(machine->tid, &machine->first_argument) &&
        (cut->pc != now->pc || cut->sp != now->sp || cut->result != now->regs[0] ||
         cut->first_argument == machine->first_argument))
        machine->call = (int)now->regs[PTAP_CALL_NUMBER];
}

static void find_call(struct machine *machine, const struct machine *last)
{
    struct __ptrace_syscall_info info = {0};
    const struct user_regs_struct *now = &machine->registers;
    if (machine->call >= 0 || now->regs[PTAP_X7] <= 1)
        ptrace(PTRACE_GET_SYSCALL_INFO, machine->tid, sizeof info, &info);
    machine->hides_x7 = info.op != PTRACE_SYSCALL_INFO_NONE;
    if (machine->call >= 0 && info.op == PTRACE_SYSCALL_INFO_EXIT) {
        read_first_argument(machine->tid, &machine->first_argument);
        machine->kernels_restart = stop_will_restart(machine) ? (long)now->regs[0] : 0;
    } else if (machine->call >= 0) {
        machine->lacks_result = true;
    } else if (!machine->hides_x7 && is_call_at(machine->tid, now->pc)) {
        put_after_call(machine, last);
    } else if (!machine->hides_x7 && is_call_at(machine->tid, now->pc - PTAP_CALL_SIZE)) {
        recall_call(machine);
    }
}

bool machine_read(pid_t thread, struct machine *machine)
{
    struct machine now = {.call = -1, .cut = machine->cut, .watch = machine->watch, .tid = thread};
    int number = -1;
    size_t size = register_set_read(thread, NT_PRSTATUS, &now.registers, sizeof now.registers);
    now.is_foreign = size != sizeof now.registers;
    if (!size ||
        (!now.is_foreign &&
         (!register_set_read(thread, NT_ARM_SYSTEM_CALL, &number, sizeof number) ||
          !register_set_read(thread, NT_ARM_TLS, &now.thread_pointer, sizeof now.thread_pointer))))
        return false;
    now.call = number;
    now.watch.stopped_pc = now.registers.pc;
    now.watch.has_moved |= now.watch.stepped_pc && now.watch.stepped_pc != now.registers.pc;
    if (!now.is_foreign)
        find_call(&now, machine);
    *machine = now;
    return true;
}

bool machine_write(pid_t thread, const struct machine *machine)
{
    bool is_rewound =
        stop_will_restart(machine) && (long)machine->registers.regs[0] != machine->kernels_restart;
    struct user_regs_struct registers = is_rewound ? stop_rewound(machine) : machine->registers,
                            live;
    if (machine->is_foreign)
        return true;
    if (machine->hides_x7 && register_set_read(thread, NT_PRSTATUS, &live, sizeof live))
        registers.regs[PTAP_X7] = live.regs[PTAP_X7];
    bool is_in_kernels_view = machine->lacks_result || (!is_rewound && stop_will_restart(machine));
    return register_set_write(thread, NT_PRSTATUS, &registers, sizeof registers) &&
           write_number(thread, is_in_kernels_view ? (int)machine->call : -1);
}
