/* Requests to the helper that are for no thread. Each of these waits for the answer. */
#ifndef PTAP_RUNNER_PTRACE_EVENTS_ASKING_H
#define PTAP_RUNNER_PTRACE_EVENTS_ASKING_H

#include "runner/ptrace/threads/tracees.h"

void helper_ask(struct supervisor *supervisor, enum message_kind kind);
void helper_ask_for(struct supervisor *supervisor, const struct message *request);
void helper_start_timers(struct supervisor *supervisor);
/* Has the helper put on its seccomp filter: see runner/ptrace/remote/custody.h. */
void helper_seal(struct supervisor *supervisor);
/* Ends the helper between two handlers, and starts one for the user whom the run is now to serve.
   Takes over the credentials. */
void helper_replace(struct supervisor *supervisor, const struct credentials *credentials);

#endif
