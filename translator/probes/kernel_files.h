/* The debuginfo of the kernel that a script is translated for, and of its modules. Each is an
   ordinary binary with DWARF, which lives as long as the translation. There are three kinds:

   - A vmlinux with DWARF is opened as it is.
   - A module with DWARF is linked first (binary/kernel/relocatable.h).
   - Without DWARF, the file is made from BTF (binary/kernel/btf.h). It has types, and functions
   with their parameters and results at made-up addresses. It has no code, lines, source files,
   inlined copies or variables. */
#ifndef PTAP_TRANSLATOR_PROBES_KERNEL_FILES_H
#define PTAP_TRANSLATOR_PROBES_KERNEL_FILES_H

#include "binary/elf/binary.h"
#include "support/file.h"
#include "translator/core/translation.h"

/* `module` is NULL for the kernel itself, a module's name, or the path of a module's file. */
struct binary *kernel_file(struct translation *translation, const char *module,
                           struct failure *failure);
/* The paths at which it is looked for. Some may be missing, or of another build. */
file_list kernel_file_places(struct translation *translation, const char *module);
/* False for one that was made from BTF. */
bool kernel_file_has_code(const struct binary *binary);
/* That of the kernel or module that the file describes, in hexadecimal; NULL if it is not known. */
const char *kernel_file_build_id(struct translation *translation, struct binary *binary);
/* Whether the file is one that kernel_file() gave, and for what: `module` becomes the name that the
   kernel knows it by, or NULL for the kernel itself. */
bool kernel_file_owner(struct translation *translation, const struct binary *binary,
                       const char **module);
/* What the kernel calls the module that has this name or path. */
const char *kernel_module_name(struct arena *arena, const char *path);
/* The names of the modules that are installed or loaded, with `_` for `-`, as the kernel has them.
 */
file_list kernel_module_names(struct translation *translation);

#endif
