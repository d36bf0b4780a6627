/* The ELF files that traced processes have mapped. */
#ifndef PTAP_RUNNER_PTRACE_SPACE_OBJECTS_H
#define PTAP_RUNNER_PTRACE_SPACE_OBJECTS_H

#include "runner/ptrace/threads/tracees.h"

struct object *object_for(struct supervisor *supervisor, pid_t task, const struct loaded_map *map,
                          const struct loaded_region *region);
/* The same, but only if it has been opened already. */
struct object *object_known(const struct supervisor *supervisor,
                            const struct loaded_region *region);
/* Gives the object's tables to handlers and its file to the front end, once. */
void object_publish(struct tenant *tenant, struct object *object, pid_t task);

#endif
