/* Writing an inlay into a stub. Its front runs into the hooked instruction. Its back, with the less
   likely parts and the exits, is added out of the way. The functions are the architecture's. */
#ifndef PTAP_RUNNER_PATCH_PLAN_INLAYER_H
#define PTAP_RUNNER_PATCH_PLAN_INLAYER_H

#include "runner/patch/plan/plan.h"

struct inlay_request {
    const struct fast_path *path;
    struct origin origin; /* of its first instruction */
    const struct ptap_site *site;
    uint64_t address;
    uint32_t callout; /* for its twin */
    bool is_return;
    bool minds_old_frames; /* a call whose frame is older than the probes is left to the twin */
    uint32_t trampoline;   /* the offset of its address in the stub */
};

struct inlayer;

struct inlayer *inlay_add_front(struct plan *plan, const struct inlay_request *request);
/* Frees the inlayer. */
void inlay_add_back(struct inlayer *inlayer);

#endif
