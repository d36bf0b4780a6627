/* Pieces of JSON that more than one format writes. */
#ifndef PTAP_RUNNER_FRONT_VIEWS_JSON_H
#define PTAP_RUNNER_FRONT_VIEWS_JSON_H

#include "runner/front/views/format.h"

/* Adds a comma and a member. `decimals` is as for text_add_number(). */
void json_add_number(struct text *out, const char *name, int64_t value, unsigned decimals);
/* Adds an array of the stack's frames. */
void json_add_frames(struct view *view, struct stack stack);

#endif
