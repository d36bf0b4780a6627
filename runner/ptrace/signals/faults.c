/* A trap in a window, a jump that the program has copied, a read that a handler has allowed to
   fail, a call that the net has caught, and a crash in a handler are of ptap's making, and are
   taken back. Any other fault is the program's. */
#include "runner/ptrace/signals/faults.h"

#include "runner/ptrace/codecache/code_cache.h"
#include "runner/ptrace/patching/copies.h"
#include "runner/ptrace/patching/ways_in.h"
#include "runner/ptrace/patching/whereabouts.h"
#include "runner/ptrace/signals/leave.h"
#include "runner/ptrace/signals/net.h"
#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/threads/audience.h"
#include "runner/ptrace/threads/tracee.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Sets a handler that the kernel has reset; the action's flags and mask have survived. */
static void restore_handler(struct injection *injection, int signal, uint64_t handler)
{
    const struct space *space = injection->thread->process->space;
    uint64_t action = inject_scratch(injection), current;
    if (action && INJECT(injection, SYS_rt_sigaction, signal, 0, action, sizeof current) == 0 &&
        space_read(space, action, &current, sizeof current) && current == (uint64_t)SIG_DFL &&
        space_write(space, action, &handler, sizeof handler))
        INJECT(injection, SYS_rt_sigaction, signal, action, 0, sizeof current);
}

/* To force a signal that is blocked or ignored, the kernel unblocks it and resets its action, and
   keeps no record. So this goes by the last survey, and by the habit of blocking such signals all
   together. */
static void undo_forcing(const struct tenant *surveyor, struct thread *thread, int signal)
{
    static const int signals[] = PTAP_FORCED_SIGNALS;
    uint64_t siblings = (BIT(SIGILL) | BIT(SIGBUS) | BIT(SIGFPE) | BIT(SIGSEGV)) & ~BIT(signal);
    uint64_t handler = (uint64_t)SIG_DFL;
    for (size_t index = 0; index < COUNT_OF(signals); index++)
        if (signals[index] == signal)
            handler = tenant_process(surveyor, thread->process)->handlers[index];
    bool was_blocked = false;
    if (!is_leaving(thread)) {
        uint64_t mask = thread_mask(thread), surveyed = tenant_thread(surveyor, thread)->blocked;
        was_blocked = (mask & siblings) == siblings || surveyed == (mask | BIT(signal));
        if (was_blocked)
            thread_set_mask(thread, mask | BIT(signal));
    }
    if (handler == (uint64_t)SIG_DFL || (!was_blocked && handler != (uint64_t)SIG_IGN))
        return;
    struct injection injection = {.supervisor = surveyor->supervisor, .thread = thread};
    restore_handler(&injection, signal, handler);
    inject_end(&injection);
}

int faults_handle(struct supervisor *supervisor, struct thread *thread, siginfo_t *info)
{
    struct tenant *tenant = stack_owner(supervisor, thread) ?: primary_of(supervisor);
    uint64_t trap = machine_trap_address(thread_machine(thread), info), recovery = 0;
    if (trap)
        recovery = patches_label(thread->process->space, trap);
    else if (net_has_caught(thread, info))
        recovery = machine_pc(thread_machine(thread)) - PTAP_CALL_SIZE;
    else if (info->si_signo != SIGTRAP)
        recovery = module_recovery(tenant->run.module, machine_pc(thread_machine(thread)));
    if (!recovery && info->si_signo != SIGTRAP)
        recovery = code_cache_recovery(supervisor, thread->process->space,
                                       machine_pc(thread_machine(thread)));
    if (!recovery && info->si_signo == SIGSEGV && !is_in_handler(supervisor, thread) &&
        (uint64_t)info->si_addr == machine_pc(thread_machine(thread)))
        recovery = copies_recover(supervisor, thread->process->space, (uint64_t)info->si_addr);
    if (recovery) {
        if (trap && patches_is_within_window(thread->process->space, trap)) {
            say_in(supervisor, thread->process->space, say_note,
                   "process %d: an unforeseen jump to %#llx came upon a trap", thread->process->pid,
                   (unsigned long long)trap);
            ways_in_add_jump(supervisor, thread->process->space, trap);
        }
        machine_move(thread_change(thread), recovery, machine_sp(thread_machine(thread)));
    } else if (is_in_handler(supervisor, thread)) {
        if (!tenant->run.failed)
            say_error(&tenant->run,
                      "a handler crashed in thread %d (%s, at module offset %#llx); the "
                      "thread goes on without it",
                      thread->tid, strsignal(info->si_signo),
                      (unsigned long long)(machine_pc(thread_machine(thread)) -
                                           tenant->run.module->base));
        leave_handler_undone(supervisor, thread);
    } else {
        return leave_after_fault(supervisor, thread, info);
    }
    undo_forcing(tenant, thread, info->si_signo);
    return 0;
}
