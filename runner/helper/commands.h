/* Running the commands of system(), which come through a channel until it closes. */
#ifndef PTAP_RUNNER_HELPER_COMMANDS_H
#define PTAP_RUNNER_HELPER_COMMANDS_H

#include "runner/session/session.h"

/* Runs them with ptap's own rights, as the kernel runtime does. */
void commands_serve_unconfined(const struct session *session, int channel);
/* Runs each in the confinement of the target whose credentials are `served`. */
_Noreturn void commands_main(struct session *session, int channel,
                             const struct credentials *served);

#endif
