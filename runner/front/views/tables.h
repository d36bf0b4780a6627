/* Rows as text. Metrics that have the same labels are the columns of one table. */
#ifndef PTAP_RUNNER_FRONT_VIEWS_TABLES_H
#define PTAP_RUNNER_FRONT_VIEWS_TABLES_H

#include "runner/front/results/metrics.h"
#include "support/text.h"

void tables_write(struct text *out, const metric_list *rows);

#endif
