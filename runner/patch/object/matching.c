/* Files are matched by their build ids. Names serve only to warn. */
#include "runner/patch/object/matching.h"

#include "binary/elf/dynamic.h"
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
        if (fits_library_pattern(&module->objects[index], binary))
            pattern = module->objects[index].path;
    }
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
