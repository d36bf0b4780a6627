/* Running the handlers of samples. */
#ifndef PTAP_RUNNER_HELPER_SAMPLES_H
#define PTAP_RUNNER_HELPER_SAMPLES_H

#include "runner/session/session.h"

/* For a MESSAGE_SAMPLES. */
void samples_run_batch(const struct session *session, const struct message *message);

#endif
