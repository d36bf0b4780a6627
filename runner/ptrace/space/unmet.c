/* The target may run another build under another name, of which nothing else would warn. */
#include "runner/ptrace/space/unmet.h"

#include "runner/patch/object/matching.h"

/* A namesake counts, since it has had its own warning. */
static bool was_met(const struct tenant *tenant, uint32_t index)
{
    VECTOR_EACH (object, &tenant->supervisor->objects)
        if ((*object)->matches[tenant->number].is_made &&
            ((*object)->matches[tenant->number].in_module == index ||
             match_has_name_of(&tenant->run.module->objects[index], (*object)->binary)))
            return true;
    return false;
}

static bool has_sites_in(const struct module *module, uint32_t object)
{
    for (uint32_t index = 0; index < module->about.site_count; index++)
        if (module->sites[index].object == object)
            return true;
    return false;
}

/* The first of the module's programs, or of its probed libraries, if none of them was met. */
static const struct ptap_object *first_unmet(const struct tenant *tenant, bool executable)
{
    const struct module *module = tenant->run.module;
    const struct ptap_object *first = NULL;
    for (uint32_t index = 0; index < module->about.object_count; index++) {
        const struct ptap_object *object = &module->objects[index];
        if (!*object->identity || !object->executable == executable ||
            (!executable && !has_sites_in(module, index)))
            continue;
        if (was_met(tenant, index))
            return NULL;
        first = first ? first : object;
    }
    return first;
}

void match_warn_if_unmet(struct tenant *tenant, bool is_over)
{
    if (!tenant->run.options->is_prebuilt || !tenant->supervisor->objects.count)
        return;
    const struct ptap_object *unmet = first_unmet(tenant, true);
    if (!unmet && is_over)
        unmet = first_unmet(tenant, false);
    if (unmet)
        say_warning(&tenant->run,
                    "the module was built for %s (build id %s), which no traced process has "
                    "loaded; to probe another build, build the module again",
                    unmet->path, unmet->identity);
}
