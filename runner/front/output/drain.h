/* The output thread, which empties the ring. These functions are for the front end's other threads.
 */
#ifndef PTAP_RUNNER_FRONT_OUTPUT_DRAIN_H
#define PTAP_RUNNER_FRONT_OUTPUT_DRAIN_H

#include "runner/front/output/front.h"

/* False comes with errno. */
bool drain_start(struct front *front);
/* Wakes the output thread, to look at its inbox. */
void drain_rouse(const struct front *front);
/* Sets one of the flags that the front end's lock guards, and wakes the output thread. */
void drain_set(struct front *front, bool *flag);

#endif
