/* System calls after which a process cannot go on being traced as it was. A hook announces each one
   (runner/patch/calls.h), and the thread is then stopped as it enters the call and as it leaves.
   One that would make ptap's presence fatal is put off until the process has been let go; after a
   change of user the process is let go before it runs another instruction. */
#include "abi/user/calls.h"
#include "runner/patch/calls.h"
#include "runner/ptrace/parts.h"
#include "support/new_linux.h"

#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum {
    /* A signal handler may come between the hook and its call, with calls of its own. */
    MOST_OTHER_CALLS = 1000,
};

void calls_expect(struct thread *thread)
{
    thread->call.due++;
    thread->call.patience = MOST_OTHER_CALLS;
}

void calls_expect_if_past_hook(struct thread *thread)
{
    const struct machine *machine = thread_machine(thread);
    const struct mapping *mapping = mapping_at(thread->process->space, machine_pc(machine));
    if (!mapping || machine_call_number(machine) >= 0)
        return;
    VECTOR_EACH (hook, &mapping->object->hooks)
        if (hook->kind == PTAP_HOOK_CALL &&
            machine_pc(machine) - mapping->bias - hook->address <= CALLS_MOST_LEAD)
            calls_expect(thread);
}

void calls_on_use_of_gs(struct supervisor *supervisor, struct space *space)
{
    space_give_up(supervisor, space, REFUSAL_OF_GS);
}

/* A call that is bound to fail, as those are by which libraries ask what the kernel can do, is no
   reason to leave. */
static bool allows_filter(struct thread *thread, bool strict, uint64_t flags, uint64_t program,
                          struct failure *failure)
{
    if (!strict)
        return seccomp_allows_new(thread, program, failure);
    return flags || program ||
           fail(failure, "it is entering strict seccomp mode, which would kill it");
}

/* Whether ptap can stay while the thread makes the call that it is entering. */
static bool allows_call(const struct supervisor *supervisor, struct thread *thread,
                        struct failure *failure)
{
    const struct machine *machine = thread_machine(thread);
    long number = machine_call_number(machine);
    int first = (int)machine_call_argument(machine, 0);
    uint64_t second = machine_call_argument(machine, 1), third = machine_call_argument(machine, 2);
    if (number == SYS_seccomp &&
        (first == SECCOMP_SET_MODE_STRICT || first == SECCOMP_SET_MODE_FILTER))
        return allows_filter(thread, first == SECCOMP_SET_MODE_STRICT, second, third, failure);
    if (number == SYS_prctl && first == PR_SET_SECCOMP)
        return allows_filter(thread, second == SECCOMP_MODE_STRICT, 0,
                             second == SECCOMP_MODE_FILTER ? third : 0, failure);
    if (number == SYS_prctl && first == PR_SET_SYSCALL_USER_DISPATCH && second)
        return fail(failure, "it is going to intercept its own system calls, and so ptap's");
    if (borrowers_include_parent(supervisor, thread))
        return fail(failure, "it asks to be traced by its parent");
    return !machine_call_uses_context(machine) || fail(failure, REFUSAL_OF_GS);
}

/* The child of a vfork, say. What it does to itself is no reason to let its parent go. */
static bool is_lodger(const struct thread *thread)
{
    VECTOR_EACH (other, &thread->process->space->threads)
        if ((*other)->process->pid == thread->process->space->owner)
            return (*other)->process != thread->process;
    return false;
}

/* In its place goes a call that does nothing, and that any filter so far has been found to allow.
   Should the supervisor die meanwhile, the thread then makes its own. */
static void put_off(struct supervisor *supervisor, struct thread *thread, enum call_stage stage)
{
    thread->call.stage = stage;
    thread->call.entered = *thread_machine(thread);
    if (thread->context && SHARED_GET(shared_thread(supervisor, thread)->self))
        step_back_to_call(supervisor, thread);
    machine_set_call_number(thread_change(thread), SYS_sched_yield);
}

/* The call is put off again and again, until the thread that it wants has been let go. */
static bool wait_for_loan(struct supervisor *supervisor, struct thread *thread)
{
    struct thread *wanted = borrowers_find_wanted(supervisor, thread);
    if (!wanted)
        return false;
    loans_begin(supervisor, wanted, thread);
    thread->call.due += !thread->call.due;
    put_off(supervisor, thread, CALL_BORROWING);
    return true;
}

static bool is_announced(struct thread *thread)
{
    const struct machine *machine = thread_machine(thread);
    return machine_is_native(machine) &&
           ptap_call_is_announced(machine_call_number(machine), false, 0);
}

/* Such a child would run the probes on its creator's context. One that is traced without being
   reported is dealt with as a stray. */
static bool hides_child(const struct machine *machine)
{
    return machine_call_number(machine) == SYS_clone &&
           (machine_call_argument(machine, 0) & (CLONE_UNTRACED | CLONE_PTRACE)) == CLONE_UNTRACED;
}

static void set_hiding(struct thread *thread, bool hides)
{
    uint64_t flags = machine_call_argument(thread_machine(thread), 0) & ~(uint64_t)CLONE_UNTRACED;
    machine_set_call_argument(thread_change(thread), 0, hides ? flags | CLONE_UNTRACED : flags);
}

void calls_on_birth(struct thread *thread, const struct thread *creator)
{
    if (creator->call.stage == CALL_REVEALING)
        thread->call.stage = CALL_REVEALED;
}

/* Not sooner, since a probe on the call hands back the registers as it saw them. */
void calls_before_resume(struct thread *thread)
{
    if (thread->call.stage == CALL_REVEALING)
        set_hiding(thread, false);
    if (thread->call.stage == CALL_REVEALED) {
        set_hiding(thread, true);
        thread->call.stage = CALL_NOT_ENTERED;
    }
}

static void on_entry(struct supervisor *supervisor, struct thread *thread)
{
    const struct machine *machine = thread_machine(thread);
    struct watched_call *call = &thread->call;
    struct failure failure;
    if (!is_announced(thread)) {
        call->due = --call->patience ? call->due : 0;
        return;
    }
    call->stage = CALL_ENTERED;
    bool is_allowed = allows_call(supervisor, thread, &failure);
    if (thread->process->filtering.any)
        shared_process(supervisor, thread->process)->may_ask_kernel = false;
    if (!is_allowed) {
        if (is_lodger(thread) && !machine_call_uses_context(machine)) {
            shared_thread(supervisor, thread)->self = NULL;
            thread->is_muted = true;
            return;
        }
        put_off(supervisor, thread, CALL_PUT_OFF);
        space_give_up(supervisor, thread->process->space, failure.message);
    } else if (machine_call_number(machine) == SYS_mlockall &&
               locking_is_for_ptap(supervisor, thread, machine_call_argument(machine, 0))) {
        put_off(supervisor, thread, CALL_LOCKING);
    } else if (hides_child(machine)) {
        call->stage = CALL_REVEALING;
    }
}

/* A space that is to be let go is paused from now, so the thread runs nothing more before that. */
static void review(struct supervisor *supervisor, struct thread *thread)
{
    struct space *space = thread->process->space;
    if (!space->release_due)
        targets_review_thread(supervisor, thread, !is_lodger(thread));
    space->pausing |= space->release_due && !space->released;
}

static void on_exit_from(struct supervisor *supervisor, struct thread *thread)
{
    enum call_stage stage = thread->call.stage;
    thread->call.stage = CALL_NOT_ENTERED;
    thread->call.due--;
    if (stage == CALL_REVEALING) {
        set_hiding(thread, true);
        /* The kernel starts it again with no hook in between. */
        if (machine_call_will_restart(thread_machine(thread)))
            calls_expect(thread);
    } else if (stage != CALL_ENTERED) {
        *thread_change(thread) = thread->call.entered;
        machine_set_call_result(thread_change(thread), MACHINE_RESTART_ALWAYS);
    }
    if (stage == CALL_BORROWING) {
        calls_expect(thread);
        /* The kernel starts a call again only on its way through signal delivery. */
        thread->interrupted = thread->stop_again = true;
        return;
    }
    if (stage == CALL_LOCKING)
        locking_stand_in(supervisor, thread, machine_call_argument(thread_machine(thread), 0));
    if (thread->stopped)
        review(supervisor, thread);
}

void calls_on_syscall(struct supervisor *supervisor, struct thread *thread, bool entering)
{
    if (entering && wait_for_loan(supervisor, thread))
        return;
    if (!entering && thread->call.stage != CALL_NOT_ENTERED)
        on_exit_from(supervisor, thread);
    else if (!entering && !thread->process->space->loaded && is_announced(thread))
        review(supervisor, thread);
    else if (entering && !thread->process->space->loaded)
        thread->call.due = 0;
    else if (entering && thread->call.due)
        on_entry(supervisor, thread);
}
