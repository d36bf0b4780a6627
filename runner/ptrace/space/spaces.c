/* A space is freed only from the main loop, so that a pointer to one outlasts any wait. */
#include "runner/ptrace/space/spaces.h"

#include "runner/ptrace/space/facts.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/threads/records.h"
#include "runner/roster/roster.h"

#include <unistd.h>

static void inherit(struct space *space, const struct space *parent)
{
    VECTOR_EACH (mapping, &parent->mappings) {
        VECTOR_PUSH(&space->mappings, {0});
        mapping_copy(&VECTOR_LAST(&space->mappings), mapping);
    }
    VECTOR_EACH (region, &parent->stub_memory.unused)
        VECTOR_PUSH(&space->stub_memory.unused, *region);
    VECTOR_EACH (remap, &parent->remaps)
        VECTOR_PUSH(&space->remaps, *remap);
    VECTOR_EACH (piece, &parent->new_pieces)
        VECTOR_PUSH(&space->new_pieces, *piece);
    VECTOR_EACH (address, &parent->ways_in)
        VECTOR_PUSH(&space->ways_in, *address);
    space->code_cache.generation = parent->code_cache.generation + 1;
    text_add_bytes(&space->preempted, parent->preempted.bytes, parent->preempted.length);
    space->binding = parent->binding == BINDING_DONE ? BINDING_DONE : BINDING_OVERDUE;
    space->image = parent->image;
    space->executable = parent->executable;
    space->map_changed = parent->map_changed;
    space->update_due = parent->update_due;
    space->loaded = parent->loaded;
    space->traces_syscalls = parent->traces_syscalls;
    space->is_to_be_escorted = parent->is_to_be_escorted;
    if (is_releasing(parent))
        space_transition(space,
                         parent->life == SPACE_RELEASED ? SPACE_RELEASED : SPACE_RELEASE_DUE);
}

struct space *space_add(struct supervisor *supervisor, enum space_kind kind, pid_t owner,
                        pid_t task, const struct space *parent)
{
    struct space *space = memory_allocate(sizeof *space);
    *space = (struct space){.owner = owner,
                            .kind = kind,
                            .memory = -1,
                            .id = ++supervisor->last_space_id,
                            .start = clock_nanoseconds(),
                            .executable = PTAP_NONE,
                            .code_cache.generation = 1,
                            .map_changed = true,
                            .update_due = kind != SPACE_COMMAND && kind != SPACE_BYSTANDER};
    space_open_memory(space, task);
    if (parent)
        inherit(space, parent);
    VECTOR_PUSH(&supervisor->spaces, space);
    return space;
}

void process_move(struct supervisor *supervisor, struct thread *thread, struct space *space)
{
    struct process *process = thread->process;
    for (size_t index = process->space->threads.count; index-- > 0;) {
        struct thread *member = process->space->threads.items[index];
        if (member->process == process) {
            thread_leave_space(member);
            VECTOR_PUSH(&space->threads, member);
        }
    }
    process->space = space;
    *shared_process(supervisor, process) = (struct ptap_process){.pid = process->pid};
    process_describe(supervisor, process, thread->tid);
}

void spaces_sweep(struct supervisor *supervisor)
{
    for (size_t index = supervisor->spaces.count; index-- > 0;) {
        struct space *space = supervisor->spaces.items[index];
        if (space->threads.count)
            continue;
        if (space->spare.object)
            say_warning(
                &supervisor->run,
                "process %d made a copy of whole pages of %s, and probes did not fire in it",
                space->owner, binary_path(space->spare.object->binary));
        VECTOR_EACH (mapping, &space->mappings)
            mapping_release(mapping);
        VECTOR_RELEASE(&space->mappings);
        VECTOR_RELEASE(&space->stub_memory.unused);
        VECTOR_RELEASE(&space->remaps);
        VECTOR_RELEASE(&space->new_pieces);
        VECTOR_RELEASE(&space->ways_in);
        text_release(&space->preempted);
        VECTOR_RELEASE(&space->threads);
        table_release(&space->code_cache.blocks);
        VECTOR_RELEASE(&space->code_cache.origins[0]);
        VECTOR_RELEASE(&space->code_cache.origins[1]);
        loaded_map_release(&space->map);
        if (space->memory >= 0)
            close(space->memory);
        free(space);
        VECTOR_DROP(&supervisor->spaces, &supervisor->spaces.items[index]);
    }
}

bool space_is_dying(const struct space *space)
{
    VECTOR_EACH (thread, &space->threads)
        if (is_alive(*thread) && !task_is_dying((*thread)->tid))
            return false;
    return true;
}

/* A process that the user named must be traced; any other is worth a warning. One that has been
   killed meanwhile is kept for its end probes. */
void space_give_up(struct supervisor *supervisor, struct space *space, const char *reason)
{
    if (space_is_dying(space)) {
        space->update_due = false;
        return;
    }
    space_ask_release(space);
    if (!task_goes_on(space->owner))
        return;
    if (roster_names(&supervisor->run, space->owner))
        say_error(&supervisor->run, "cannot trace process %d: %s", space->owner, reason);
    else
        say_warning(&supervisor->run, "process %d is not traced: %s", space->owner, reason);
}
