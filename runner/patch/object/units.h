/* An object's units: which code is patched as a whole, and the plans for it. A plan is made once,
   however many processes use it. Units are named by their index in the object. */
#ifndef PTAP_RUNNER_PATCH_OBJECT_UNITS_H
#define PTAP_RUNNER_PATCH_OBJECT_UNITS_H

#include "runner/patch/object/object.h"
#include "runner/patch/plan/request.h"

/* The unit that has `address`, which is added if need be. */
uint32_t object_unit_at(struct object *object, uint64_t address);
/* Makes units of what has none yet, in a stretch that is known to be whole instructions although
   nothing describes it. */
void object_add_undescribed(struct object *object, struct ptap_range code);
/* The unit that has `address`, or PTAP_NONE if none has been added. */
uint32_t object_known_unit_at(const struct object *object, uint64_t address);
/* The unit in whose name `unit` is planned: itself, unless it has been joined to another. */
uint32_t object_leader(const struct object *object, uint32_t unit);
/* Adds the leader and the units that are joined to it, in order of address. */
void object_members(const struct object *object, uint32_t leader, numbers *members);
/* Joins to the leader the functions from which a window at `address` could borrow bytes. False if
   there are no more. */
bool object_widen(struct object *object, uint32_t leader, uint64_t address);
/* Forgets where signal handlers were going to return to in the leader's code, as learnt before that
   pause. The pause that patches the unit finds those again that still are. False if there are none.
 */
bool object_forget_entrances(struct object *object, uint32_t leader, uint64_t time);
/* The number, plus one, of the plan for these hooks, which are those of the leader's members.
   `modules` are by the numbers of their runs. */
uint32_t object_plan(const struct module *const *modules, struct object *object, uint32_t leader,
                     const struct hooks *hooks, enum plan_variant variant);
/* Frees the plans that have hooks for those secondaries, but for the ones that are marked by index.
 */
void object_drop_plans(struct object *object, tenant_set secondaries, const bool *is_kept);

#endif
