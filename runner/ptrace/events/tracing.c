/* Getting threads into the code cache. One that switches tracing on goes in by itself; this is for
   the others, and for signal handlers, which the kernel starts and ends in the program's own code.
   A thread also comes out for the length of a clone: a child that started in the cache would have
   no way on until it was given a context, and some never are. */
#include "runner/ptrace/parts.h"

#include <sys/syscall.h>

static bool is_trace_site(const struct ptap_site *site)
{
    return MODULE_KIND(site->kind) & MODULE_TRACE_KINDS;
}

void tracing_describe(struct supervisor *supervisor, const struct process *process)
{
    static const enum ptap_site_kind kinds[] = {PTAP_SITE_BTRACE, PTAP_SITE_ITRACE};
    const struct module *module = supervisor->run.module;
    VECTOR(const struct ptap_site *) sites = {0};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (uint32_t index = 0; index < module->about.site_count; index++)
            if (module->sites[index].kind == kinds[kind] &&
                scope_has(supervisor, module->sites[index].scope, process->space, process->pid))
                VECTOR_PUSH(&sites, module->about.sites + index);
    VECTOR_PUSH(&sites, NULL);
    size_t size = sites.count * sizeof *sites.items;
    void **list = table_slot_bytes(&supervisor->trace_site_lists, sites.items, size);
    if (!*list)
        *list = commons_add_table(supervisor->run.commons, sites.items, size);
    /* The first of the tables is zeros. */
    shared_process(supervisor, process)->trace_sites =
        *list ? *list : (void *)supervisor->run.commons->tables;
    shared_process(supervisor, process)->code_cache_generation = process->space->cache.generation;
    VECTOR_RELEASE(&sites);
}

static bool is_to_be_traced(const struct supervisor *supervisor, const struct thread *thread)
{
    const struct space *space = thread->process->space;
    if (!space->loaded || space->release_due || thread->slot == SLOT_PASS_THROUGH ||
        thread->stackless || thread->exit_stage != EXIT_NOT_YET || !is_running(&supervisor->run))
        return false;
    /* Both end in a stop. The code that moves the rest of a transfer is not the program's. */
    if (thread->in_clone || thread->transfer.under_way)
        return false;
    VECTOR_EACH (index, &supervisor->trace_sites) {
        const struct ptap_site *site = &supervisor->run.module->sites[*index];
        if (SHARED_GET(supervisor->run.commons->probe_states[site->probe].enabled) &&
            (shared_thread(supervisor, thread)->chosen || !(site->flags & PTAP_SITE_CHOSEN)) &&
            scope_has(supervisor, site->scope, space, thread->process->pid))
            return true;
    }
    return false;
}

void tracing_prepare(struct supervisor *supervisor)
{
    for (uint32_t index = 0; index < supervisor->run.module->about.site_count; index++)
        if (is_trace_site(&supervisor->run.module->sites[index]))
            VECTOR_PUSH(&supervisor->trace_sites, index);
    if (supervisor->trace_sites.count)
        code_cache_prepare(supervisor);
}

/* The entrance follows a system call instruction, so the kernel can restart a call from there. */
static void enter(struct supervisor *supervisor, struct thread *thread)
{
    struct ptap_thread *shared = shared_thread(supervisor, thread);
    const struct machine *machine = thread_machine(thread);
    shared->after_call = machine_pc(machine);
    shared->arrival = thread->arrival;
    shared->source = thread->source;
    /* A signal that had no handler to go to led nowhere. */
    if (thread->arrival == PTAP_ARRIVAL_SIGNAL && machine_pc(machine) == thread->source)
        shared->arrival = PTAP_ARRIVAL_NONE;
    shared->in_code_cache = true;
    thread->arrival = PTAP_ARRIVAL_NONE;
    thread->clone_due |=
        machine_call_will_restart(machine) && machine_call_clones(machine_call_number(machine));
    machine_move(thread_change(thread), supervisor->prologue.entrance, machine_sp(machine));
}

void tracing_before_resume(struct supervisor *supervisor, struct thread *thread, int signal)
{
    if (!supervisor->trace_sites.count || thread->leaving.active || thread->awaits_signal ||
        thread->in_vfork || !is_to_be_traced(supervisor, thread))
        return;
    uint64_t pc = machine_pc(thread_machine(thread));
    if (is_in_handler(supervisor, thread) ||
        pc - supervisor->run.commons->base <
            supervisor->run.commons->size + supervisor->run.commons->private_size)
        return;
    if (signal) {
        thread->arrival = PTAP_ARRIVAL_SIGNAL;
        thread->source = pc;
        thread->stop_again = true;
    } else if (leave_if_at_rest(supervisor, thread)) {
        enter(supervisor, thread);
    }
}

void tracing_on_syscall(struct supervisor *supervisor, struct thread *thread, bool entering)
{
    if (!supervisor->trace_sites.count)
        return;
    long number = machine_call_number(thread_machine(thread));
    if (machine_call_clones(number))
        thread->clone_due = thread->in_clone = entering;
    if (entering && number == SYS_rt_sigreturn) {
        thread->in_sigreturn = true;
    } else if (thread->in_sigreturn) {
        thread->in_sigreturn = thread->sigreturn_due = false;
        thread->arrival = PTAP_ARRIVAL_SIGRETURN;
        thread->source = shared_thread(supervisor, thread)->source;
        shared_thread(supervisor, thread)->in_code_cache = false;
    }
}

bool tracing_gather(struct supervisor *supervisor)
{
    bool is_armed = false;
    VECTOR_EACH (index, &supervisor->trace_sites) {
        const struct ptap_site *site = &supervisor->run.module->sites[*index];
        is_armed |= supervisor->armed[site->probe] &&
                    supervisor->run.module->probes[site->probe].conditional;
    }
    if (supervisor->trace_sites.count)
        VECTOR_EACH (thread, &supervisor->threads)
            if (!(*thread)->stopped && !thread_must_run(*thread) && !(*thread)->group_stopped &&
                !shared_thread(supervisor, *thread)->in_code_cache &&
                is_to_be_traced(supervisor, *thread))
                thread_interrupt(*thread);
    return is_armed;
}
