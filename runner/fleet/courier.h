/* A member's first process. It forks the run, and passes on what that and the hub have to say to
   each other. The hub is on standard input and output. */
#ifndef PTAP_RUNNER_FLEET_COURIER_H
#define PTAP_RUNNER_FLEET_COURIER_H

#include "runner/session/options.h"

#define COURIER_GREETING "ptap is listening"

/* Returns only in the run, with its way to the courier set in `options`, and with the hub's request
   added to `request`. */
void courier_start(struct runner_options *options, struct text *request);

#endif
