/* A scope is the part of a probe point that names a process or a program. */
#include "runner/ptrace/space/scopes.h"
#include <unistd.h>

#include "runner/binding/fits.h"
#include "runner/ptrace/space/borrowers.h"
#include "runner/roster/roster.h"
#include "runner/session/switches.h"
#include "runtime/host/scopes.h"

bool scope_has(const struct tenant *tenant, uint32_t scope, const struct space *space, pid_t pid)
{
    return ptap_scope_admits(tenant->run.module->scopes, scope, pid,
                             space->tenancies[tenant->number].executable);
}

bool is_excluded(const struct tenant *tenant, pid_t pid)
{
    return tenant->run.options->no_descendants && !roster_names(&tenant->run, pid);
}

bool is_own_process(const struct tenant *tenant, pid_t pid)
{
    const struct run *primary = &primary_of(tenant->supervisor)->run;
    bool is_own = pid == getpid() || roster_is_own(tenant->run.session->front, pid);
    TENANT_EACH (other, tenant->supervisor, ALL_TENANTS)
        is_own |= other->stage != TENANT_OVER && pid == other->run.session->front;
    /* All that stems from the supervisor is ptap's own, but for the command of -c. */
    return is_own || (task_descends_from(pid, getpid()) &&
                      !(primary->options->command && !primary->command_reaped &&
                        (pid == primary->target || task_descends_from(pid, primary->target))));
}

bool may_matter(const struct tenant *tenant, pid_t pid)
{
    const struct module *module = tenant->run.module;
    return (has_open_scope(module) && !is_excluded(tenant, pid)) ||
           ptap_scopes_name(module->scopes, module->about.scope_count, pid);
}

/* A library may come at any time, and so may the program while only its loader is there. */
static bool may_have_sites(const struct tenant *tenant, const struct space *space, uint32_t index)
{
    const struct module *module = tenant->run.module;
    const struct ptap_pattern *pattern = &module->patterns[index];
    bool has_program = false;
    VECTOR_EACH (mapping, &space->mappings) {
        const struct object *object = mapping->object;
        const struct match *match = &object->matches[tenant->number];
        enum bound bound = match->bound[index];
        if (bound == BOUND_UNSEEN ? fits_pattern(module, pattern, object->binary, match->in_module)
                                  : bound != BOUND_FOREIGN && bound != BOUND_EMPTY)
            return true;
        has_program |= binary_is_executable(object->binary);
    }
    return *pattern->owner || (!*pattern->files && !has_program);
}

uint32_t space_could_matter(const struct tenant *tenant, const struct space *space)
{
    const struct module *module = tenant->run.module;
    uint32_t kinds = 0;
    for (uint32_t index = 0; index < module->about.site_count; index++) {
        const struct ptap_site *site = &module->sites[index];
        if (scope_has(tenant, site->scope, space, space->owner) &&
            (site->object == PTAP_NONE ||
             site->object == space->tenancies[tenant->number].executable ||
             !module->objects[site->object].executable))
            kinds |= MODULE_KIND(site->kind);
    }
    for (uint32_t index = 0; index < module->about.pattern_count; index++) {
        const struct ptap_pattern *pattern = &module->patterns[index];
        uint32_t more = fits_kinds(module, pattern) & ~(kinds | MODULE_OWN_KINDS);
        if (more && scope_has(tenant, pattern->scope, space, space->owner) &&
            may_have_sites(tenant, space, index))
            kinds |= more;
    }
    return kinds & ~MODULE_OWN_KINDS;
}

uint32_t space_matters(const struct supervisor *supervisor, const struct space *space)
{
    if (space->kind == SPACE_ESCORTED)
        return 0;
    uint32_t kinds = 0;
    TENANT_EACH (tenant, supervisor, space_tenants(space))
        kinds |= space_could_matter(tenant, space);
    /* Watchpoints come and go with libraries, so they need the hook in the loader. */
    if (!(kinds & MODULE_CODE_KINDS) &&
        (kinds & MODULE_KIND(PTAP_SITE_DATA) || borrowers_may_run_in(supervisor, space)))
        kinds |= MODULE_CODE_KINDS;
    return kinds;
}

bool space_hooks_calls(const struct supervisor *supervisor, const struct space *space)
{
    return !supervisor->tracing_tenant && !space->calls.is_refused;
}

uint32_t space_inner_kinds(const struct supervisor *supervisor, const struct space *space)
{
    return MODULE_CODE_KINDS | MODULE_TRACE_KINDS |
           (space_hooks_calls(supervisor, space) ? MODULE_SYSCALL_KINDS : 0);
}

bool site_is_wanted(const struct tenant *tenant, const struct space *space, uint32_t index)
{
    const struct ptap_site *site = &tenant->run.module->sites[index];
    const struct tenancy *tenancy = &space->tenancies[tenant->number];
    bool is_off = site_can_be_switched(site) &&
                  (index / 8 < tenant->switches.length ? switches_is_off(&tenant->switches, index)
                                                       : tenant->run.options->sites_off);
    if (index >= tenant->run.module->about.site_count && site->pattern < tenancy->preempted.length)
        is_off |= tenancy->preempted.bytes[site->pattern];
    return !is_off && tenant->armed[site->probe] &&
           scope_has(tenant, site->scope, space, space->owner);
}

static bool has_armed_syscalls(const struct tenant *tenant, const struct space *space)
{
    const struct module *module = tenant->run.module;
    if (!(module->site_kinds & MODULE_SYSCALL_KINDS))
        return false;
    for (uint32_t index = 0; index < module->about.site_count; index++) {
        const struct ptap_site *site = &module->sites[index];
        if (MODULE_KIND(site->kind) & MODULE_SYSCALL_KINDS && tenant->armed[site->probe] &&
            scope_has(tenant, site->scope, space, space->owner))
            return true;
    }
    return false;
}

tenant_set syscalls_are_armed(const struct supervisor *supervisor, const struct space *space)
{
    tenant_set armed = 0;
    TENANT_EACH (tenant, supervisor, space_active(space))
        armed |= has_armed_syscalls(tenant, space) ? tenant->bit : 0;
    return armed;
}
