#include "runner/session/unplaced.h"

#include <string.h>

void unplaced_strike(struct run *run, uint32_t site)
{
    run->is_placed[run->module->sites[site].probe] = true;
}

/* An alias makes several probes of one point in the script. */
static void **point_slot(struct table *points, const struct ptap_probe *probe)
{
    char *key = memory_format("%s %s", probe->location, probe->name);
    void **slot = table_slot_bytes(points, key, strlen(key));
    free(key);
    return slot;
}

const char *unplaced_program(const struct module *module, uint32_t scope)
{
    uint32_t program = scope == PTAP_NONE ? PTAP_NONE : module->scopes[scope].executable;
    return program == PTAP_NONE ? NULL : module->objects[program].path;
}

static void warn_of(struct run *run, const struct ptap_site *site)
{
    const struct module *module = run->module;
    const struct ptap_probe *probe = &module->probes[site->probe];
    const char *program = unplaced_program(module, site->scope);
    const char *file = module->objects[site->object].path;
    bool names_program = program && program != file;
    say_warning(run, "probe %s (%s) was never placed: no traced process%s%s had loaded %s",
                probe->name, probe->location, names_program ? " of " : "",
                names_program ? program : "", file);
}

void unplaced_warn(struct run *run)
{
    const struct module *module = run->module;
    struct table settled = {0};
    for (uint32_t probe = 0; probe < module->about.probe_count; probe++)
        if (run->is_placed[probe])
            *point_slot(&settled, &module->probes[probe]) = run;
    for (uint32_t index = 0; !run->failed && index < module->about.site_count; index++) {
        const struct ptap_site *site = &module->sites[index];
        if (run->is_placed[site->probe] || !(MODULE_KIND(site->kind) & MODULE_FILE_KINDS) ||
            site->flags & PTAP_SITE_INTERNAL)
            continue;
        void **is_settled = point_slot(&settled, &module->probes[site->probe]);
        if (!*is_settled)
            warn_of(run, site);
        *is_settled = run;
    }
    table_release(&settled);
}
