/* The thread that reads standard input for input.line and input.char. */
#ifndef PTAP_RUNNER_FRONT_PROCFS_INPUT_H
#define PTAP_RUNNER_FRONT_PROCFS_INPUT_H

#include "runner/session/module.h"

struct input;

/* `supervisor` is the channel to it. Returns NULL, with errno, if there can be no thread. */
struct input *input_start(const struct module *module, int supervisor);
/* Call it once the supervisor has ended. `input` may be NULL. */
void input_stop(struct input *input);

#endif
