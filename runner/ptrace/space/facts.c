/* The facts lie in the process's slot in the commons. */
#include "runner/ptrace/space/facts.h"

#include "runner/ptrace/space/scopes.h"
#include "runner/session/facts.h"

const void *facts_add_table(struct commons *commons, struct table *known, const void *bytes,
                            size_t size)
{
    void **copy = table_slot_bytes(known, bytes, size);
    if (!*copy)
        *copy = commons_add_table(commons, bytes, size);
    return *copy;
}

static const struct ptap_range *list_trusted_code(struct supervisor *supervisor,
                                                  struct space *space)
{
    VECTOR(struct ptap_range) ranges = {0};
    VECTOR_EACH (mapping, &space->mappings)
        if (mapping_is_trusted(mapping))
            VECTOR_PUSH(&ranges,
                        {mapping->bias + mapping->code.start, mapping->bias + mapping->code.end});
    VECTOR_PUSH(&ranges, {0, 0});
    const struct ptap_range *list = facts_add_table(supervisor->commons, &supervisor->trusted_lists,
                                                    ranges.items, ranges.count * sizeof *list);
    VECTOR_RELEASE(&ranges);
    space->code_cache.can_trust = list != NULL;
    return list;
}

/* Threads may be reading these. */
static void describe_code_cache(struct supervisor *supervisor, const struct process *process)
{
    const struct commons *commons = supervisor->tracing_tenant->run.commons;
    struct ptap_private *memory = (void *)(commons->base + commons->size);
    struct ptap_code_cache *shared = &shared_process(supervisor, process)->code_cache;
    SHARED_SET(shared->start, (const uint8_t *)commons->code_cache);
    SHARED_SET(shared->known_blocks, &memory->blocks[0]);
    SHARED_SET(shared->system_call, supervisor->prologue.system_call);
    SHARED_SET(shared->entrance, supervisor->prologue.entrance);
    SHARED_SET(shared->way_on, supervisor->prologue.way_on);
    SHARED_SET(shared->trusted,
               commons->tallies.by_slot ? list_trusted_code(supervisor, process->space) : NULL);
    SHARED_SET(shared->generation, process->space->code_cache.generation);
    SHARED_SET(shared->tenant, supervisor->tracing_tenant->tag);
}

void tracing_describe(struct supervisor *supervisor, const struct process *process)
{
    static const enum ptap_site_kind kinds[] = {PTAP_SITE_BTRACE, PTAP_SITE_ITRACE};
    if (!has_code_cache(supervisor, process->space))
        return;
    const struct tenant *tenant = supervisor->tracing_tenant;
    const struct module *module = tenant->run.module;
    struct commons *commons = tenant->run.commons;
    VECTOR(const struct ptap_site *) sites = {0};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (uint32_t index = 0; index < module->about.site_count; index++)
            if (module->sites[index].kind == kinds[kind] &&
                scope_has(tenant, module->sites[index].scope, process->space, process->pid))
                VECTOR_PUSH(&sites, module->about.sites + index);
    VECTOR_PUSH(&sites, NULL);
    SHARED_SET(tenant_process(tenant, process)->trace_sites,
               facts_add_table(commons, &supervisor->trace_site_lists, sites.items,
                               sites.count * sizeof *sites.items));
    describe_code_cache(supervisor, process);
    VECTOR_RELEASE(&sites);
}

void facts_end_keeping(const struct supervisor *supervisor, const struct process *process)
{
    TENANT_EACH (tenant, supervisor, ALL_TENANTS) {
        struct ptap_keeping *keeping = &tenant_process(tenant, process)->keeping;
        for (size_t kind = 0; kind < PTAP_KEPT_KINDS; kind++)
            SHARED_SET(keeping->epochs[kind], 0);
        SHARED_SET(keeping->minded_escapes, 0);
    }
}

void process_describe(struct supervisor *supervisor, struct process *process, pid_t task)
{
    facts_end_keeping(supervisor, process);
    process_describe_again(supervisor, process, task);
}

void process_describe_again(struct supervisor *supervisor, struct process *process, pid_t task)
{
    /* Where a privileged program has its stack is nobody else's business. */
    if (process->space->kind == SPACE_ESCORTED)
        return;
    TENANT_EACH (tenant, supervisor, space_tenants(process->space) | PRIMARY) {
        struct ptap_process *shared = tenant_process(tenant, process);
        if (!is_releasing(process->space))
            task_describe(task, shared);
        shared->may_ask_kernel &= !process->filtering.any;
        shared->address_space = process->space->id;
        shared->in_target_set = (process->in_target_set & tenant->bit) != 0;
    }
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
    space->code_cache.generation = ++supervisor->last_generation;
    VECTOR_EACH (thread, &space->threads)
        SHARED_SET(shared_process(supervisor, (*thread)->process)->code_cache.generation,
                   space->code_cache.generation);
    code_cache_close_tallies(supervisor, space);
}

void code_cache_close_tallies(const struct supervisor *supervisor, const struct space *space)
{
    VECTOR_EACH (thread, &space->threads) {
        struct ptap_tally *tally = tally_of(supervisor, *thread);
        if (tally)
            SHARED_SET(tally->open, NULL);
    }
}
