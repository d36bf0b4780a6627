/* Which objects are loaded where in a space. */
#ifndef PTAP_RUNNER_PTRACE_SPACE_MAPPINGS_H
#define PTAP_RUNNER_PTRACE_SPACE_MAPPINGS_H

#include "runner/ptrace/threads/tracees.h"

/* Reads the space's map again. True if the objects in it have changed. */
bool mappings_refresh(struct supervisor *supervisor, struct space *space);
/* Likewise for a paused space, whose map was read just before. No file is opened: if it returns
   true, `map_changed` stays set. If not, pointers to mappings are still good. */
bool mappings_confirm(struct supervisor *supervisor, struct space *space);
struct mapping *mapping_at(const struct space *space, uint64_t address);
/* Whether the region is the commons of this run or of another. The region may be NULL. */
bool region_is_commons(const struct loaded_region *region);

#endif
