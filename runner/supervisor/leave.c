/* Getting a thread out of ptap's code. A signal handler must see the program's own registers and
   stack, and nothing may return into a stub after a detach. A thread between two moved instructions
   is just put back. One in a handler runs to the end of it, with signals blocked, and reports with
   a system call; then the instruction that was hooked is stepped, so that its probes do not fire
   twice. A detach steps nothing, since the probes are about to go, and a thread that is being
   stepped would not survive the supervisor. */
#include "runner/supervisor/parts.h"

#include <sys/ptrace.h>

static bool is_between(uint64_t address, const char *start, const char *end)
{
    return address >= (uint64_t)start && address < (uint64_t)end;
}

bool is_in_handler(const struct supervisor *supervisor, struct thread *thread)
{
    if (!thread->has_context || thread->astray)
        return false;
    const struct ptap_landmarks *marks = &supervisor->module->marks;
    const struct machine *machine = thread_machine(thread);
    uint64_t pc = machine_pc(machine);
    /* On its own stack it may be in the vDSO. */
    return (module_has_code_at(supervisor->module, pc) &&
            !is_between(pc, marks->first, marks->committed)) ||
           commons_on_stack(supervisor->commons, thread->slot, machine_sp(machine));
}

static void finish_trampoline(struct supervisor *supervisor, struct thread *thread)
{
    struct ptap_thread *shared = shared_thread(supervisor, thread);
    machine_leave_trampoline(thread_change(thread),
                             commons_context(supervisor->commons, thread->slot),
                             shared->resume + STUB_RESUME_DISTANCE);
    shared->attention = 0;
}

/* Whether `address` is in a stub or in the code cache. `original` is made absolute. */
static bool find_place(const struct supervisor *supervisor, const struct thread *thread,
                       uint64_t address, struct place *place)
{
    const struct ptap_thread *shared = shared_thread(supervisor, thread);
    const struct place *cached = code_cache_place(supervisor, thread->process->space, address);
    if (!cached)
        return patches_place(thread->process->space, address, place);
    *place = *cached;
    if (place->base != PLACE_FIXED)
        place->original += place->base == PLACE_FROM_NEXT ? shared->next : shared->after_call;
    return true;
}

static void go_back(struct supervisor *supervisor, struct thread *thread, const struct place *place)
{
    struct ptap_thread *shared = shared_thread(supervisor, thread);
    uint64_t sp = machine_sp(thread_machine(thread)), borrowed = shared->spill;
    if (place->pushed)
        space_read(thread->process->space, sp, &borrowed, sizeof borrowed);
    machine_move(thread_change(thread), place->original, sp + place->stack);
    if (place->spilled)
        machine_set_register(thread_change(thread), place->spilled - 1, borrowed);
    shared->in_cache = false;
}

bool leave_if_at_rest(struct supervisor *supervisor, struct thread *thread)
{
    struct place place;
    if (!thread->has_context ||
        !find_place(supervisor, thread, machine_pc(thread_machine(thread)), &place))
        return true;
    if (place.kind == PLACE_BEFORE)
        go_back(supervisor, thread, &place);
    return place.kind == PLACE_BEFORE;
}

static void start_leaving(struct supervisor *supervisor, struct thread *thread, bool stepping)
{
    struct leaving *leaving = &thread->leaving;
    struct ptap_thread *shared = shared_thread(supervisor, thread);
    bool first = !leaving->active;
    if (first)
        *leaving = (struct leaving){.active = true, .mask = thread_mask(thread)};
    leaving->stepping = stepping;
    if (!stepping) {
        shared->mask = leaving->mask;
        SHARED_SET(shared->attention, 1);
    }
    if (first)
        thread_set_mask(thread, ~FORCED);
}

/* From where the trampoline has done no more than borrow a register, to the code that called it. */
static void abandon_trampoline(const struct ptap_landmarks *marks, struct thread *thread)
{
    const struct space *space = thread->process->space;
    uint64_t pc = machine_pc(thread_machine(thread)), sp = machine_sp(thread_machine(thread)), word;
    if ((pc == (uint64_t)marks->first || pc > (uint64_t)marks->enter) &&
        space_read(space, sp, &word, sizeof word)) {
        machine_set_register(thread_change(thread), STUB_BORROWED_REGISTER, word);
        sp += sizeof word;
    }
    if (space_read(space, sp, &word, sizeof word))
        machine_move(thread_change(thread), word, sp + sizeof word);
}

/* Whether a thread may be put back in front of hooks that it has run. */
static bool may_repeat_hooks(const struct supervisor *supervisor, const struct thread *thread)
{
    return thread->process->space->draining && !supervisor->trace_sites.count;
}

bool leave_now(struct supervisor *supervisor, struct thread *thread)
{
    if (!thread->has_context || thread->astray || !thread->process->space->loaded)
        return true;
    const struct ptap_landmarks *marks = &supervisor->module->marks;
    struct place place;
    if (is_between(machine_pc(thread_machine(thread)), marks->leave, marks->end)) {
        finish_trampoline(supervisor, thread);
    } else if (is_in_handler(supervisor, thread)) {
        start_leaving(supervisor, thread, false);
        return false;
    } else if (may_repeat_hooks(supervisor, thread) &&
               is_between(machine_pc(thread_machine(thread)), marks->first, marks->committed)) {
        abandon_trampoline(marks, thread);
    }
    uint64_t pc = machine_pc(thread_machine(thread));
    bool in_stub = find_place(supervisor, thread, pc, &place);
    if (in_stub ? place.kind == PLACE_MIDWAY && !may_repeat_hooks(supervisor, thread)
                : module_has_code_at(supervisor->module, pc)) {
        start_leaving(supervisor, thread, true);
        return false;
    }
    if (in_stub)
        go_back(supervisor, thread, &place);
    return true;
}

/* Returns the signal that was held back, now set up for delivery; or 0. */
static int stop_leaving(struct thread *thread)
{
    struct leaving *leaving = &thread->leaving;
    if (!leaving->active)
        return 0;
    thread_set_mask(thread, leaving->mask);
    leaving->active = leaving->overdue = false;
    for (int signal = 1; signal < SIGRTMIN; signal++)
        if (leaving->resend & BIT(signal))
            tgkill(thread->process->pid, thread->tid, signal);
    if (leaving->held.si_signo)
        ptrace(PTRACE_SETSIGINFO, thread->tid, 0, &leaving->held);
    return leaving->held.si_signo;
}

void leave_no_more(struct thread *thread)
{
    stop_leaving(thread);
}

void leave_on_step(struct supervisor *supervisor, struct thread *thread)
{
    thread_resume(supervisor, thread, leave_now(supervisor, thread) ? stop_leaving(thread) : 0);
}

/* The trampoline's call would unblock signals: it is turned into a query, and stepped, which ends
   in the kind of stop at which a signal can be delivered. With no signal to deliver it can stand.
 */
void leave_on_syscall(struct supervisor *supervisor, struct thread *thread)
{
    if (machine_pc(thread_machine(thread)) != (uint64_t)supervisor->module->marks.attended)
        return;
    if (may_repeat_hooks(supervisor, thread) && !thread->leaving.held.si_signo) {
        stop_leaving(thread);
    } else {
        machine_set_call_argument(thread_change(thread), 1, 0);
        thread->leaving.stepping = true;
    }
}

int leave_after_fault(struct supervisor *supervisor, struct thread *thread, siginfo_t *info)
{
    const struct space *space = thread->process->space;
    uint64_t pc = machine_pc(thread_machine(thread));
    struct place place;
    /* The stack has run out at the trampoline's one push. */
    if (pc == (uint64_t)supervisor->module->marks.enter)
        abandon_trampoline(&supervisor->module->marks, thread);
    bool is_cached = code_cache_place(supervisor, space, machine_pc(thread_machine(thread)));
    if (find_place(supervisor, thread, machine_pc(thread_machine(thread)), &place)) {
        /* A thread may well run without a stack, as musl's do at their end. It goes on untraced. */
        thread->stackless |= is_cached && place.stack == PTAP_RED_ZONE;
        if (is_cached && place.stack == PTAP_RED_ZONE)
            info->si_signo = 0;
        go_back(supervisor, thread, &place);
        if (info->si_signo && (uint64_t)info->si_addr == pc) {
            info->si_addr = (void *)place.original;
            ptrace(PTRACE_SETSIGINFO, thread->tid, 0, info);
        }
    }
    /* If another signal is due, the fault can wait: it will happen again. */
    int held = stop_leaving(thread);
    return held ? held : info->si_signo;
}

void leave_handler_undone(struct supervisor *supervisor, struct thread *thread)
{
    finish_trampoline(supervisor, thread);
    thread->spoilt = true;
    thread_reopen_slot(supervisor, thread);
    thread->leaving.stepping = true;
}
