/* The kernel turns a thread's watchpoints off, lets the processor step the instruction that has met
   one, and turns them on again. The summons comes before that step, and to go on from a stop
   cancels it. So the supervisor asks for the step anew. The kernel takes it for its own and ends
   it, with no signal, so it does no harm if the supervisor dies. */
#include "runner/ptrace/threads/machine_keys.h"

#include <sys/ptrace.h>

const char *const machine_watch_refusal = "watchpoints have not been ported to arm64";

void machine_note_access(struct thread *thread, uint64_t pc)
{
    if (pc == thread->machine.watch.stopped_pc)
        thread->machine.watch = (struct machine_watch){.stopped_pc = pc, .is_off = true};
}

/* A step can be had together with stops at system calls only if the next call is then skipped. That
   suits a report, but no other. */
int machine_request_to_go_on(struct thread *thread, int request)
{
    struct machine_watch *watch = &thread->machine.watch;
    if (watch->is_off && watch->stepped_pc &&
        (thread->registers == REGISTERS_UNREAD || watch->has_moved))
        watch->is_off = false;
    bool is_step = thread->program.leaving.stage == LEAVING_STEP;
    if (!watch->is_off || thread->registers == REGISTERS_UNREAD || thread->due_signal ||
        thread->machine.call >= 0 ||
        !(request == PTRACE_CONT || (request == PTRACE_SYSCALL && is_step)))
        return request;
    watch->stepped_pc = machine_pc(&thread->machine);
    return request == PTRACE_CONT ? PTRACE_SINGLESTEP : PTRACE_SYSEMU_SINGLESTEP;
}

bool machine_has_stepped(const struct thread *thread, const siginfo_t *info)
{
    return thread->machine.watch.stepped_pc && info->si_signo == SIGTRAP &&
           info->si_code == TRAP_TRACE;
}
