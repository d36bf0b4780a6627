/* The sites as a tree of paths, which the user lists and selects from. */
#ifndef PTAP_RUNNER_FRONT_CONTROL_TREE_H
#define PTAP_RUNNER_FRONT_CONTROL_TREE_H

#include "runner/front/control/state.h"

void tree_build(struct control *control);
/* The sites that an id or a path names, by their position in `sites`, for free(); or NULL. */
bool *tree_select(const struct control *control, const char *path, struct failure *failure);
/* `hits` is by index in the module, as PTAP_CONTROL_OBSERVE gives them. */
void tree_print(const struct control *control, const bool *chosen, const uint64_t *hits,
                struct text *output);

/* Adds `string` as a string of the script language, with its quotes. */
void add_quoted(struct text *output, const char *string);

#endif
