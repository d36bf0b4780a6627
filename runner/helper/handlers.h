/* Running a module's handlers in the helper, on the calling thread's own stack. */
#ifndef PTAP_RUNNER_HELPER_HANDLERS_H
#define PTAP_RUNNER_HELPER_HANDLERS_H

#include "runner/session/session.h"

void handlers_run_site(const struct session *session, uint32_t slot, uint32_t site);
/* Answers a request of live control, which may run handlers. */
bool handlers_control(const struct session *session, struct ptap_control *request);
/* Starts the module, applies -G and runs the begin probes. */
void handlers_begin(const struct session *session);
/* Runs the timer probes until the run stops, or that flag is set. */
void handlers_run_timers(const struct session *session, const bool *is_relieved);
/* Runs the end probes, and the error probes if the run has failed. */
void handlers_end(const struct session *session);

#endif
