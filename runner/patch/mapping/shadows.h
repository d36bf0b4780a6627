/* A shadow is where jumps land whose windows have guards. All jumps that use one shadow span the
   same distance, so they land in a sparse copy of the code's layout, where a second jump goes on to
   the stub. The functions that are not inline are the architecture's. They are never called where
   windows have no guards. */
#ifndef PTAP_RUNNER_PATCH_MAPPING_SHADOWS_H
#define PTAP_RUNNER_PATCH_MAPPING_SHADOWS_H

#include "runner/patch/mapping/holes.h"

/* A jump that has to reach `goal` by a distance with those guards. */
struct shadow_need {
    uint64_t jump, goal;
    uint8_t guards;
};

static inline struct shadow_need
shadows_need_of(const struct mapping *mapping, const struct stub *stub, const struct window *window)
{
    return (struct shadow_need){mapping->bias + window_jump(window),
                                stub->address + window->stub_offset, window->guards};
}

/* Where the jump lands in the first of the mapping's first `count` shadows that serves it; or 0. */
uint64_t shadows_landing(const struct mapping *mapping, size_t count,
                         const struct shadow_need *need);
/* The address of the jump that lands at `landing` in the shadow. */
uint64_t shadows_jump_to(const struct shadow *shadow, uint64_t landing);
/* The shadow that would serve all of the mapping's windows best, if its addresses are free. */
struct shadow shadows_best(const struct mapping *mapping);
/* Finds free addresses for a new shadow that serves the jump. */
bool shadows_find(const struct holes *holes, const struct mapping *mapping,
                  const struct shadow_need *need, struct shadow *shadow);

#endif
