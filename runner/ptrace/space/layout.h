/* What a space's map says of where an object's code lies. */
#ifndef PTAP_RUNNER_PTRACE_SPACE_LAYOUT_H
#define PTAP_RUNNER_PTRACE_SPACE_LAYOUT_H

#include "runner/ptrace/threads/tracees.h"

/* Whether some of the mapping's code lies at these addresses. */
bool layout_overlaps(const struct mapping *mapping, uint64_t start, uint64_t end);
/* Whether the region maps the object's own file, at the place that the mapping has for it. */
bool layout_has_own(const struct mapping *mapping, const struct loaded_region *region);
/* A new mapping, for an object of which an executable region maps some code with this bias. */
struct mapping layout_describe(const struct space *space, struct object *object, uint64_t bias);
/* Whether a known mapping is still there, whatever has become of its file. If this is false, the
   map may yet show it. */
bool layout_stands(const struct space *space, const struct mapping *mapping);
/* Whether the code has jumps, and all those that it is recorded to have. */
bool layout_is_all_patched(const struct space *space, const struct mapping *mapping);
/* Whether the region is the commons of this run or of another. The region may be NULL. */
bool region_is_commons(const struct loaded_region *region);
/* Whether the region is executable memory of the program's own that may hold a copy of some code.
 */
bool layout_may_hold_copy(const struct supervisor *supervisor, const struct space *space,
                          const struct loaded_region *region);
/* Whether the range is in a commons that the space has, or within one region of stubs or shadows.
 */
bool layout_is_ptaps(const struct supervisor *supervisor, const struct space *space, uint64_t start,
                     uint64_t end);
/* Whether the address is in a commons that the space has, or in the private memory after one. */
bool layout_is_in_commons(const struct supervisor *supervisor, const struct space *space,
                          uint64_t address);

#endif
