/* What the files of live control share. */
#ifndef PTAP_RUNNER_FRONT_CONTROL_COMMANDS_H
#define PTAP_RUNNER_FRONT_CONTROL_COMMANDS_H

#include "runner/front/control/control.h"

#include <pthread.h>

/* A site as the user sees it. */
struct control_site {
    const char *path;
    uint32_t index; /* in the module */
};

struct control {
    const struct module *module;
    const struct runner_options *options;
    int supervisor, listener;
    pthread_t thread;
    /* Made at the first request. A site's id is its place here, plus 1. */
    VECTOR(struct control_site) sites;
    struct text switches;
    struct arena arena;
};

/* tree.c */

void tree_build(struct control *control);
/* Those that an id or a path names, by their place in `sites`, for free(); or NULL. */
bool *tree_select(const struct control *control, const char *path, struct failure *failure);
/* `hits` is by index in the module, as PTAP_CONTROL_OBSERVE gives them. */
void tree_print(const struct control *control, const bool *chosen, const uint64_t *hits,
                struct text *output);

/* commands.c */

/* `words` ends with NULL. */
bool command_run(struct control *control, char *const *words, struct text *output,
                 struct failure *failure);
/* As a string of the script language, with its quotes. */
void add_quoted(struct text *output, const char *string);

#endif
