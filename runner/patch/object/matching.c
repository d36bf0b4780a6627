/* Files are matched by their build ids. One that cannot be bound either gets a warning by its name.
 */
#include "runner/patch/object/matching.h"

#include "binary/elf/libraries.h"
#include "runner/binding/fits.h"
#include "support/file.h"

#include <string.h>

static bool can_be_bound(const struct module *module, struct binary *binary)
{
    uint32_t former = fits_find_former_build(module, binary);
    for (uint32_t index = 0; index < module->about.pattern_count; index++)
        if (fits_pattern(module, &module->patterns[index], binary, PTAP_NONE))
            return true;
    return !module->is_kernel && former != PTAP_NONE && !module->objects[former].is_fixed;
}

bool match_has_name_of(const struct ptap_object *object, struct binary *binary)
{
    return *object->identity &&
           strcmp(file_name(object->path), file_name(binary_path(binary))) == 0;
}

uint32_t match_with_module(struct run *run, struct binary *binary)
{
    const struct module *module = run->module;
    const char *path = binary_path(binary);
    const char *pattern = NULL;
    bool is_namesake = false;
    for (uint32_t index = 0; index < module->about.object_count; index++) {
        if (binary_has_identity(binary, module->objects[index].identity))
            return index;
        is_namesake |= match_has_name_of(&module->objects[index], binary);
        if (!*module->objects[index].identity && library_fits(binary, module->objects[index].path))
            pattern = module->objects[index].path;
    }
    if (can_be_bound(module, binary))
        return PTAP_NONE;
    if (is_namesake)
        say_warning(run,
                    "the %s that is running (build id %s) is not the one that the script was built "
                    "for, so it is not probed; build the module again, or name the process with -x "
                    "or process(PID)",
                    path, binary_identity(binary));
    else if (pattern)
        say_warning(run,
                    "%s fits .library(\"%s\"), but is not probed: it was not among the files found "
                    "when the script was built; give its path",
                    path, pattern);
    return PTAP_NONE;
}
