/* Running a thread for a few instructions. The processor's own single step will not do: it outlives
   a supervisor that is killed, and then kills the program. So the instructions are moved to the
   thread's room in the commons, where they end in a system call that the supervisor waits for. If
   nobody does, the thread goes on by itself. */
#include "runner/ptrace/signals/steps.h"

#include "runner/ptrace/patching/whereabouts.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/threads/tracee.h"

static uint8_t *room_of(const struct supervisor *supervisor, const struct thread *thread)
{
    return supervisor->commons->steps + (size_t)thread->slot * COMMONS_STEP_SIZE;
}

bool step_begin(struct supervisor *supervisor, struct thread *thread, uint64_t stop)
{
    const struct machine *machine = thread_machine(thread);
    uint8_t bytes[BLOCK_READ_SIZE], *room = room_of(supervisor, thread);
    size_t size = space_read_some(thread->process->space, machine_pc(machine), bytes, sizeof bytes);
    if (!size)
        return false;
    struct block_output output = {.base = (uint64_t)supervisor->module->marks.step_end,
                                  .address = (uint64_t)room,
                                  .origins = &thread->step_origins};
    thread->step_origins.count = 0;
    uint64_t start =
        step_add(&output, &(struct step_source){machine_pc(machine), bytes, size, stop});
    bool fits = start && output.bytes.length <= COMMONS_STEP_SIZE;
    if (fits) {
        /* QEMU 7 goes on running the former step if memcpy() has written this one by vectors. */
        for (size_t at = 0; at < output.bytes.length; at++)
            ((volatile uint8_t *)room)[at] = output.bytes.bytes[at];
        __builtin___clear_cache((char *)room, (char *)room + output.bytes.length);
        machine_move(thread_change(thread), start, machine_sp(machine));
    }
    text_release(&output.bytes);
    VECTOR_RELEASE(&output.successors);
    return fits;
}

void step_nowhere(struct supervisor *supervisor, struct thread *thread)
{
    machine_end_step(thread_change(thread), commons_context(supervisor->commons, thread->slot),
                     &supervisor->module->marks);
}

void step_back_to_call(struct supervisor *supervisor, struct thread *thread)
{
    struct ptap_thread *shared = shared_thread(supervisor, thread);
    shared->mask = thread_mask(thread);
    SHARED_SET(*shared->owed, 0);
    machine_report_before_call(thread_change(thread),
                               commons_context(supervisor->commons, thread->slot),
                               (uint64_t)supervisor->module->marks.stepped);
}

void step_finish(struct supervisor *supervisor, struct thread *thread)
{
    machine_leave_step(thread_change(thread), commons_context(supervisor->commons, thread->slot));
}

void step_abandon(struct supervisor *supervisor, struct thread *thread)
{
    const struct ptap_thread *shared = shared_thread(supervisor, thread);
    const struct machine *machine = thread_machine(thread);
    if (machine_pc(machine) - (uint64_t)room_of(supervisor, thread) >= COMMONS_STEP_SIZE)
        return;
    const struct origin *origin = origins_find(
        &thread->step_origins,
        (uint32_t)(machine_pc(machine) - (uint64_t)supervisor->module->marks.step_end));
    if (!origin)
        return;
    struct origin absolute = *origin;
    if (origin->base == ORIGIN_FROM_REGISTER)
        absolute.original = machine_get_register(machine, STUB_BORROWED_REGISTER);
    else if (origin->base != ORIGIN_FIXED)
        absolute.original = shared->step_next;
    patches_pop(thread->process->space, &absolute, thread_change(thread));
    if (origin->spilled)
        machine_set_register(thread_change(thread), origin->spilled - 1, shared->step_spill);
}
