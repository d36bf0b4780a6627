/* Choosing a unit's windows. */
#ifndef PTAP_RUNNER_PATCH_PLAN_WINDOWS_H
#define PTAP_RUNNER_PATCH_PLAN_WINDOWS_H

#include "runner/patch/plan/choice.h"
#include "runner/patch/plan/request.h"

/* Fills in `choices`, one for each instruction, so that every hook that can be is covered.
   `entered` says which instructions are entrances. */
void windows_choose(const struct unit *unit, const bool *entered,
                    const struct plan_request *request, struct choice *choices);

#endif
