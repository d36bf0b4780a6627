/* What a plan is made from. */
#ifndef PTAP_RUNNER_PATCH_PLAN_REQUEST_H
#define PTAP_RUNNER_PATCH_PLAN_REQUEST_H

#include "abi/user/callout.h"
#include "runner/patch/code/crossings.h"
#include "runner/patch/code/padding.h"
#include "runner/patch/plan/hook.h"
#include "runner/patch/plan/inlay.h"

/* Each variant is tried where the stub of the one before cannot be reached. */
enum plan_variant {
    PLAN_USUAL,
    /* No jump needs a guard that only a few stretches of addresses can give. */
    PLAN_CROWDED,
    PLAN_FAR, /* the stub can lie anywhere, and is reached by relays or traps */
    PLAN_VARIANTS
};

struct plan_request {
    enum plan_variant variant;
    struct padding *padding;
    struct crossings *crossings;
    const struct unit_part *parts; /* each follows the one before */
    size_t part_count;
    const struct hook *hooks;
    const struct ptap_action *actions; /* one for each hook */
    size_t hook_count;
    /* For each hook, what an inlay would hold of it, or NULL. Without these there are no inlays. */
    const struct fast_path *const *fast_paths;
};

#endif
