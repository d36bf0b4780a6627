/* Between metrics and the records of abi/rows.h. */
#ifndef PTAP_RUNNER_FRONT_RESULTS_ROWS_H
#define PTAP_RUNNER_FRONT_RESULTS_ROWS_H

#include "runner/front/results/metrics.h"
#include "support/text.h"

#include <string.h>

/* Adds the rows of a PTAP_RECORD_ROWS, whose bytes may be anything. False if it is damaged. */
bool rows_read(metric_list *list, const char *bytes, size_t size);

/* Adds one such record with all of the metric's rows, however large that makes it. */
void rows_write(struct text *out, const struct metric *metric);

/* One label of a row. Its name has no zero at its end. */
struct label {
    const char *name, *value;
    int name_length;
};

#define LABEL_EACH(label, metric, weight)                                                          \
    for (struct label label = {(metric)->labels, (weight)->stack.bytes, 0};                        \
         ((label).name_length = (int)strcspn((label).name, ","));                                  \
         (label).name += (label).name_length + ((label).name[(label).name_length] != 0),           \
                      (label).value += strlen((label).value) + 1)

/* A histogram's unit may say what is counted too, as in "nanoseconds per call". */
struct unit {
    char name[PTAP_LONGEST_METRIC_STRING + 1];    /* "count" if there is none */
    char counted[PTAP_LONGEST_METRIC_STRING + 1]; /* "calls", or "" */
    bool is_time, is_count;
};

struct unit unit_of(const struct metric *metric);

#endif
