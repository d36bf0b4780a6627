/* Reaching a host through the user's own ssh. */
#ifndef PTAP_RUNNER_FLEET_SSH_H
#define PTAP_RUNNER_FLEET_SSH_H

#include "runner/fleet/bundle.h"
#include "runner/fleet/connection.h"

/* `host` is what ssh takes for a destination. */
bool ssh_open(struct connection *connection, const char *host);
/* Starts a member there, with the host's own ptap if that is of `version`, and waits for its
   greeting. */
bool ssh_start_member(struct connection *connection, struct bundle *bundle, const char *version);

#endif
