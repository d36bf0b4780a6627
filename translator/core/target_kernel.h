/* The kernel that a script is translated for: that of -r, or else the running one. */
#ifndef PTAP_TRANSLATOR_CORE_TARGET_KERNEL_H
#define PTAP_TRANSLATOR_CORE_TARGET_KERNEL_H

#include "support/arena.h"
#include "support/file.h"
#include "translator/core/options.h"

/* Takes what -r says, which may be NULL. It needs the headers only if that names their folder. */
bool target_kernel_choose(struct translator_options *options, const char *given,
                          struct arena *arena, struct failure *failure);
const char *target_kernel_release(const struct translator_options *options, struct arena *arena);
bool target_kernel_is_running(const struct translator_options *options, struct arena *arena);
/* Where its modules are built. It may be missing. */
const char *target_kernel_tree(const struct translator_options *options, struct arena *arena);
/* The paths at which a vmlinux, its BTF or a boot image may be, the quickest to read first. */
file_list target_kernel_files(const struct translator_options *options, struct arena *arena);
/* The files of its modules and their debuginfo, and the BTF of those that are loaded. */
file_list target_kernel_module_files(const struct translator_options *options, struct arena *arena);
/* Adds its .config. False if none is installed. */
bool target_kernel_read_configuration(const struct translator_options *options, struct arena *arena,
                                      struct text *text);
/* Adds lines of "address type name". For another kernel they lack its modules' symbols. */
bool target_kernel_read_symbols(const struct translator_options *options, struct arena *arena,
                                struct text *text);

#endif
