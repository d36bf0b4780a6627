/* A profile for pprof, which the server of --metrics writes too. */
#ifndef PTAP_RUNNER_FRONT_VIEWS_PPROF_H
#define PTAP_RUNNER_FRONT_VIEWS_PPROF_H

#include "runner/front/views/format.h"

/* Adds the view's metrics, which cover the last `duration` nanoseconds. `period` is that of the
   first metric's samples, or 0. */
void pprof_write(struct view *view, struct text *out, uint64_t duration, int64_t period);

#endif
