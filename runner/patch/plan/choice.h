/* What the choice of windows says about each instruction of a unit. */
#ifndef PTAP_RUNNER_PATCH_PLAN_CHOICE_H
#define PTAP_RUNNER_PATCH_PLAN_CHOICE_H

#include "runner/patch/plan/window.h"

struct choice {
    bool covered;      /* it lies in a window */
    bool opens;        /* it is the first of that window */
    bool dead;         /* it is padding */
    bool is_revisited; /* the unit's moved jumps go to its window, and not straight to its copy */
    bool invites_signals; /* a stub that goes on here gives signals time to arrive here */
    uint8_t kind;         /* this and the route are those of the window that it opens */
    struct window_route route;
};

#endif
