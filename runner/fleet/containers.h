/* The containers of this machine, and which of them the command line has chosen. */
#ifndef PTAP_RUNNER_FLEET_CONTAINERS_H
#define PTAP_RUNNER_FLEET_CONTAINERS_H

#include "runner/fleet/engines.h"

struct container {
    char id[CONTAINER_ID_LENGTH + 1];
    char *cgroup; /* its folder */
    char *name;   /* NULL unless it is chosen */
    bool is_chosen;
    bool is_traced; /* the caller's */
    bool is_there;
};

struct containers {
    const struct container_choice *choice;
    VECTOR(struct container) all;
    uint64_t next_asking, pause; /* of the engines; and until the time after that */
    bool is_unanswered;
};

/* Call it every so often. False the first time in a row that no engine answers; the choice then
   stays as it was. */
bool containers_update(struct containers *containers, struct failure *failure);
/* Whether the container is still there, and is no longer chosen. */
bool containers_has_dropped(const struct containers *containers, const char *cgroup);
/* Adds what its series and records are to be labelled with. */
void containers_add_labels(const struct container *container, struct text *labels);
void containers_release(struct containers *containers);

#endif
