/* A request for a thread that has just been killed fails. That is ignored, since its exit is
   reported next. */
#include "runner/ptrace/threads/tracee.h"
#include "runner/ptrace/threads/machine_keys.h"

#include <sys/ptrace.h>

const struct machine *thread_machine(struct thread *thread)
{
    if (thread->registers == REGISTERS_UNREAD && is_stopped(thread) &&
        machine_read(thread->tid, &thread->machine))
        thread->registers = REGISTERS_READ;
    return &thread->machine;
}

struct machine *thread_change(struct thread *thread)
{
    thread_machine(thread);
    if (thread->registers == REGISTERS_READ)
        thread->registers = REGISTERS_CHANGED;
    return &thread->machine;
}

void thread_choose_context(const struct supervisor *supervisor, struct thread *thread)
{
    bool is_needed = thread->process->space->loaded || is_leaving(thread);
    uint64_t context = is_needed ? (uint64_t)commons_context(supervisor->commons, thread->slot) : 0;
    if (thread->program.context != context)
        machine_set_context(thread_change(thread), context);
    thread->program.context = context;
    if (MACHINE_HAS_KEYS && machine_keys_are_due(thread)) {
        thread_machine(thread);
        if (thread->registers != REGISTERS_UNREAD)
            machine_enter_keys(supervisor, thread);
    }
}

void thread_settle(const struct supervisor *supervisor, struct thread *thread)
{
    thread_choose_context(supervisor, thread);
    if (thread->registers != REGISTERS_CHANGED)
        return;
    machine_write(thread->tid, &thread->machine);
    thread->registers = REGISTERS_READ;
}

uint64_t thread_mask(const struct thread *thread)
{
    uint64_t mask = 0;
    ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof mask, &mask);
    return mask;
}

void thread_set_mask(const struct thread *thread, uint64_t mask)
{
    ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof mask, &mask);
}

void thread_interrupt(struct thread *thread)
{
    thread->was_interrupted = true;
    reports_await(thread);
    ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
}

struct tenant *stack_owner(const struct supervisor *supervisor, struct thread *thread)
{
    TENANT_EACH (tenant, supervisor, thread->program.context ? ALL_TENANTS : 0)
        if (commons_on_stack(tenant->run.commons, tenant_slot(tenant, thread),
                             machine_sp(thread_machine(thread))))
            return tenant;
    return NULL;
}

bool is_in_handler(const struct supervisor *supervisor, struct thread *thread)
{
    if (!thread->program.context || thread->program.leaving.patience == LEAVING_GIVEN_UP)
        return false;
    const struct ptap_landmarks *marks = &supervisor->module->marks;
    uint64_t pc = machine_pc(thread_machine(thread));
    /* A handler may be a secondary's, or have called into the vDSO, and is then known by its stack.
     */
    return (module_has_code_at(supervisor->module, pc) &&
            (pc < (uint64_t)marks->step_end || pc >= (uint64_t)marks->committed)) ||
           stack_owner(supervisor, thread);
}

uint64_t program_sp(const struct supervisor *supervisor, struct thread *thread)
{
    return stack_owner(supervisor, thread)
               ? ptap_host(commons_context(supervisor->commons, thread->slot))->registers[PTAP_SP]
               : machine_sp(thread_machine(thread));
}
