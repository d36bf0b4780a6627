/* Summaries: a script's results so far, as rows of named metrics. Rows with the same metric and
   labels are merged by adding them, whichever record, run or host they come from. */
#ifndef PTAP_ABI_ROWS_H
#define PTAP_ABI_ROWS_H

#include "abi/percentiles.h"

/* The runner numbers the summaries that it asks for. The last one follows the end probes, unasked.
 */
#define PTAP_LAST_SUMMARY 0xfffe

/* Such a summary has the hits of the probes too. Prometheus is told only of doublings, so one fine
   bucket stands for all those in a doubling. */
static inline bool ptap_summary_is_for_scrape(uint32_t number)
{
    return number & 1;
}

enum ptap_metric_kind {
    PTAP_METRIC_COUNTER,
    PTAP_METRIC_GAUGE,
    PTAP_METRIC_HISTOGRAM,
    PTAP_METRIC_NOTE, /* its last label is a remark on the rows that have the others */
    PTAP_METRIC_KINDS
};

#define PTAP_METRIC_STRINGS 4
#define PTAP_LONGEST_METRIC_STRING 1000
#define PTAP_MOST_LABELS 10
#define PTAP_NOTE_LABEL "note"
#define PTAP_OVERFLOW_LABEL "overflow"

/* Four strings follow, each with its zero: the metric's name, its labels' names with commas between
   them, its unit and its help. Then come any number of rows, with nothing aligned. A row is a
   string for each label, and an int64_t; or, in a histogram, a struct ptap_row_samples. */
struct ptap_rows_record {
    uint16_t summary, kind;
};

/* So many of struct ptap_row_bucket follow. Further buckets come in rows whose `count` is 0. */
struct ptap_row_samples {
    int64_t count, sum, min, max;
    uint64_t buckets;
};

struct ptap_row_bucket {
    int64_t count;
    uint16_t number; /* of a fine bucket */
} __attribute__((packed));

/* A PTAP_RECORD_SUMMARY_END. */
struct ptap_summary_end {
    uint32_t summary;
    uint32_t is_cut; /* a record of it was lost, or a handler skipped */
};

#endif
