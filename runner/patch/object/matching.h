/* Which of a module's objects a loaded file is. Both runtimes ask. */
#ifndef PTAP_RUNNER_PATCH_OBJECT_MATCHING_H
#define PTAP_RUNNER_PATCH_OBJECT_MATCHING_H

#include "binary/elf/binary.h"
#include "runner/session/run.h"

/* The object's index, or PTAP_NONE; then with a warning if the script seems to mean that file. */
uint32_t match_with_module(struct run *run, struct binary *binary);
/* Whether the file has the object's name, whatever its build. */
bool match_has_name_of(const struct ptap_object *object, struct binary *binary);

#endif
