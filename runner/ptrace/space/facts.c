/* The facts lie in the process's slot in the commons. */
#include "runner/ptrace/space/facts.h"

#include "runner/ptrace/space/scopes.h"
#include "runner/session/facts.h"

void tracing_describe(struct supervisor *supervisor, const struct process *process)
{
    static const enum ptap_site_kind kinds[] = {PTAP_SITE_BTRACE, PTAP_SITE_ITRACE};
    const struct module *module = supervisor->module;
    VECTOR(const struct ptap_site *) sites = {0};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (uint32_t index = 0; index < module->about.site_count; index++)
            if (module->sites[index].kind == kinds[kind] &&
                scope_has(landlord_of(supervisor), module->sites[index].scope, process->space,
                          process->pid))
                VECTOR_PUSH(&sites, module->about.sites + index);
    VECTOR_PUSH(&sites, NULL);
    size_t size = sites.count * sizeof *sites.items;
    void **list = table_slot_bytes(&supervisor->trace_site_lists, sites.items, size);
    if (!*list)
        *list = commons_add_table(supervisor->commons, sites.items, size);
    /* The first of the tables is zeros. */
    shared_process(supervisor, process)->trace_sites =
        *list ? *list : (void *)supervisor->commons->tables;
    shared_process(supervisor, process)->code_cache_generation =
        process->space->code_cache.generation;
    VECTOR_RELEASE(&sites);
}

void process_describe(struct supervisor *supervisor, struct process *process, pid_t task)
{
    /* Where a privileged program has its stack is nobody else's business. */
    if (process->space->kind == SPACE_ESCORTED)
        return;
    TENANT_EACH (tenant, supervisor, space_tenants(process->space) | LANDLORD) {
        struct ptap_process *shared = tenant_process(tenant, process);
        if (!is_releasing(process->space))
            task_describe(task, shared);
        shared->may_ask_kernel &= !process->filtering.any;
        shared->address_space = process->space->id;
        shared->in_target_set = (process->in_target_set & tenant->bit) != 0;
    }
    if (supervisor->trace_sites.count)
        tracing_describe(supervisor, process);
}

void facts_withhold_vdso(const struct supervisor *supervisor)
{
    VECTOR_EACH (thread, &supervisor->threads)
        TENANT_EACH (tenant, supervisor, ALL_TENANTS) {
            SHARED_SET(tenant_process(tenant, (*thread)->process)->clock_gettime, NULL);
            SHARED_SET(tenant_process(tenant, (*thread)->process)->getcpu, NULL);
        }
}

void code_cache_forget_blocks(struct supervisor *supervisor, struct space *space)
{
    table_release(&space->code_cache.blocks);
    space->code_cache.generation++;
    VECTOR_EACH (thread, &space->threads)
        SHARED_SET(shared_process(supervisor, (*thread)->process)->code_cache_generation,
                   space->code_cache.generation);
}
