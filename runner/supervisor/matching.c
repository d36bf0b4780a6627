/* Files are matched by their build ids. Names serve only to warn. */
#include "runner/supervisor/matching.h"

#include "binary/dynamic.h"
#include "support/file.h"

#include <fnmatch.h>
#include <string.h>

static bool fits_library_pattern(const struct ptap_object *pattern, struct binary *binary)
{
    const char *path = binary_path(binary), *name = dynamic_tag_string(binary, DT_SONAME);
    if (*pattern->identity || binary_is_executable(binary) || *path != '/')
        return false;
    if (strchr(pattern->path, '/'))
        return fnmatch(pattern->path, path, 0) == 0;
    return fnmatch(pattern->path, file_name(path), 0) == 0 ||
           (name && fnmatch(pattern->path, name, 0) == 0);
}

static bool has_name_of(const struct ptap_object *object, struct binary *binary)
{
    return *object->identity &&
           strcmp(file_name(object->path), file_name(binary_path(binary))) == 0;
}

uint32_t match_with_module(struct supervisor *supervisor, struct binary *binary)
{
    const struct module *module = supervisor->module;
    const char *path = binary_path(binary);
    const char *pattern = NULL;
    bool is_namesake = false;
    for (uint32_t index = 0; index < module->about.object_count; index++) {
        if (strcmp(module->objects[index].identity, binary_identity(binary)) == 0)
            return index;
        is_namesake |= has_name_of(&module->objects[index], binary);
        if (fits_library_pattern(&module->objects[index], binary))
            pattern = module->objects[index].path;
    }
    if (is_namesake)
        say_warning(supervisor,
                    "the %s that is running (build id %s) is not the one that the script was built "
                    "for, so it is not probed; build the module again, or name the process with -x "
                    "or process(PID)",
                    path, binary_identity(binary));
    else if (pattern)
        say_warning(supervisor,
                    "%s fits .library(\"%s\"), but is not probed: it was not among the files found "
                    "when the script was built; give its path",
                    path, pattern);
    return PTAP_NONE;
}

/* A namesake counts, since it has had its own warning. */
static bool was_met(const struct supervisor *supervisor, uint32_t index)
{
    VECTOR_EACH (object, &supervisor->objects)
        if ((*object)->in_module == index ||
            has_name_of(&supervisor->module->objects[index], (*object)->binary))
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
    const struct module *module = supervisor->module;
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
    if (!supervisor->options->is_prebuilt || !supervisor->objects.count)
        return;
    const struct ptap_object *unmet = first_unmet(supervisor, true);
    if (!unmet && is_over)
        unmet = first_unmet(supervisor, false);
    if (unmet)
        say_warning(supervisor,
                    "the module was built for %s (build id %s), which no traced process has "
                    "loaded; to probe another build, build the module again",
                    unmet->path, unmet->identity);
}
