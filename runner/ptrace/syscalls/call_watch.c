/* No call may be missed. So while any instruction that could make a selected call has no hooks, the
   space's threads stop at all their calls. That is slow, and needs nothing once ptap has gone. */
#include "runner/ptrace/syscalls/call_watch.h"

#include "runner/ptrace/patching/call_hooks.h"
#include "runner/ptrace/patching/planning.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/syscalls/generated.h"
#include "runner/ptrace/threads/audience.h"

#include <inttypes.h>
#include <string.h>

static bool is_for(const struct ptap_site *site, enum ptap_call_side side, uint32_t place)
{
    return (site->kind == PTAP_SITE_SYSCALL_RETURN) == (side == PTAP_CALL_RETURN) &&
           (!(site->flags & PTAP_SITE_ONE_CALL) || site->parameter == place);
}

static const struct ptap_call_sites *make_table(const struct tenant *tenant, const numbers *indexes)
{
    const struct module *module = tenant->run.module;
    const struct ptap_site *const end = NULL;
    struct ptap_call_sites header;
    struct text table = {0};
    text_add_bytes(&table, &(struct ptap_call_sites){0}, sizeof header);
    for (enum ptap_call_side side = 0; side < PTAP_CALL_SIDES; side++)
        for (uint32_t place = 0; place <= PTAP_CALL_NUMBERS; place++) {
            header.lists[side][place] = (table.length - sizeof header) / sizeof(void *);
            VECTOR_EACH (index, indexes)
                if (is_for(&module->sites[*index], side, place))
                    text_add_bytes(&table,
                                   &(const struct ptap_site *){module->about.sites + *index},
                                   sizeof(void *));
            text_add_bytes(&table, (const void *)&end, sizeof(void *));
        }
    memcpy(table.bytes, &header, sizeof header);
    const void *shared = commons_add_table(tenant->run.commons, table.bytes, table.length);
    text_release(&table);
    return shared;
}

static const struct ptap_call_sites *table_for(struct tenant *tenant, const struct process *process)
{
    const struct module *module = tenant->run.module;
    numbers indexes = {0};
    for (uint32_t index = 0; index < module->about.site_count; index++)
        if (MODULE_KIND(module->sites[index].kind) & MODULE_SYSCALL_KINDS &&
            scope_has(tenant, module->sites[index].scope, process->space, process->pid))
            VECTOR_PUSH(&indexes, index);
    if (!indexes.count)
        return NULL;
    void **table = table_slot_bytes(&tenant->call_site_tables, indexes.items,
                                    indexes.count * sizeof *indexes.items);
    if (!*table && !(*table = (void *)make_table(tenant, &indexes)))
        say_error(&tenant->run, "no room for the table of the probes on system calls");
    VECTOR_RELEASE(&indexes);
    return *table;
}

void call_watch_describe(struct supervisor *supervisor, const struct process *process)
{
    struct space *space = process->space;
    struct ptap_process *shared = shared_process(supervisor, process);
    if (process->slot == PTAP_NONE)
        return;
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        SHARED_SET(tenant_process(tenant, process)->call_sites,
                   space->calls.selection.of_any && space->traces_syscalls & tenant->bit
                       ? table_for(tenant, process)
                       : NULL);
    SHARED_SET(shared->call_tenants, space->traces_syscalls);
    SHARED_SET(shared->watches_new_code, space->calls.generated <= GENERATED_HAS_NET);
    shared->net = space->calls.net;
    space->calls.are_described |= space->traces_syscalls != 0;
}

/* False if the space's threads have to stop at their calls. `reason` may be NULL. */
static bool hooks_suffice(const struct supervisor *supervisor, const struct space *space,
                          struct failure *reason)
{
    uint64_t address;
    const struct mapping *mapping;
    if (!space_hooks_calls(supervisor, space))
        return fail(reason, "%s",
                    space->calls.is_refused ? "it cannot be patched"
                                            : "a run has itrace or btrace");
    if (space->calls.generated == GENERATED_MAY_CALL)
        return fail(reason, "the code at %#" PRIx64 " is no file's, and may make calls",
                    space->calls.generated_address);
    if ((mapping = planning_find_unhooked_calls(space, &address)) ||
        (mapping = call_hooks_find_unhooked(space, CALL_WAY_DOUBTFUL, &address)))
        return fail(reason, "a call at or after %#" PRIx64 " in %s cannot be patched", address,
                    binary_path(mapping->object->binary));
    return true;
}

bool call_watch_needs_pause(const struct supervisor *supervisor, const struct space *space)
{
    tenant_set armed = syscalls_are_armed(supervisor, space);
    return (armed && !space->calls.stop && !hooks_suffice(supervisor, space, NULL)) ||
           (space->calls.net.end && !space->calls.selection.of_any) ||
           armed & ~space->traces_syscalls ||
           (space->calls.selection.of_any && space->calls.generated == GENERATED_UNSEARCHED);
}

void call_watch_update(struct supervisor *supervisor, struct space *space, bool is_map_current)
{
    struct space_calls *calls = &space->calls;
    bool was_stopping = calls->stop && space->life != SPACE_NEW;
    struct failure reason;
    uint64_t address;
    space->traces_syscalls = syscalls_are_armed(supervisor, space);
    if (!calls->selection.of_any) {
        calls->generated = GENERATED_UNSEARCHED;
        calls->net = (struct ptap_range){0};
    } else if (is_map_current) {
        generated_search(supervisor, space);
    }
    bool must_stop = space->traces_syscalls && !hooks_suffice(supervisor, space, &reason);
    if (must_stop && !was_stopping)
        say_to(supervisor, space->traces_syscalls, say_note,
               "process %d is stopped at each system call, which is slow: %s", space->owner,
               reason.message);
    calls->stop = must_stop || (space->traces_syscalls && calls->generated == GENERATED_UNSEARCHED);
    calls->has_bare_sigreturn = call_hooks_find_unhooked(space, CALL_WAY_BARE_SIGRETURN, &address);
    const struct process *described = NULL;
    VECTOR_EACH (thread, &space->threads)
        if ((*thread)->process != described && (space->traces_syscalls || calls->are_described))
            call_watch_describe(supervisor, described = (*thread)->process);
    calls->are_described = space->traces_syscalls;
}
