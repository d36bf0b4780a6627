/* A hub: the ptap that was given --remote or --container. It traces nothing itself, but starts a
   member for each host or container, and merges what they give. */
#ifndef PTAP_RUNNER_FLEET_HUB_H
#define PTAP_RUNNER_FLEET_HUB_H

#include "runner/fleet/plan.h"

/* Reports on stderr whatever goes wrong, and returns the exit status: 0 only if every member's was.
 */
int hub_run(const struct fleet_plan *plan);

#endif
