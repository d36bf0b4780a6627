/* A script's results: for each metric, a value for each stack or for each set of labels. Lists of
   metrics are added to merge them, and subtracted to find what has happened between two moments. */
#ifndef PTAP_RUNNER_FRONT_RESULTS_METRICS_H
#define PTAP_RUNNER_FRONT_RESULTS_METRICS_H

#include "runner/front/results/histogram.h"
#include "support/table.h"

/* A struct ptap_stack_record; or names between semicolons, the outermost first; or what
   frames_list() gives, which counts as named too. In a row it is the values of the labels instead,
   each with its zero. */
struct stack {
    const char *bytes;
    size_t size;
    bool is_named;
};

struct weight {
    struct stack stack;
    int64_t value;
    struct histogram_row *histogram; /* NULL in any other kind of metric */
};

struct metric {
    const char *name, *unit, *help;
    const char *labels; /* their names, with commas between; NULL if the metric is of stacks */
    enum ptap_metric_kind kind;
    struct table weights; /* a struct weight for each stack, by its bytes; its arena has them all */
};

typedef VECTOR(struct metric) metric_list;

/* The metric with the name, labels and kind of `like`; the kind of stacks does not matter. It is
   valid until the list grows. The first gives NULL if there is none, and the second adds it. */
struct metric *metrics_find(const metric_list *list, const struct metric *like);
struct metric *metrics_obtain(metric_list *list, const struct metric *like);
/* Returns the weight, whose histogram the caller adds to. */
struct weight *metric_add(struct metric *metric, struct stack stack, int64_t value);
/* Adds a weight of another metric to `stack`. */
void metric_add_weight(struct metric *metric, struct stack stack, const struct weight *weight);
/* Drops its weights. */
void metric_clear(struct metric *metric);
int64_t metric_total(const struct metric *metric);
unsigned metric_label_count(const struct metric *metric);

void metrics_add_one(metric_list *to, const struct metric *metric);
void metrics_add(metric_list *to, const metric_list *from);
/* Adds what has been counted since `before`, and the gauges and notes as they are `now`. */
void metrics_add_change(metric_list *to, const metric_list *now, const metric_list *before);
void metrics_release(metric_list *list);

#endif
