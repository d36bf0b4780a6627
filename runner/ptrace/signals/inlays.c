/* Taking a stopped thread out of an inlay: see runner/patch/plan/inlay.h. */
#include "runner/ptrace/signals/inlays.h"

#include "runner/ptrace/threads/history.h"
#include "runner/ptrace/threads/tracee.h"

static void take_out(struct supervisor *supervisor, struct thread *thread, bool even_from_start)
{
    if (!thread->program.context)
        return;
    const struct space *space = thread->process->space;
    const struct ptap_landmarks *marks = &supervisor->module->marks;
    uint64_t pc = machine_pc(thread_machine(thread));
    struct inlay_stop stop = {.module = supervisor->module,
                              .context = commons_context(supervisor->commons, thread->slot),
                              .memory = space->memory};
    if (pc >= (uint64_t)marks->midway_first && pc < (uint64_t)marks->midway_end)
        machine_finish_midway(thread_change(thread), stop.context, marks);
    else if (patches_inlay(space, pc, &stop.at) && (even_from_start || inlay_is_entered(&stop.at)))
        machine_leave_inlay(thread_change(thread), &stop);
    else
        return;
    history_add_step(thread->tid, "is", "taken out of an inlay", NULL, 0);
}

void inlays_take_out(struct supervisor *supervisor, struct thread *thread)
{
    take_out(supervisor, thread, false);
}

void inlays_avoid(struct supervisor *supervisor, struct thread *thread)
{
    take_out(supervisor, thread, true);
}
