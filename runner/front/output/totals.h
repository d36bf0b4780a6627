/* What the front end says at the end of a run. */
#ifndef PTAP_RUNNER_FRONT_OUTPUT_TOTALS_H
#define PTAP_RUNNER_FRONT_OUTPUT_TOTALS_H

#include "runner/front/output/front.h"

/* Warns of what was lost or skipped. It says so once, whichever thread asks. */
void report_losses(struct front *front);
/* The losses, and the table of -t. */
void report_totals(struct front *front);

#endif
