/* A signal is about to be delivered. It is either of ptap's making, and is taken back, or the
   program's, and is passed on at a moment when it cannot see ptap. */
#include "runner/ptrace/parts.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Raised by the instruction that the thread was running, rather than sent. */
static bool is_forced(const siginfo_t *info)
{
    return info->si_code > 0 && FORCED & BIT(info->si_signo);
}

bool has_forced_signal_pending(const struct thread *thread)
{
    siginfo_t pending[16];
    struct __ptrace_peeksiginfo_args which = {.nr = COUNT_OF(pending)};
    for (long count; (count = ptrace(PTRACE_PEEKSIGINFO, thread->tid, &which, pending)) > 0;
         which.off += count)
        for (long index = 0; index < count; index++)
            if (is_forced(&pending[index]) && !(thread_mask(thread) & BIT(pending[index].si_signo)))
                return true;
    return false;
}

enum signal_effect signal_effect(const struct thread *thread, int signal)
{
    const uint64_t ignored_by_default = BIT(SIGCHLD) | BIT(SIGCONT) | BIT(SIGURG) | BIT(SIGWINCH);
    struct task_status status;
    if (!signal)
        return SIGNAL_IS_IGNORED;
    if (!task_read_status(thread->tid, &status, NULL))
        return SIGNAL_ENDS_OR_STOPS;
    if (status.caught_signals & BIT(signal))
        return SIGNAL_RUNS_HANDLER;
    return (status.handled_signals | ignored_by_default) & BIT(signal) ? SIGNAL_IS_IGNORED
                                                                       : SIGNAL_ENDS_OR_STOPS;
}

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
   together. Returns false if the thread has died meanwhile. */
static bool undo_forcing(struct supervisor *supervisor, struct thread *thread, int signal)
{
    static const int signals[] = PTAP_FORCED_SIGNALS;
    uint64_t siblings = (BIT(SIGILL) | BIT(SIGBUS) | BIT(SIGFPE) | BIT(SIGSEGV)) & ~BIT(signal);
    uint64_t handler = (uint64_t)SIG_DFL;
    for (size_t index = 0; index < COUNT_OF(signals); index++)
        if (signals[index] == signal)
            handler = shared_process(supervisor, thread->process)->handlers[index];
    bool was_blocked = false;
    if (!thread->leaving.active) {
        uint64_t mask = thread_mask(thread), surveyed = shared_thread(supervisor, thread)->blocked;
        was_blocked = (mask & siblings) == siblings || surveyed == (mask | BIT(signal));
        if (was_blocked)
            thread_set_mask(thread, mask | BIT(signal));
    }
    if (handler == (uint64_t)SIG_DFL || (!was_blocked && handler != (uint64_t)SIG_IGN))
        return true;
    struct injection injection = {.supervisor = supervisor, .thread = thread};
    restore_handler(&injection, signal, handler);
    inject_end(&injection);
    return injection.thread;
}

/* Where the thread is to go on if the signal comes from a trap or a checked read; or 0. */
static uint64_t own_recovery(const struct supervisor *supervisor, struct thread *thread,
                             const siginfo_t *info)
{
    uint64_t pc = machine_pc(thread_machine(thread));
    switch (info->si_signo) {
    case SIGTRAP:
        return info->si_code == SI_KERNEL
                   ? patches_label(thread->process->space, pc - MACHINE_TRAP_SIZE)
                   : 0;
    case SIGILL:
        return patches_label(thread->process->space, pc);
    default:
        return module_recovery(supervisor->run.module, pc);
    }
}

static void on_forced_signal(struct supervisor *supervisor, struct thread *thread, siginfo_t *info)
{
    uint64_t recovery = own_recovery(supervisor, thread, info);
    if (recovery) {
        uint64_t trap = machine_pc(thread_machine(thread)) -
                        (info->si_signo == SIGTRAP ? MACHINE_TRAP_SIZE : 0);
        if (patches_is_within_window(thread->process->space, trap)) {
            say_note(&supervisor->run, "process %d: an unforeseen jump to %#llx came upon a trap",
                     thread->process->pid, (unsigned long long)trap);
            ways_in_add(thread->process->space, trap);
        }
        machine_move(thread_change(thread), recovery, machine_sp(thread_machine(thread)));
        if (undo_forcing(supervisor, thread, info->si_signo))
            thread_resume(supervisor, thread, 0);
    } else if (is_in_handler(supervisor, thread)) {
        if (!supervisor->run.failed)
            say_error(&supervisor->run,
                      "a handler crashed in thread %d (%s, at module offset %#llx); the "
                      "thread goes on without it",
                      thread->tid, strsignal(info->si_signo),
                      (unsigned long long)(machine_pc(thread_machine(thread)) -
                                           supervisor->run.module->base));
        leave_handler_undone(supervisor, thread);
        if (undo_forcing(supervisor, thread, info->si_signo))
            thread_resume(supervisor, thread, 0);
    } else {
        thread_resume(supervisor, thread, leave_after_fault(supervisor, thread, info));
    }
}

/* A stop runs no handler, and takes the thread out of ptap's code when it has begun. Held back, its
   signal would outlast a SIGCONT that ought to cancel it. */
static bool is_plain_stop(const struct thread *thread, int signal)
{
    return signal == SIGSTOP || (BIT(signal) & (BIT(SIGTSTP) | BIT(SIGTTIN) | BIT(SIGTTOU)) &&
                                 signal_effect(thread, signal) == SIGNAL_ENDS_OR_STOPS);
}

void on_signal(struct supervisor *supervisor, struct thread *thread, int signal)
{
    siginfo_t info = {0};
    ptrace(PTRACE_GETSIGINFO, thread->tid, 0, &info);
    if (thread->context && is_forced(&info)) {
        on_forced_signal(supervisor, thread, &info);
        return;
    }
    if (holding_takes_token(thread, &info)) {
        thread_resume(supervisor, thread, leave_no_more(thread));
        return;
    }
    wakeups_on_signal(thread, &info);
    restart_if_cut_short(thread);
    if (is_plain_stop(thread, signal) ||
        (!thread->leaving.active && leave_now(supervisor, thread, true))) {
        thread_resume(supervisor, thread, signal);
        return;
    }
    holding_begin(supervisor, thread, &info);
    thread_resume(supervisor, thread, 0);
}
