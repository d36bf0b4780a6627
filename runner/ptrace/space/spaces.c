/* A space is freed only from the main loop, so that a pointer to one outlasts any wait. */
#include "runner/ptrace/space/spaces.h"

#include "runner/ptrace/space/facts.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/threads/audience.h"
#include "runner/ptrace/threads/records.h"
#include "runner/roster/roster.h"

#include <unistd.h>

static void inherit(struct space *space, const struct space *parent)
{
    VECTOR_EACH (mapping, &parent->mappings) {
        VECTOR_PUSH(&space->mappings, {0});
        mapping_copy(&VECTOR_LAST(&space->mappings), mapping);
        VECTOR_LAST(&space->mappings).is_being_loaded = false;
    }
    VECTOR_EACH (region, &parent->stub_memory.unused)
        VECTOR_PUSH(&space->stub_memory.unused, *region);
    VECTOR_EACH (remap, &parent->remaps)
        VECTOR_PUSH(&space->remaps, *remap);
    VECTOR_EACH (piece, &parent->new_pieces)
        VECTOR_PUSH(&space->new_pieces, *piece);
    VECTOR_EACH (address, &parent->ways_in)
        VECTOR_PUSH(&space->ways_in, *address);
    VECTOR_EACH (watchpoint, &parent->watchpoints)
        VECTOR_PUSH(&space->watchpoints, *watchpoint);
    for (unsigned number = 0; number < PTAP_MOST_TENANTS; number++) {
        const struct tenancy *source = &parent->tenancies[number];
        struct tenancy *tenancy = &space->tenancies[number];
        *tenancy = *source;
        tenancy->preempted = (struct text){0};
        text_add_bytes(&tenancy->preempted, source->preempted.bytes, source->preempted.length);
        tenancy->binding = source->binding == BINDING_DONE ? BINDING_DONE : BINDING_OVERDUE;
        tenancy->binding_since = 0;
    }
    space->map_changed = parent->map_changed || parent->files_changed;
    space->update_due = parent->update_due || space_tenants_in(space, TENANCY_PARTING);
    space->loaded = parent->loaded;
    space->traces_syscalls = parent->traces_syscalls;
    space->calls = parent->calls;
    space->is_to_be_escorted = parent->is_to_be_escorted;
    if (parent->reason_to_unhook)
        space->reason_to_unhook = memory_format("%s", parent->reason_to_unhook);
    if (is_releasing(parent))
        space_transition(space,
                         parent->life == SPACE_RELEASED ? SPACE_RELEASED : SPACE_RELEASE_DUE);
}

struct space *space_add(struct supervisor *supervisor, enum space_kind kind, pid_t owner,
                        pid_t task, const struct space *parent)
{
    struct space *space = memory_allocate(sizeof *space);
    *space = (struct space){.supervisor = supervisor,
                            .owner = owner,
                            .kind = kind,
                            .memory = -1,
                            .id = ++supervisor->last_space_id,
                            .start = clock_nanoseconds(),
                            .code_cache.generation = ++supervisor->last_generation,
                            .map_changed = true,
                            .update_due = kind != SPACE_COMMAND && kind != SPACE_BYSTANDER};
    space_open_memory(space, task);
    for (unsigned number = 0; number < PTAP_MOST_TENANTS; number++)
        space->tenancies[number].executable = PTAP_NONE;
    if (parent)
        inherit(space, parent);
    VECTOR_PUSH(&supervisor->spaces, space);
    return space;
}

void space_succeed(struct space *space, const struct space *former)
{
    for (unsigned number = 0; number < PTAP_MOST_TENANTS; number++) {
        enum tenancy_state state = former->tenancies[number].state;
        if (state >= TENANCY_JOINING)
            tenancy_transition(space, number, state == TENANCY_JOINING ? state : TENANCY_ACTIVE);
    }
}

void space_end_tenancy(struct space *space, unsigned tenant)
{
    struct tenancy *tenancy = &space->tenancies[tenant];
    if (tenancy->state != TENANCY_NONE)
        tenancy_transition(space, tenant, TENANCY_NONE);
    text_release(&tenancy->preempted);
    *tenancy = (struct tenancy){.executable = PTAP_NONE};
    space->traces_syscalls &= ~(1U << tenant);
    VECTOR_EACH (thread, &space->threads) {
        (*thread)->program.begun &= ~(1U << tenant);
        (*thread)->program.had_final &= ~(1U << tenant);
        (*thread)->program.keeps_old_frames &= ~(1U << tenant);
        (*thread)->program.call.told &= ~(1U << tenant);
        (*thread)->process->excluded &= ~(1U << tenant);
        (*thread)->process->end_due &= ~(1U << tenant);
        (*thread)->process->in_target_set &= ~(1U << tenant);
    }
}

void space_dismiss(struct supervisor *supervisor, struct space *space, tenant_set tenants)
{
    tenants &= space_tenants(space);
    if (tenants == space_tenants(space))
        space_ask_release(space);
    if (!tenants || is_releasing(space))
        return;
    TENANT_EACH (tenant, supervisor, tenants) {
        if (!space->loaded || space->tenancies[tenant->number].state == TENANCY_JOINING) {
            space_end_tenancy(space, tenant->number);
            continue;
        }
        tenancy_transition(space, tenant->number, TENANCY_PARTING);
        space->tenancies[tenant->number].parting_since = clock_nanoseconds();
    }
    VECTOR_EACH (thread, &space->threads) {
        (*thread)->program.unsettled |= tenants;
        thread_admit(supervisor, *thread);
    }
    VECTOR_EACH (mapping, &space->mappings)
        mapping->is_unsettled = true;
    space->traces_syscalls &= ~tenants;
    space->update_due |= space->kind == SPACE_BORN || space->kind == SPACE_ATTACHED;
}

void process_move(struct supervisor *supervisor, struct thread *thread, struct space *space)
{
    struct process *process = thread->process;
    for (size_t index = process->space->threads.count; index-- > 0;) {
        struct thread *member = process->space->threads.items[index];
        if (member->process == process)
            thread_change_space(member, space);
    }
    process->space = space;
    process->excluded = 0;
    process_clear_slot(supervisor, process);
    process_describe(supervisor, process, thread->tid);
}

void spaces_sweep(struct supervisor *supervisor)
{
    for (size_t index = supervisor->spaces.count; index-- > 0;) {
        struct space *space = supervisor->spaces.items[index];
        if (space->threads.count)
            continue;
        if (space->spare.object)
            say_in(supervisor, space, say_warning,
                   "process %d made a copy of whole pages of %s, and probes did not fire in it",
                   space->owner, binary_path(space->spare.object->binary));
        VECTOR_EACH (mapping, &space->mappings)
            mapping_release(mapping);
        VECTOR_RELEASE(&space->mappings);
        VECTOR_RELEASE(&space->stub_memory.unused);
        free(space->reason_to_unhook);
        VECTOR_RELEASE(&space->remaps);
        VECTOR_RELEASE(&space->new_pieces);
        VECTOR_RELEASE(&space->ways_in);
        VECTOR_RELEASE(&space->watchpoints);
        for (unsigned number = 0; number < PTAP_MOST_TENANTS; number++)
            text_release(&space->tenancies[number].preempted);
        VECTOR_RELEASE(&space->threads);
        table_release(&space->code_cache.blocks);
        VECTOR_RELEASE(&space->code_cache.origins[0]);
        VECTOR_RELEASE(&space->code_cache.origins[1]);
        VECTOR_RELEASE(&space->code_cache.stretches[0]);
        VECTOR_RELEASE(&space->code_cache.stretches[1]);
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
void space_give_up_for(struct supervisor *supervisor, struct space *space, tenant_set tenants,
                       const char *reason)
{
    if (space_is_dying(space)) {
        space->update_due = false;
        return;
    }
    tenants &= space_tenants(space);
    space_dismiss(supervisor, space, tenants);
    if (!task_goes_on(space->owner))
        return;
    TENANT_EACH (tenant, supervisor, tenants)
        if (roster_names(&tenant->run, space->owner))
            say_error(&tenant->run, "cannot trace process %d: %s", space->owner, reason);
        else
            say_warning(&tenant->run, "process %d is not traced: %s", space->owner, reason);
}

void space_give_up(struct supervisor *supervisor, struct space *space, const char *reason)
{
    space_give_up_for(supervisor, space, ALL_TENANTS, reason);
}

bool space_do_without_commons(struct supervisor *supervisor, struct space *space,
                              const char *reason)
{
    uint32_t kinds = space_matters(supervisor, space) & space_inner_kinds(supervisor, space);
    if (is_releasing(space) || !kinds || kinds & ~MODULE_SYSCALL_KINDS)
        return false;
    say_in(supervisor, space, say_note, "process %d cannot be patched: %s", space->owner, reason);
    if (space->loaded) {
        space->reason_to_unhook = memory_format("%s", reason);
        space_ask_release(space);
    } else {
        space->calls.is_refused = true;
    }
    return true;
}

void space_give_up_commons(struct supervisor *supervisor, struct space *space, const char *reason)
{
    if (!space->reason_to_unhook && !space_do_without_commons(supervisor, space, reason))
        space_give_up(supervisor, space, reason);
}
