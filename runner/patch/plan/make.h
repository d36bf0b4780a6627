/* Making a plan. */
#ifndef PTAP_RUNNER_PATCH_PLAN_MAKE_H
#define PTAP_RUNNER_PATCH_PLAN_MAKE_H

#include "runner/patch/plan/plan.h"
#include "runner/patch/plan/request.h"

/* Never fails: the plan lists the hooks that it does not cover, and those that need a trap. */
struct plan *plan_make(const struct plan_request *request);

#endif
