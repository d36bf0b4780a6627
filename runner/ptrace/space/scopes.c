/* A scope is the part of a probe point that names a process or a program. */
#include "runner/ptrace/space/scopes.h"

#include "runner/binding/fits.h"
#include "runner/ptrace/space/borrowers.h"
#include "runner/roster/roster.h"
#include "runner/session/switches.h"
#include "runtime/host/scopes.h"

bool scope_has(const struct supervisor *supervisor, uint32_t scope, const struct space *space,
               pid_t pid)
{
    return ptap_scope_admits(supervisor->run.module->scopes, scope, pid, space->executable);
}

bool is_excluded(const struct supervisor *supervisor, pid_t pid)
{
    return supervisor->run.options->no_descendants && !roster_names(&supervisor->run, pid);
}

bool may_matter(const struct supervisor *supervisor, pid_t pid)
{
    const struct module *module = supervisor->run.module;
    return (has_open_scope(module) && !is_excluded(supervisor, pid)) ||
           ptap_scopes_name(module->scopes, module->about.scope_count, pid);
}

/* A library may come at any time, and so may the program while only its loader is there. */
static bool may_have_sites(const struct module *module, const struct space *space, uint32_t index)
{
    const struct ptap_pattern *pattern = &module->patterns[index];
    bool has_program = false;
    VECTOR_EACH (mapping, &space->mappings) {
        const struct object *object = mapping->object;
        enum bound bound = object->bound[index];
        if (bound == BOUND_UNSEEN ? fits_pattern(module, pattern, object->binary, object->in_module)
                                  : bound != BOUND_FOREIGN && bound != BOUND_EMPTY)
            return true;
        has_program |= binary_is_executable(object->binary);
    }
    return *pattern->owner || (!*pattern->files && !has_program);
}

uint32_t space_could_matter(const struct supervisor *supervisor, const struct space *space)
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
    for (uint32_t index = 0; index < module->about.pattern_count; index++) {
        const struct ptap_pattern *pattern = &module->patterns[index];
        uint32_t more = fits_kinds(module, pattern) & ~(kinds | MODULE_OWN_KINDS);
        if (more && scope_has(supervisor, pattern->scope, space, space->owner) &&
            may_have_sites(module, space, index))
            kinds |= more;
    }
    return kinds & ~MODULE_OWN_KINDS;
}

uint32_t space_matters(const struct supervisor *supervisor, const struct space *space)
{
    if (space->kind == SPACE_ESCORTED)
        return 0;
    uint32_t kinds = space_could_matter(supervisor, space);
    if (!(kinds & MODULE_CODE_KINDS) && borrowers_may_run_in(supervisor, space))
        kinds |= MODULE_CODE_KINDS;
    return kinds;
}

bool site_is_wanted(const struct supervisor *supervisor, const struct space *space, uint32_t index)
{
    const struct ptap_site *site = &supervisor->run.module->sites[index];
    bool is_off = site_can_be_switched(site) && (index / 8 < supervisor->switches.length
                                                     ? switches_is_off(&supervisor->switches, index)
                                                     : supervisor->run.options->sites_off);
    if (index >= supervisor->run.module->about.site_count &&
        site->pattern < space->preempted.length)
        is_off |= space->preempted.bytes[site->pattern];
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
