/* The modules that a hub has compiled for its members. Those that have the same files ask for the
   same C, which is compiled once. */
#ifndef PTAP_RUNNER_FLEET_BUILDS_H
#define PTAP_RUNNER_FLEET_BUILDS_H

#include "runner/fleet/plan.h"

#include <pthread.h>

struct builds {
    const struct fleet_plan *plan;
    pthread_mutex_t lock;
    VECTOR(struct shared_build *) under_way;
};

/* Adds the module to `module`; nothing if the C does not compile. Any thread may ask, and waits for
   no other's C. */
void builds_get(struct builds *builds, const struct text *source, bool is_foreign,
                struct text *module);
void builds_release(struct builds *builds);

#endif
