/* Sums of the events that a script sends as they happen, for those who ask for totals. */
#ifndef PTAP_RUNNER_FRONT_VIEWS_STREAMS_H
#define PTAP_RUNNER_FRONT_VIEWS_STREAMS_H

#include "runner/front/views/format.h"

/* Adds a stack to its metric. Any other event goes to a row for its name, of which there are at
   most `most_rows`. */
void streams_add(metric_list *totals, const struct view_event *event, size_t most_rows);

#endif
