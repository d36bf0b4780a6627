/* The frames of a stack of either kind. */
#ifndef PTAP_RUNNER_FRONT_VIEWS_FRAMES_H
#define PTAP_RUNNER_FRONT_VIEWS_FRAMES_H

#include "runner/front/views/format.h"

/* A stack's frames, innermost first and with those that were inlined, until the next call. One that
   is cut or broken ends with a frame that says so. */
const frame_list *view_frames(struct view *view, struct stack stack);

#endif
