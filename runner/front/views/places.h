/* Metrics that count by instruction. Each of their stacks is a single place in a file. */
#ifndef PTAP_RUNNER_FRONT_VIEWS_PLACES_H
#define PTAP_RUNNER_FRONT_VIEWS_PLACES_H

#include "runner/front/views/format.h"

/* The stack's only frame, if that is such a place; otherwise 0. */
uint64_t place_of_stack(struct stack stack);
/* Writes such a metric as a table by function and line. False if it is another kind of metric. */
bool places_write_table(struct view *view, const struct metric *metric);

#endif
