/* The frames of a stack of either kind. */
#ifndef PTAP_RUNNER_FRONT_VIEWS_FRAMES_H
#define PTAP_RUNNER_FRONT_VIEWS_FRAMES_H

#include "runner/front/views/format.h"

/* A stack's frames, innermost first and with those that were inlined, until the next call. One that
   is cut or broken ends with a frame that says so. */
const frame_list *view_frames(struct view *view, struct stack stack);
/* Adds the frames as the bytes of a stack that can be shown where their files are not. For
   `is_place`, see places.h. */
void frames_list(const frame_list *frames, bool is_place, bool has_addresses, struct text *bytes);
bool frames_are_listed_place(struct stack stack);

#endif
