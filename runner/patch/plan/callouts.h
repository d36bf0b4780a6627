/* The records in a stub that say what each call of the trampoline is to do. */
#ifndef PTAP_RUNNER_PATCH_PLAN_CALLOUTS_H
#define PTAP_RUNNER_PATCH_PLAN_CALLOUTS_H

#include "runner/patch/plan/inlayer.h"
#include "runner/patch/plan/request.h"

/* The hooks that one call of the trampoline runs, or one inlay. */
struct hook_group {
    uint32_t callout;             /* its offset, or 0 if there are none */
    const struct fast_path *path; /* NULL unless they are to be an inlay */
};

/* All the hooks of one instruction. */
struct hook_groups {
    struct hook_group arrivals; /* which the unit's own jumps bypass */
    struct hook_group others;
    struct hook_group approach; /* for the system call after it */
};

struct callout_writer {
    struct plan *plan;
    const struct unit *unit;
    const struct plan_request *request;
    const bool *targeted;  /* from unit_jump_targets() */
    uint8_t skip_distance; /* an approach's `detail` */
    bool is_unconventional;
};

/* Adds the callouts for the unit's instruction `index` to the stub, which must not be empty. */
struct hook_groups callouts_add(const struct callout_writer *writer, size_t index);
/* For a group that has a path. `origin` is that of the inlay's first instruction. */
struct inlay_request callouts_ask_inlay(const struct plan *plan, struct hook_group group,
                                        struct origin origin);

#endif
