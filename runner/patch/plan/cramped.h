/* Windows where no jump fits. The function is the architecture's, and has nothing to do where
   every instruction has room for a jump. */
#ifndef PTAP_RUNNER_PATCH_PLAN_CRAMPED_H
#define PTAP_RUNNER_PATCH_PLAN_CRAMPED_H

#include "runner/patch/plan/chooser.h"

/* Covers an instruction that chooser_cover() could not, without a trap. `follows_hook`: the
   instruction before it is to be covered too. False if it cannot. */
bool cramped_cover(struct chooser *chooser, size_t index, bool follows_hook);

#endif
