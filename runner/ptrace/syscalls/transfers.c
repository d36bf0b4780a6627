/* A blocked write that has moved some of its bytes returns their count when its thread is stopped,
   though the program has been sent nothing that it would notice. The thread is then made to move
   the remainder, through a few bytes of code that add up the counts and need no supervisor. At
   every stop it is put back at the end of its own call, so nothing else in the supervisor sees
   that. */
#include "runner/ptrace/syscalls/transfers.h"

#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/syscalls/remainders.h"
#include "runner/ptrace/threads/dispositions.h"
#include "runner/ptrace/threads/tracee.h"

#include <errno.h>
#include <string.h>

enum {
    MOST_CODE = 64,
};

static size_t code_size(void)
{
    return machine_remainder_end - machine_remainder_code;
}

/* Below the injected code, at the unused end of the vDSO or else of the program's first code. */
static uint64_t address_for_code(const struct space *space)
{
    uint64_t found = 0;
    VECTOR_EACH (mapping, &space->mappings) {
        uint64_t address = inject_spare_code(
            space, mapping, machine_injected_end - machine_injected_code + code_size());
        if (address && (mapping == space->mappings.items || mapping->object->is_vdso))
            found = address;
    }
    return found;
}

static const uint8_t no_code[MOST_CODE];

/* Code that an earlier run has left may be in use, and stays. */
static bool put_code(struct space *space, uint64_t address)
{
    uint8_t there[MOST_CODE];
    if (!address || !space_read(space, address, there, code_size()))
        return false;
    if (memcmp(there, no_code, code_size()) == 0)
        return space->has_remainder_code =
                   space_write(space, address, machine_remainder_code, code_size());
    return memcmp(there, machine_remainder_code, code_size()) == 0;
}

static void take_code_if_unused(struct space *space, uint64_t address)
{
    VECTOR_EACH (thread, &space->threads)
        if ((*thread)->program.call.state == CALL_IN_REMAINDER)
            return;
    if (space->has_remainder_code && space->life != SPACE_RELEASED)
        space->has_remainder_code = !space_write(space, address, no_code, code_size());
}

/* Returns whether the thread was moving a remainder. */
static bool put_back(struct thread *thread)
{
    struct space *space = thread->process->space;
    const struct machine *machine = thread_machine(thread);
    uint64_t address = address_for_code(space);
    struct machine_remainder frame;
    if (!address || !machine_is_in_remainder(machine, address) ||
        !space_read(space, machine_sp(machine), &frame, sizeof frame))
        return false;
    /* After SIGPIPE, another try would only raise another. */
    bool is_broken = machine_call_number(machine) >= 0 && machine_call_result(machine) == -EPIPE;
    machine_end_remainder(thread_change(thread), address, &frame);
    call_transition(thread, CALL_NONE);
    if (is_broken)
        call_transition(thread, CALL_REMAINDER_OVER);
    take_code_if_unused(space, address);
    return true;
}

void transfers_on_interruption(const struct event *event)
{
    struct thread *thread = event->thread;
    put_back(thread);
    if (thread->program.call.state != CALL_REMAINDER_OVER && remainder_is_due(thread))
        call_transition(thread, CALL_CUT_SHORT);
}

/* A short count may be what the call would have returned anyway. It is taken for the work of a stop
   only if an interrupt, or a signal with no handler, can have woken the thread. */
void transfers_on_exit(const struct event *event)
{
    struct thread *thread = event->thread;
    const struct machine *machine = thread_machine(thread);
    long result = machine_call_result(machine);
    bool may_go_on = result > 0 || result == -EINTR || machine_call_will_restart(machine);
    bool was_remainder = put_back(thread);
    struct task_status status;
    if (was_remainder && !may_go_on && thread->program.call.state == CALL_NONE)
        call_transition(thread, CALL_REMAINDER_OVER);
    else if (may_go_on && remainder_is_due(thread) &&
             task_read_status(thread->tid, &status, NULL) &&
             !(status.pending_signals & status.caught_signals) &&
             (was_remainder || thread->was_interrupted || status.pending_signals))
        call_transition(thread, CALL_CUT_SHORT);
}

void transfers_clear_error(const struct event *event)
{
    struct injection injection = {.supervisor = event->supervisor, .thread = event->thread};
    if (event->thread->program.call.state == CALL_CUT_SHORT)
        remainder_clear_error(event->thread, &injection);
    inject_end(&injection);
}

bool transfer_goes_on(const struct thread *thread)
{
    return thread->program.call.state == CALL_CUT_SHORT && !is_leaving(thread) &&
           signal_effect(thread, thread->due_signal) != SIGNAL_RUNS_HANDLER;
}

static bool begin_remainder(struct thread *thread)
{
    struct space *space = thread->process->space;
    struct remainder remainder = {0};
    struct machine machine;
    uint64_t address = address_for_code(space);
    size_t size = remainder_prepare(thread, address, &machine, &remainder);
    bool has_begun = size && space_write(space, machine_sp(&machine), &remainder, size) &&
                     put_code(space, address);
    if (has_begun)
        *thread_change(thread) = machine;
    thread->program.call.is_repeated &= has_begun;
    return has_begun;
}

void transfers_on_resume(const struct event *event)
{
    struct thread *thread = event->thread;
    if (thread->program.call.state == CALL_CUT_SHORT)
        call_transition(thread, transfer_goes_on(thread) && begin_remainder(thread)
                                    ? CALL_IN_REMAINDER
                                    : CALL_NONE);
}
