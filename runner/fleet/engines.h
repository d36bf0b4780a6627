/* Asking those who run containers what they call them, by their own commands: kubectl for a node of
   Kubernetes, and otherwise podman and docker. */
#ifndef PTAP_RUNNER_FLEET_ENGINES_H
#define PTAP_RUNNER_FLEET_ENGINES_H

#include "runner/fleet/plan.h"

#define CONTAINER_ID_LENGTH 64

/* Adds a line "ID NAME" for each running container that has the chosen labels. The ID may follow a
   scheme, such as "containerd://". A name of Kubernetes is NAMESPACE/POD/CONTAINER. */
bool engines_list(const struct container_choice *choice, struct text *lines,
                  struct failure *failure);

#endif
