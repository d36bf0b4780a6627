/* Finds the files that hold a binary's debuginfo. */
#ifndef PTAP_BINARY_ELF_DEBUG_FILE_H
#define PTAP_BINARY_ELF_DEBUG_FILE_H

#include "binary/elf/state.h"

/* The separate debug file, or NULL. Servers are asked only if `download`. */
Elf *binary_debug_file(struct binary *binary, bool download);
/* Opens `shared_file`, which the debuginfo in `holder` names. */
bool binary_find_shared_file(struct binary *binary, const struct elf_file *holder, const char *name,
                             const char *build_id, bool download);
/* The path of the debug file that has this build id, in the usual folders or from a server; or
 * NULL. */
const char *debug_file_with_build_id(const char *build_id, struct arena *arena);
Elf *binary_mini_debuginfo(struct binary *binary);
void binary_explain_no_debuginfo(struct binary *binary, struct failure *failure);

#endif
