/* The commands of ptap-ctl. */
#ifndef PTAP_RUNNER_FRONT_CONTROL_COMMANDS_H
#define PTAP_RUNNER_FRONT_CONTROL_COMMANDS_H

#include "runner/front/control/state.h"

/* `words` ends with NULL. */
bool command_run(struct control *control, char *const *words, struct text *output,
                 struct failure *failure);
#endif
