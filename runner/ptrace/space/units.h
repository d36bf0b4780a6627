/* The functions of an object that are planned as a whole, and their plans. */
#ifndef PTAP_RUNNER_PTRACE_SPACE_UNITS_H
#define PTAP_RUNNER_PTRACE_SPACE_UNITS_H

#include "runner/patch/objects.h"

void locations_add(struct locations *locations, uint64_t address, uint32_t number);
/* The first adds it if need be; the second returns PTAP_NONE. */
uint32_t object_unit_at(struct object *object, uint64_t address);
uint32_t object_known_unit_at(const struct object *object, uint64_t address);
uint32_t object_leader(const struct object *object, uint32_t unit);
/* Adds them in order of address, with the leader. */
void object_members(const struct object *object, uint32_t leader, numbers *members);
/* Joins to it the functions that a hop from `address` can reach. False if there are no more. */
bool object_widen(struct object *object, uint32_t leader, uint64_t address);
/* The plan for these hooks, which are those of its members; its number plus one. */
uint32_t object_plan(const struct module *module, struct object *object, uint32_t leader,
                     const struct hooks *hooks, enum plan_variant variant);

#endif
