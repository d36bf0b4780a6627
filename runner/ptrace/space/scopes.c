/* A scope is the part of a probe point that names a process or a program. */
#include "runner/ptrace/space/scopes.h"

#include "runner/ptrace/space/borrowers.h"
#include "runner/session/switches.h"
#include "runtime/host/scopes.h"

bool scope_has(const struct supervisor *supervisor, uint32_t scope, const struct space *space,
               pid_t pid)
{
    return ptap_scope_admits(supervisor->run.module->scopes, scope, pid, space->executable);
}

bool may_matter(const struct supervisor *supervisor, pid_t pid)
{
    const struct module *module = supervisor->run.module;
    uint32_t count = module->about.scope_count;
    return !count || ptap_scopes_count_named(module->scopes, count) < count ||
           ptap_scopes_name(module->scopes, count, pid);
}

uint32_t space_matters(const struct supervisor *supervisor, const struct space *space)
{
    const struct module *module = supervisor->run.module;
    uint32_t kinds = 0;
    for (uint32_t index = 0; index < module->about.site_count; index++) {
        const struct ptap_site *site = &module->sites[index];
        if (scope_has(supervisor, site->scope, space, space->owner) &&
            (site->object == PTAP_NONE || site->object == space->executable ||
             !module->objects[site->object].executable))
            kinds |= MODULE_KIND(site->kind);
    }
    if (!(kinds & MODULE_CODE_KINDS) && borrowers_may_run_in(supervisor, space))
        kinds |= MODULE_CODE_KINDS;
    return kinds & ~MODULE_OWN_KINDS;
}

bool site_is_wanted(const struct supervisor *supervisor, const struct space *space, uint32_t index)
{
    const struct ptap_site *site = &supervisor->run.module->sites[index];
    bool is_off = supervisor->switches.length
                      ? switches_is_off(&supervisor->switches, index)
                      : supervisor->run.options->sites_off && site_can_be_switched(site);
    return !is_off && supervisor->armed[site->probe] &&
           scope_has(supervisor, site->scope, space, space->owner);
}

bool syscalls_are_armed(const struct supervisor *supervisor, const struct space *space)
{
    const struct module *module = supervisor->run.module;
    if (!(module->site_kinds & MODULE_SYSCALL_KINDS))
        return false;
    for (uint32_t index = 0; index < module->about.site_count; index++) {
        const struct ptap_site *site = &module->sites[index];
        if (MODULE_KIND(site->kind) & MODULE_SYSCALL_KINDS && supervisor->armed[site->probe] &&
            scope_has(supervisor, site->scope, space, space->owner))
            return true;
    }
    return false;
}
