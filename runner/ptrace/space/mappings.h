/* Which objects are loaded where in a space. */
#ifndef PTAP_RUNNER_PTRACE_SPACE_MAPPINGS_H
#define PTAP_RUNNER_PTRACE_SPACE_MAPPINGS_H

#include "runner/ptrace/threads/tracees.h"

/* Reads the space's map again. True if the objects in it have changed. */
bool mappings_refresh(struct supervisor *supervisor, struct space *space);
/* The same, but memory that is no file's may stay as it was in the map. */
void mappings_refresh_files(struct supervisor *supervisor, struct space *space);
/* Likewise for a paused space, whose map was read just before. No file is opened: if it returns
   true, `map_changed` stays set. If not, pointers to mappings are still good. */
bool mappings_confirm(struct supervisor *supervisor, struct space *space);
/* Finds out, once, which of the tenant's module's files the object is. */
void mappings_match(struct tenant *tenant, struct object *object);
/* For a tenant that is new to the space: matches its objects, and publishes them. */
void mappings_introduce(struct tenant *tenant, struct space *space);
/* Tells the tenant's handlers what the space has loaded. */
void mappings_publish(struct tenant *tenant, const struct space *space);
/* The program has replaced the memory at these addresses, or made it executable. Its threads are
   parked until the space has been updated. */
void mappings_note_remap(struct space *space, uint64_t start, uint64_t end);
/* Whether the region is code of some file. */
bool region_may_be_object(const struct loaded_region *region);
struct mapping *mapping_at(const struct space *space, uint64_t address);

#endif
