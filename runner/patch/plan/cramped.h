/* Places where no jump fits, or none may be written. The functions are the architecture's. */
#ifndef PTAP_RUNNER_PATCH_PLAN_CRAMPED_H
#define PTAP_RUNNER_PATCH_PLAN_CRAMPED_H

#include "runner/patch/plan/chooser.h"

/* Before anything is covered: marks the instructions that must stay as they are, and adds any that
   must be covered for the sake of those that are `needed`. */
void cramped_prepare(struct chooser *chooser, index_list *needed);
/* Covers an instruction that chooser_cover() could not, without a trap. `follows_hook`: the
   instruction before it is to be covered too. False if it cannot. */
bool cramped_cover(struct chooser *chooser, size_t index, bool follows_hook);

#endif
