/* Putting patching decisions into words. The log is written only under -vvv. */
#ifndef PTAP_RUNNER_PATCH_MAPPING_EXPLAIN_H
#define PTAP_RUNNER_PATCH_MAPPING_EXPLAIN_H

#include "runner/patch/mapping/mapping.h"
#include "runner/session/run.h"

/* The unit's function, address and file. The caller frees the text. */
char *explain_unit(const struct object *object, uint32_t unit);
/* Describes each window of the unit's active plan. `is_again`: the plan has replaced another. */
void explain_patched(struct run *run, pid_t process, const struct mapping *mapping, uint32_t unit,
                     bool is_again);
/* Says how control gets to each of the unit's hooks that belongs to a site of the run, which has
 * that number. */
void explain_sites(struct run *run, unsigned tenant, pid_t process, const struct mapping *mapping,
                   uint32_t unit, const struct hooks *hooks);
/* Says something of a unit: the format gives what follows the unit's description. */
void explain(struct run *run, pid_t process, const struct object *object, uint32_t unit,
             const char *format, ...) PRINTF_LIKE(5, 6);

#endif
