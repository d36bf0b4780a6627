/* Getting a thread out of ptap's code. A signal handler must see the program's own registers and
   stack, and nothing may return into a stub after a detach. So the thread runs on with its signals
   blocked: to the end of its handler, and then in steps, until it can be put where its probes will
   not fire twice and where it needs no trap to go on. Whenever it runs, it is on its way to a
   report that undoes all this if the supervisor has died. A detach spares it the steps, since the
   probes are about to go. */
#include "runner/ptrace/signals/leave.h"

#include "runner/ptrace/codecache/code_cache.h"
#include "runner/ptrace/patching/whereabouts.h"
#include "runner/ptrace/signals/holding.h"
#include "runner/ptrace/signals/inlays.h"
#include "runner/ptrace/signals/steps.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/threads/history.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"

#include <sys/ptrace.h>

enum {
    /* A loop may lie wholly in a window, and be waiting for the very signal. */
    STEPS_TO_LEAVE_WINDOW = 24,
    STEPS_TO_PASS_HOOKS = 48,
    LONGEST_STEP = 32, /* in bytes */
};

static bool is_between(uint64_t address, const char *start, const char *end)
{
    return address >= (uint64_t)start && address < (uint64_t)end;
}

/* A secondary's handler, too, is not to wait for the reader of its output meanwhile. */
static void set_attention(const struct supervisor *supervisor, const struct thread *thread,
                          bool is_wanted)
{
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        SHARED_SET(tenant_thread(tenant, thread)->attention, is_wanted);
}

static void finish_trampoline(struct supervisor *supervisor, struct thread *thread)
{
    struct ptap_thread *shared = shared_thread(supervisor, thread);
    machine_leave_trampoline(thread_change(thread),
                             commons_context(supervisor->commons, thread->slot),
                             shared->resume + STUB_RESUME_DISTANCE);
    set_attention(supervisor, thread, false);
}

/* Whether `address` is in a stub or in the code cache. `original` is made absolute, for a thread
   with those registers. */
static bool find_origin_with(const struct supervisor *supervisor, const struct thread *thread,
                             const struct machine *machine, uint64_t address, struct origin *origin)
{
    const struct ptap_thread *shared = shared_thread(supervisor, thread);
    const struct origin *cached = code_cache_origin(supervisor, thread->process->space, address);
    if (cached)
        *origin = *cached;
    else if (!patches_origin(thread->process->space, address, origin))
        return false;
    if (origin->base == ORIGIN_FROM_REGISTER)
        origin->original += machine_get_register(machine, STUB_BORROWED_REGISTER);
    else if (origin->base != ORIGIN_FIXED)
        origin->original += origin->base == ORIGIN_FROM_NEXT ? shared->next : shared->after_call;
    return true;
}

static bool find_origin(const struct supervisor *supervisor, struct thread *thread,
                        uint64_t address, struct origin *origin)
{
    return find_origin_with(supervisor, thread, thread_machine(thread), address, origin);
}

static void move_to_origin(const struct supervisor *supervisor, const struct thread *thread,
                           const struct origin *origin, struct machine *machine)
{
    uint64_t sp = machine_sp(machine), borrowed = shared_thread(supervisor, thread)->spill;
    if (origin->pushed)
        space_read(thread->process->space, sp, &borrowed, sizeof borrowed);
    patches_pop(thread->process->space, origin, machine);
    if (origin->spilled)
        machine_set_register(machine, origin->spilled - 1, borrowed);
    for (unsigned index = 0; index < origin->lent; index++)
        machine_set_register(machine, block_lent_registers[index],
                             shared_thread(supervisor, thread)->lent[index]);
}

static void go_back(struct supervisor *supervisor, struct thread *thread,
                    const struct origin *origin, bool has_faulted)
{
    code_cache_note_unfinished(supervisor, thread, has_faulted);
    move_to_origin(supervisor, thread, origin, thread_change(thread));
    shared_thread(supervisor, thread)->in_code_cache = false;
}

void leave_find_place(const struct supervisor *supervisor, const struct thread *thread,
                      struct machine *machine)
{
    struct origin origin;
    if (thread->program.context &&
        find_origin_with(supervisor, thread, machine, machine_pc(machine), &origin))
        move_to_origin(supervisor, thread, &origin, machine);
}

bool leave_if_immediate(struct supervisor *supervisor, struct thread *thread)
{
    struct origin origin;
    if (!thread->program.context ||
        !find_origin(supervisor, thread, machine_pc(thread_machine(thread)), &origin))
        return true;
    if (origin.kind == ORIGIN_BEFORE)
        go_back(supervisor, thread, &origin, false);
    return origin.kind == ORIGIN_BEFORE;
}

static void go_on_leaving(struct supervisor *supervisor, struct thread *thread,
                          enum leaving_stage stage)
{
    struct leaving *leaving = &thread->program.leaving;
    struct ptap_thread *shared = shared_thread(supervisor, thread);
    bool first = !is_leaving(thread);
    if (first) {
        *leaving = (struct leaving){.mask = thread_mask(thread)};
        SHARED_SET(*shared->owed, 0);
    }
    history_add_step(thread->tid, "is",
                     stage == LEAVING_STEP ? "stepped out of ptap's code" : "to finish its handler",
                     NULL, 0);
    leaving->stage = stage;
    leaving->steps += stage == LEAVING_STEP;
    shared->mask = leaving->mask;
    set_attention(supervisor, thread, stage == LEAVING_HANDLER);
    if (first) {
        thread_settle(supervisor, thread);
        thread_set_mask(thread, ~FORCED);
    }
}

static void abandon_trampoline(const struct ptap_landmarks *marks, struct thread *thread)
{
    machine_abandon_trampoline(thread_change(thread), marks, thread->process->space->memory);
}

/* Whether a thread may be put back in front of hooks that it has run, even within a window. */
static bool needs_no_steps(const struct supervisor *supervisor, const struct thread *thread,
                           bool for_signal)
{
    return !SHARED_GET(shared_thread(supervisor, thread)->self) ||
           (thread->process->space->life >= SPACE_DRAINING && !supervisor->tracing_tenant &&
            !for_signal);
}

static bool can_step_out_of_window(const struct space *space, uint64_t address)
{
    struct origin body;
    return patches_is_within_window(space, address) &&
           patches_origin(space, patches_body(space, address), &body) &&
           body.kind != ORIGIN_NO_STEP;
}

/* Whether steps may end at `address`. */
static bool is_goal(const struct supervisor *supervisor, struct thread *thread, uint64_t address)
{
    unsigned steps = is_leaving(thread) ? thread->program.leaving.steps : 0;
    struct origin origin;
    if (module_has_code_at(supervisor->module, address))
        return address == (uint64_t)supervisor->module->marks.committed;
    if (!find_origin(supervisor, thread, address, &origin))
        return false;
    if (origin.kind == ORIGIN_MIDWAY)
        return steps >= STEPS_TO_PASS_HOOKS && origin.base == ORIGIN_FIXED;
    return origin.kind == ORIGIN_NO_STEP || steps >= STEPS_TO_LEAVE_WINDOW ||
           !can_step_out_of_window(thread->process->space, origin.original);
}

static bool step_towards_goal(struct supervisor *supervisor, struct thread *thread)
{
    struct inlay_address inlay;
    uint64_t pc = machine_pc(thread_machine(thread));
    struct origin origin;
    /* The kernel may yet start that call again, just before wherever the thread is put. */
    if (machine_call_number(thread_machine(thread)) >= 0)
        return false;
    if (!module_has_code_at(supervisor->module, pc) &&
        (!find_origin(supervisor, thread, pc, &origin) || is_goal(supervisor, thread, pc)))
        return false;
    inlays_avoid(supervisor, thread);
    pc = machine_pc(thread_machine(thread));
    uint64_t stop = pc + 1;
    while (stop < pc + LONGEST_STEP && !is_goal(supervisor, thread, stop) &&
           !patches_inlay(thread->process->space, stop, &inlay))
        stop++;
    return step_begin(supervisor, thread, stop);
}

bool leave_now(struct supervisor *supervisor, struct thread *thread, bool for_signal)
{
    if (!thread->program.context || thread->program.leaving.patience == LEAVING_GIVEN_UP)
        return true;
    const struct ptap_landmarks *marks = &supervisor->module->marks;
    struct origin origin;
    if (machine_pc(thread_machine(thread)) == (uint64_t)marks->stepped)
        step_finish(supervisor, thread);
    if (is_between(machine_pc(thread_machine(thread)), marks->leave, marks->end)) {
        finish_trampoline(supervisor, thread);
    } else if (is_in_handler(supervisor, thread)) {
        go_on_leaving(supervisor, thread, LEAVING_HANDLER);
        return false;
    }
    if (!needs_no_steps(supervisor, thread, for_signal) && step_towards_goal(supervisor, thread)) {
        go_on_leaving(supervisor, thread, LEAVING_STEP);
        return false;
    }
    if (is_between(machine_pc(thread_machine(thread)), marks->first, marks->committed))
        abandon_trampoline(marks, thread);
    if (find_origin(supervisor, thread, machine_pc(thread_machine(thread)), &origin))
        go_back(supervisor, thread, &origin, false);
    return true;
}

bool leave_after_one(struct supervisor *supervisor, struct thread *thread)
{
    if (!thread->program.context ||
        !step_begin(supervisor, thread, machine_pc(thread_machine(thread)) + 1))
        return false;
    go_on_leaving(supervisor, thread, LEAVING_STEP);
    return true;
}

int leave_no_more(struct thread *thread)
{
    struct leaving *leaving = &thread->program.leaving;
    if (!is_leaving(thread))
        return 0;
    int signal = holding_end(thread);
    if (leaving->stage == LEAVING_AWAITS_TOKEN)
        *thread_change(thread) = leaving->goal;
    thread_set_mask(thread, leaving->mask);
    history_add_step(thread->tid, "is", "out of ptap's code", NULL, 0);
    leaving->stage = LEAVING_NONE;
    leaving->holding = HOLDING_NONE;
    if (leaving->patience == LEAVING_OVERDUE)
        leaving->patience = LEAVING_IN_TIME;
    return signal;
}

int leave_on_call(struct supervisor *supervisor, struct thread *thread, bool entering)
{
    const struct ptap_landmarks *marks = &supervisor->module->marks;
    struct leaving *leaving = &thread->program.leaving;
    struct machine at_report = *thread_machine(thread);
    bool holds = leaving->holding != HOLDING_NONE;
    /* The program has thrown the token away, by ignoring its kind. */
    if (leaving->stage == LEAVING_AWAITS_TOKEN)
        return entering ? 0 : leave_no_more(thread);
    if (machine_pc(&at_report) != (uint64_t)marks->attended &&
        machine_pc(&at_report) != (uint64_t)marks->stepped)
        return 0;
    holding_on_report(supervisor, thread, entering);
    if (entering)
        return 0;
    /* The thread is moved once it is parked: its registers are then written after the code. */
    if (thread->process->space->life >= SPACE_DRAINING && needs_no_steps(supervisor, thread, holds))
        return leave_no_more(thread);
    if (!leave_now(supervisor, thread, holds))
        return 0;
    if (!holds)
        return leave_no_more(thread);
    leaving->stage = LEAVING_AWAITS_TOKEN;
    leaving->goal = *thread_machine(thread);
    *thread_change(thread) = at_report;
    holding_send_token(supervisor, thread);
    return 0;
}

int leave_after_fault(struct supervisor *supervisor, struct thread *thread, siginfo_t *info)
{
    const struct space *space = thread->process->space;
    uint64_t pc = machine_pc(thread_machine(thread));
    struct origin origin;
    step_abandon(supervisor, thread);
    /* The stack has run out at the trampoline's one push. */
    if (machine_pc(thread_machine(thread)) == (uint64_t)supervisor->module->marks.enter)
        abandon_trampoline(&supervisor->module->marks, thread);
    bool is_cached = code_cache_origin(supervisor, space, machine_pc(thread_machine(thread)));
    if (find_origin(supervisor, thread, machine_pc(thread_machine(thread)), &origin)) {
        /* A thread may well run without a stack, as musl's do at their end. It goes on untraced. */
        bool lacks_stack = is_cached && origin_starts_on_stack(&origin);
        thread->program.is_stackless |= lacks_stack;
        if (lacks_stack)
            info->si_signo = 0;
        go_back(supervisor, thread, &origin, info->si_signo != SIGTRAP);
        if (info->si_signo && (uint64_t)info->si_addr == pc) {
            info->si_addr = (void *)origin.original;
            ptrace(PTRACE_SETSIGINFO, thread->tid, 0, info);
        }
    }
    /* If another signal is due, the fault can wait: it will happen again. */
    int held = leave_no_more(thread);
    return held ? held : info->si_signo;
}

void leave_handler_undone(struct supervisor *supervisor, struct thread *thread)
{
    struct ptap_thread *shared = shared_thread(supervisor, thread);
    uint64_t next = shared->next, after_call = shared->after_call;
    struct ptap_tally *tally = shared->tally;
    struct tenant *owner = stack_owner(supervisor, thread) ?: primary_of(supervisor);
    finish_trampoline(supervisor, thread);
    tenant_reopen_slot(owner, thread, true);
    shared->self = commons_context(supervisor->commons, thread->slot);
    shared->visiting = 0;
    shared->unconventional_flags = 0;
    shared->next = next;
    shared->tally = tally;
    shared->after_call = after_call;
    if (!is_leaving(thread))
        return;
    step_nowhere(supervisor, thread);
    go_on_leaving(supervisor, thread, LEAVING_STEP);
    holding_renew(supervisor, thread);
}
