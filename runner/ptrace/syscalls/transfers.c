/* A blocked write that has moved some of its bytes returns their count when its thread is stopped,
   though the program has been sent nothing that it would notice. The thread is then made to move
   the rest, through a few bytes of code that add up the counts and need no supervisor. At every
   stop it is put back at the end of its own call, so nothing else in the supervisor sees that. */
#include "runner/ptrace/syscalls/remainders.h"

#include <errno.h>
#include <string.h>

enum {
    MOST_CODE = 64,
};

static bool is_unfinished(struct thread *thread)
{
    return !thread->transfer.is_over && remainder_is_due(thread);
}

static size_t code_size(void)
{
    return machine_rest_end - machine_rest_code;
}

/* Below the injected code, at the unused end of the vDSO or else of the program's first code. */
static uint64_t place_for_code(const struct space *space)
{
    uint64_t found = 0;
    VECTOR_EACH (mapping, &space->mappings) {
        uint64_t place = inject_spare_code(
            space, mapping, machine_injected_end - machine_injected_code + code_size());
        if (place && (mapping == space->mappings.items || mapping->object->is_vdso))
            found = place;
    }
    return found;
}

static const uint8_t no_code[MOST_CODE];

/* Code that an earlier run has left may be in use, and stays. */
static bool put_code(struct space *space, uint64_t place)
{
    uint8_t there[MOST_CODE];
    if (!place || !space_read(space, place, there, code_size()))
        return false;
    if (memcmp(there, no_code, code_size()) == 0)
        return space->has_rest_code = space_write(space, place, machine_rest_code, code_size());
    return memcmp(there, machine_rest_code, code_size()) == 0;
}

static void take_code_if_unused(struct space *space, uint64_t place)
{
    VECTOR_EACH (thread, &space->threads)
        if ((*thread)->transfer.under_way)
            return;
    if (space->has_rest_code && !space->released)
        space->has_rest_code = !space_write(space, place, no_code, code_size());
}

/* Returns whether the thread was moving the rest. */
static bool put_back(struct thread *thread)
{
    struct space *space = thread->process->space;
    const struct machine *machine = thread_machine(thread);
    uint64_t place = place_for_code(space);
    struct machine_rest frame;
    if (!place || !machine_is_in_rest(machine, place) ||
        !space_read(space, machine_sp(machine), &frame, sizeof frame))
        return false;
    if (machine_call_number(machine) >= 0)
        thread->transfer.is_broken = machine_call_result(machine) == -EPIPE;
    machine_end_rest(thread_change(thread), place, &frame);
    thread->transfer.under_way = false;
    take_code_if_unused(space, place);
    return true;
}

void transfer_on_stop(struct thread *thread)
{
    put_back(thread);
    thread->transfer.unfinished = is_unfinished(thread);
}

/* Every call that is watched stops here, so it must be told whether anything cut this one short. */
void transfer_on_exit(struct thread *thread)
{
    const struct machine *machine = thread_machine(thread);
    long result = machine_call_result(machine);
    bool may_go_on = result > 0 || result == -EINTR || machine_call_will_restart(machine);
    bool was_under_way = put_back(thread);
    struct task_status status;
    thread->transfer.is_over = was_under_way && !may_go_on;
    thread->transfer.unfinished = may_go_on && is_unfinished(thread) &&
                                  task_read_status(thread->tid, &status, NULL) &&
                                  !(status.pending_signals & status.caught_signals) &&
                                  (was_under_way || thread->interrupted || status.pending_signals);
}

bool transfer_goes_on(const struct thread *thread, int signal)
{
    /* After SIGPIPE, another try would only raise another. */
    return thread->transfer.unfinished && !thread->leaving.active &&
           !(signal == SIGPIPE && thread->transfer.is_broken) &&
           signal_effect(thread, signal) != SIGNAL_RUNS_HANDLER;
}

void transfer_before_resume(struct thread *thread, int signal)
{
    struct space *space = thread->process->space;
    struct remainder rest = {0};
    struct machine machine;
    bool goes_on = transfer_goes_on(thread, signal);
    thread->transfer.unfinished = false;
    thread->transfer.is_broken &= signal != SIGPIPE;
    if (!goes_on)
        return;
    uint64_t place = place_for_code(space);
    size_t size = remainder_prepare(thread, place, &machine, &rest);
    thread->transfer.under_way =
        size && space_write(space, machine_sp(&machine), &rest, size) && put_code(space, place);
    thread->repeats_call &= thread->transfer.under_way;
    if (thread->transfer.under_way)
        *thread_change(thread) = machine;
}
