/* Where jumps land that have bytes which trap. */
#ifndef PTAP_RUNNER_PTRACE_PATCHING_SHADOWS_H
#define PTAP_RUNNER_PTRACE_PATCHING_SHADOWS_H

#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/threads/tracees.h"

struct shadow_need {
    uint64_t jump, goal;
    uint8_t guards;
};

/* In one of the mapping's first `count` shadows; or 0. */
uint64_t shadows_landing(const struct mapping *mapping, size_t count,
                         const struct shadow_need *need);
/* One for all of its code, wherever that would lie. */
struct shadow shadows_whole(const struct mapping *mapping, int32_t distance);
bool shadows_add(struct injection *injection, struct space *space, struct mapping *mapping,
                 const struct shadow_need *need);

#endif
