/* System calls after which a process cannot go on being traced as it was. A hook announces each one
   (runner/patch/object/calls.h), and the thread is then stopped as it enters the call and as it
   leaves. One that would make ptap's presence fatal is put off until the process has been let go;
   after a change of user the process is let go before it runs another instruction. */
#include "runner/ptrace/syscalls/announced.h"

#include "abi/user/calls.h"
#include "machine/ptrace/linux.h"
#include "runner/patch/object/calls.h"
#include "runner/ptrace/signals/steps.h"
#include "runner/ptrace/space/borrowers.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/space/review.h"
#include "runner/ptrace/space/seccomp.h"
#include "runner/ptrace/space/spaces.h"
#include "runner/ptrace/syscalls/discards.h"
#include "runner/ptrace/syscalls/loans.h"
#include "runner/ptrace/syscalls/mlockall.h"
#include "runner/ptrace/syscalls/remaps.h"
#include "runner/ptrace/threads/tracee.h"
#include "support/file.h"
#include "support/new_linux.h"

#include <limits.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

void announced_expect(struct thread *thread)
{
    thread->program.call.announcements++;
    call_begin_countdown(&thread->program.call);
}

void announced_expect_if_past_hook(struct thread *thread)
{
    const struct machine *machine = thread_machine(thread);
    const struct mapping *mapping = mapping_at(thread->process->space, machine_pc(machine));
    /* A call that the kernel has rewound cannot be told from one that is yet to be made. */
    bool is_before_call = MACHINE_REWINDS_EARLY && machine_call_will_restart(machine);
    if (!mapping || (machine_call_number(machine) >= 0 && !is_before_call))
        return;
    uint64_t pc = machine_pc(machine) - (is_before_call ? PTAP_CALL_SIZE : 0);
    VECTOR_EACH (hook, &mapping->object->hooks)
        if (hook->kind == PTAP_HOOK_CALL && hook_is_vital(hook) &&
            pc - mapping->bias - hook->address <= CALLS_MOST_LEAD)
            announced_expect(thread);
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
    return !machine_call_uses_context(machine) || fail(failure, "%s", machine_context_refusal);
}

/* The child of a vfork does, for one. What it does to itself is no reason to let its parent go. */
static bool runs_in_others_memory(const struct thread *thread)
{
    VECTOR_EACH (other, &thread->process->space->threads)
        if ((*other)->process->pid == thread->process->space->owner)
            return (*other)->process != thread->process;
    return false;
}

/* The call is replaced by one that does nothing, and that any filter so far has been found to
   allow. Should the supervisor die meanwhile, the thread then makes its own. */
static void put_off(struct supervisor *supervisor, struct thread *thread, enum call_state state)
{
    call_transition(thread, state);
    thread->program.call.put_off = *thread_machine(thread);
    if (thread->program.context && SHARED_GET(shared_thread(supervisor, thread)->self))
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
    thread->program.call.announcements += !thread->program.call.announcements;
    put_off(supervisor, thread, CALL_BORROWING);
    return true;
}

static bool is_announced(struct thread *thread)
{
    const struct machine *machine = thread_machine(thread);
    return machine_is_native(machine) &&
           ptap_call_is_announced(machine_call_number(machine), false, 0);
}

/* A hook announces that, for the sake of execname(): see runner/ptrace/keeping.c. */
static bool opens_name(struct thread *thread)
{
    const struct machine *machine = thread_machine(thread);
    char path[PATH_MAX + 1] = "";
    uint64_t address = ptap_call_path_to_write(
        machine_call_number(machine), machine_call_argument(machine, 0),
        machine_call_argument(machine, 1), machine_call_argument(machine, 2));
    return address && space_read_some(thread->process->space, address, path, PATH_MAX) &&
           file_has_suffix(path, PTAP_NAME_FILE);
}

/* A child with CLONE_UNTRACED would run the probes on its creator's context. One that is traced
   without being reported is dealt with as a newborn. */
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

/* The flag is changed no sooner, since a probe on the call hands back the registers as it saw them.
 */
void announced_on_resume(const struct event *event)
{
    struct thread *thread = event->thread;
    if (thread->program.call.state == CALL_REVEALING)
        set_hiding(thread, false);
    if (thread->program.call.state == CALL_REVEALED) {
        set_hiding(thread, true);
        call_transition(thread, CALL_NONE);
    }
}

static void on_entry(struct supervisor *supervisor, struct thread *thread)
{
    const struct machine *machine = thread_machine(thread);
    struct failure failure;
    if (remaps_are_announced(supervisor, thread)) {
        call_transition(thread, CALL_ANNOUNCED);
        remaps_on_entry(thread);
        return;
    }
    if (discards_are_announced(supervisor, thread)) {
        call_transition(thread, CALL_ANNOUNCED);
        put_off(supervisor, thread, CALL_IMITATED);
        return;
    }
    if (!is_announced(thread) && !opens_name(thread))
        return;
    call_transition(thread, CALL_ANNOUNCED);
    bool is_allowed = allows_call(supervisor, thread, &failure);
    TENANT_EACH (tenant, supervisor, thread->process->filtering.any ? ALL_TENANTS : 0)
        tenant_process(tenant, thread->process)->may_ask_kernel = false;
    if (!is_allowed) {
        if (runs_in_others_memory(thread) && !machine_call_uses_context(machine)) {
            shared_thread(supervisor, thread)->self = NULL;
            thread->program.is_muted = true;
            return;
        }
        if (borrowers_include_parent(supervisor, thread))
            space_give_up(supervisor, thread->process->space, failure.message);
        else
            space_give_up_commons(supervisor, thread->process->space, failure.message);
        put_off(supervisor, thread, CALL_PUT_OFF);
    } else if (machine_call_number(machine) == SYS_mlockall &&
               mlockall_needs_imitating(supervisor, thread, machine_call_argument(machine, 0))) {
        put_off(supervisor, thread, CALL_IMITATED);
    } else if (hides_child(machine)) {
        call_transition(thread, CALL_REVEALING);
    }
}

/* A space that is to be let go is paused from now, so the thread runs nothing more before that. */
static void review(struct supervisor *supervisor, struct thread *thread)
{
    struct space *space = thread->process->space;
    if (!is_releasing(space))
        review_thread(supervisor, thread, !runs_in_others_memory(thread));
    if (is_releasing(space))
        space_ask_pause(space);
}

static void on_exit_from(struct supervisor *supervisor, struct thread *thread,
                         enum call_state state)
{
    thread->program.call.announcements--;
    if (state == CALL_ANNOUNCED && ptap_call_remaps(machine_call_number(thread_machine(thread)))) {
        if (remaps_on_exit(supervisor, thread))
            announced_expect(thread);
        return;
    }
    if (state == CALL_REVEALING) {
        set_hiding(thread, true);
        /* The kernel starts it again with no hook in between. */
        if (machine_call_will_restart(thread_machine(thread)))
            announced_expect(thread);
    } else if (state != CALL_ANNOUNCED) {
        *thread_change(thread) = thread->program.call.put_off;
        machine_set_call_result(thread_change(thread), MACHINE_RESTART_ALWAYS);
    }
    if (state == CALL_BORROWING) {
        announced_expect(thread);
        /* The kernel starts a call again only on its way through signal delivery. */
        thread->was_interrupted = thread->interrupt_due = true;
        return;
    }
    if (state == CALL_IMITATED &&
        ptap_call_may_discard(machine_call_number(thread_machine(thread))))
        discards_imitate(supervisor, thread);
    else if (state == CALL_IMITATED)
        mlockall_imitate(supervisor, thread, machine_call_argument(thread_machine(thread), 0));
    if (is_stopped(thread))
        review(supervisor, thread);
}

void announced_on_entry(const struct event *event)
{
    struct thread *thread = event->thread;
    if (wait_for_loan(event->supervisor, thread))
        return;
    if (!thread->process->space->loaded)
        thread->program.call.announcements = 0;
    else if (thread->program.call.announcements)
        on_entry(event->supervisor, thread);
}

/* Without the commons a process has no hooks, but a probe on system calls shows them all. */
void announced_on_exit(const struct event *event)
{
    struct thread *thread = event->thread;
    if (call_is_entered(event->call) && event->call != CALL_ENTERED)
        on_exit_from(event->supervisor, thread, event->call);
    else if (!thread->process->space->loaded && is_announced(thread))
        review(event->supervisor, thread);
    else if (thread->program.call.announcements)
        remaps_on_other_exit(thread);
}
