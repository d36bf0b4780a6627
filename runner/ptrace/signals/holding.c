/* Holding a signal back until its thread is out of ptap's code. Put back in the kernel's queue it
   could go to another thread, or fall behind later ones. So the supervisor keeps it, with a copy in
   the thread's slot that the thread sends to itself should the supervisor die. Only at the stop for
   a signal can one be delivered with all that it says, so at the end the thread is sent a token,
   and the held signal takes its place. */
#include "runner/ptrace/signals/holding.h"

#include "runner/ptrace/space/seccomp.h"
#include "runner/ptrace/threads/history.h"
#include "runner/ptrace/threads/tracee.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Seldom sent to one thread, and harmless if it gets through. */
#define NEUTRAL_TOKEN SIGWINCH
#define JOB_CONTROL (BIT(SIGCONT) | BIT(SIGTSTP) | BIT(SIGTTIN) | BIT(SIGTTOU))

/* Best is the signal itself, which the kernel delivers whatever becomes of the supervisor. But some
   queue up, some act as they are sent, and some cannot be blocked meanwhile. */
static int token_for(int signal)
{
    return signal > SIGSYS || BIT(signal) & (JOB_CONTROL | FORCED) ? NEUTRAL_TOKEN : signal;
}

static bool copy_to_slot(const struct supervisor *supervisor, struct thread *thread)
{
    struct ptap_thread *shared = shared_thread(supervisor, thread);
    memcpy(shared->owed_signal, &thread->program.leaving.held, sizeof shared->owed_signal);
    return thread->program.leaving.held.si_signo && seccomp_allows_resending(thread);
}

void holding_begin(struct supervisor *supervisor, struct thread *thread, const siginfo_t *info)
{
    uint32_t *owed = shared_thread(supervisor, thread)->owed;
    /* A second signal can only be one of the few that stay unblocked. It is sent again later. */
    if (thread->program.leaving.holding != HOLDING_NONE) {
        thread->program.leaving.resend |= BIT(info->si_signo);
        return;
    }
    history_add_step(thread->tid, "has", "a signal held back", "number", info->si_signo);
    thread->program.leaving.held = *info;
    thread->program.leaving.holding = HOLDING_IN_SUPERVISOR;
    if (!copy_to_slot(supervisor, thread))
        return;
    /* Collecting the stop takes the signal from the kernel. The same call marks it as owed, so that
       at no moment is it both or neither. */
    waitid(P_PID, thread->tid, (siginfo_t *)owed, WSTOPPED | WNOHANG | __WALL);
    SHARED_SET(*owed, 1);
}

void holding_renew(struct supervisor *supervisor, struct thread *thread)
{
    SHARED_SET(*shared_thread(supervisor, thread)->owed, copy_to_slot(supervisor, thread));
}

static bool learn_inner_ids(struct thread *thread)
{
    struct task_status status;
    if (!thread->inner_tid && task_read_status(thread->tid, &status, NULL)) {
        thread->inner_pid = status.inner_pid;
        thread->inner_tid = status.inner_tid;
    }
    return thread->inner_tid;
}

/* A token gets through if the supervisor dies, and only the thread can send itself one that says
   all that the held signal does. So it does that in place of the report's idle call. */
void holding_on_report(struct supervisor *supervisor, struct thread *thread, bool entering)
{
    struct leaving *leaving = &thread->program.leaving;
    const struct machine *machine = thread_machine(thread);
    int signal = leaving->held.si_signo;
    if (leaving->holding != HOLDING_IN_SUPERVISOR || token_for(signal) != signal)
        return;
    if (!entering) {
        if (machine_call_number(machine) == SYS_rt_tgsigqueueinfo && !machine_call_result(machine))
            leaving->holding = HOLDING_IN_QUEUE;
    } else if (seccomp_allows_resending(thread) && learn_inner_ids(thread)) {
        const uint64_t arguments[] = {thread->inner_pid, thread->inner_tid, signal,
                                      (uint64_t)shared_thread(supervisor, thread)->owed_signal};
        machine_set_call_number(thread_change(thread), SYS_rt_tgsigqueueinfo);
        for (unsigned index = 0; index < COUNT_OF(arguments); index++)
            machine_set_call_argument(thread_change(thread), index, arguments[index]);
    }
}

void holding_send_token(struct supervisor *supervisor, struct thread *thread)
{
    int signal = thread->program.leaving.held.si_signo, token = token_for(signal);
    /* If the thread has queued the signal already, the kernel keeps that one and drops this. */
    if (tgkill(thread->process->pid, thread->tid, token) == 0 && token == signal)
        SHARED_SET(*shared_thread(supervisor, thread)->owed, 0);
    thread_set_mask(thread, ~(FORCED | BIT(token)));
}

bool holding_takes_token(struct thread *thread, const siginfo_t *info)
{
    struct leaving *leaving = &thread->program.leaving;
    if (leaving->stage != LEAVING_AWAITS_TOKEN ||
        info->si_signo != token_for(leaving->held.si_signo))
        return false;
    /* From another pid namespace, the sender is 0. */
    bool is_own = info->si_code == SI_TKILL && (!info->si_pid || info->si_pid == getpid());
    if (!is_own && info->si_signo != leaving->held.si_signo)
        leaving->resend |= BIT(info->si_signo);
    return true;
}

int holding_end(struct thread *thread)
{
    struct leaving *leaving = &thread->program.leaving;
    for (int signal = 1; signal < SIGRTMIN; signal++)
        if (leaving->resend & BIT(signal))
            tgkill(thread->process->pid, thread->tid, signal);
    /* The copy that the thread sent itself is still in the queue, and will do as well. */
    if (leaving->holding == HOLDING_IN_QUEUE && leaving->stage != LEAVING_AWAITS_TOKEN)
        return 0;
    if (leaving->held.si_signo)
        ptrace(PTRACE_SETSIGINFO, thread->tid, 0, &leaving->held);
    return leaving->held.si_signo;
}
