/* A stub: the instructions of a unit's windows, moved, with calls of the trampoline among them.
   The functions are the architecture's. */
#ifndef PTAP_RUNNER_PATCH_PLAN_STUB_H
#define PTAP_RUNNER_PATCH_PLAN_STUB_H

#include "runner/patch/plan/choice.h"
#include "runner/patch/plan/plan.h"
#include "runner/patch/plan/request.h"

/* Fills in the plan's windows, origins, inlays, links and stub. */
void stub_build(struct plan *plan, const struct unit *unit, const struct choice *choices,
                const struct plan_request *request);

/* Rewrites a stub so that it can lie anywhere. An instruction that cannot be rewritten keeps its
   relative link, which stub_link() may then refuse. */
void stub_make_far(struct plan *plan);

struct stub_linking {
    uint64_t stub, bias, trampoline;
    /* Where an exit to that run-time address is to go instead; NULL to leave them all alone. */
    uint64_t (*way_to)(const void *data, uint64_t address);
    const void *data;
};

/* Makes the stub's bytes. False if something is out of reach. */
bool stub_link(const struct plan *plan, const struct stub_linking *linking, uint8_t *bytes);

#endif
