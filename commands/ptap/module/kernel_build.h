/* Pass 4 for --runtime=kernel: what kbuild is given, and how it is run. */
#ifndef PTAP_COMMANDS_PTAP_MODULE_KERNEL_BUILD_H
#define PTAP_COMMANDS_PTAP_MODULE_KERNEL_BUILD_H

#include "commands/ptap/module/replay.h"
#include "support/file.h"

struct kernel_options {
    const char *given_tree;        /* -r, or NULL */
    const char *tree, *release;    /* that it means */
    const char *const *make_flags; /* -B, ending with NULL */
    const char *module_name;       /* -m, or NULL */
};

struct kernel_build {
    const struct kernel_options *options;
    struct arena *arena;
    bool ignores_cache, has_includes;

    file_list sources;
    struct digest runtime_key;
    struct replay replay;
    bool builds_runtime, is_replayed;
};

/* Finds and checks the kernel's tree, and adds to `key` all but the script that decides the bytes
   of the module. */
bool kernel_build_start(struct kernel_build *build, struct digest *key, struct failure *failure);
/* Fills `folder`, which is to hold module.c. Returns the command, or NULL. */
const char *const *kernel_build_prepare(struct kernel_build *build, const char *folder,
                                        struct failure *failure);
/* After the command has succeeded: caches the runtime, and returns the module's path. NULL means
   that another command is needed, which kernel_build_prepare() gives. */
const char *kernel_build_finish(struct kernel_build *build, const char *folder);

#endif
