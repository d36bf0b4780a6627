/* The target may run another build under another name, of which nothing else would warn. */
#include "runner/ptrace/space/unmet.h"

#include "runner/patch/object/matching.h"

/* A namesake counts, since it has had its own warning. */
static bool was_met(const struct supervisor *supervisor, uint32_t index)
{
    VECTOR_EACH (object, &supervisor->objects)
        if ((*object)->in_module == index ||
            match_has_name_of(&supervisor->run.module->objects[index], (*object)->binary))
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
static const struct ptap_object *first_unmet(const struct supervisor *supervisor, bool executable)
{
    const struct module *module = supervisor->run.module;
    const struct ptap_object *first = NULL;
    for (uint32_t index = 0; index < module->about.object_count; index++) {
        const struct ptap_object *object = &module->objects[index];
        if (!*object->identity || !object->executable == executable ||
            (!executable && !has_sites_in(module, index)))
            continue;
        if (was_met(supervisor, index))
            return NULL;
        first = first ? first : object;
    }
    return first;
}

void match_warn_if_unmet(struct supervisor *supervisor, bool is_over)
{
    if (!supervisor->run.options->is_prebuilt || !supervisor->objects.count)
        return;
    const struct ptap_object *unmet = first_unmet(supervisor, true);
    if (!unmet && is_over)
        unmet = first_unmet(supervisor, false);
    if (unmet)
        say_warning(&supervisor->run,
                    "the module was built for %s (build id %s), which no traced process has "
                    "loaded; to probe another build, build the module again",
                    unmet->path, unmet->identity);
}
