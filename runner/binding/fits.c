#include "runner/binding/fits.h"
#include <string.h>

#include "binary/elf/libraries.h"

uint32_t fits_find_former_build(const struct module *module, struct binary *binary)
{
    uint32_t found = PTAP_NONE;
    for (uint32_t index = 0; index < module->about.object_count; index++) {
        const struct ptap_object *object = &module->objects[index];
        if (binary_has_identity(binary, object->identity))
            return PTAP_NONE;
        if (*object->identity && strcmp(object->path, binary_path(binary)) == 0)
            found = index;
    }
    return found;
}

static bool has_seen(const struct ptap_pattern *pattern, uint32_t object)
{
    for (const char *rest = pattern->known; *rest;) {
        char *end;
        if (strtoul(rest, &end, 10) == object)
            return true;
        rest = end + (end == rest);
    }
    return false;
}

bool fits_pattern(const struct module *module, const struct ptap_pattern *pattern,
                  struct binary *binary, uint32_t in_module)
{
    bool is_meant = *pattern->owner   ? library_fits(binary, pattern->files)
                    : *pattern->files ? strcmp(pattern->files, binary_path(binary)) == 0
                                      : binary_is_executable(binary);
    if (!is_meant || has_seen(pattern, in_module))
        return false;
    uint32_t former = fits_find_former_build(module, binary);
    return former == PTAP_NONE || !module->objects[former].is_fixed;
}

uint32_t fits_kinds(const struct module *module, const struct ptap_pattern *pattern)
{
    uint32_t kinds = 0;
    for (uint32_t index = 0; index < pattern->model_count; index++)
        kinds |= MODULE_KIND(module->models[pattern->first_model + index].kind);
    return kinds;
}
