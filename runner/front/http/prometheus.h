/* /metrics, in Prometheus's text format. */
#ifndef PTAP_RUNNER_FRONT_HTTP_PROMETHEUS_H
#define PTAP_RUNNER_FRONT_HTTP_PROMETHEUS_H

#include "runner/front/results/metrics.h"
#include "runner/session/session.h"

#define PROMETHEUS_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* What one scrape leaves for the next: the rows that had series of their own, and for each metric
   of stacks its total. It starts zeroed. */
struct prometheus {
    metric_list shown;
};

/* Gives the series that a scrape has besides the summary's rows. `shown` has the last scrape's. */
void prometheus_add_own(metric_list *own, const metric_list *shown, const struct session *session,
                        const metric_list *summary, const metric_list *streamed);
/* Takes over `summary`. `streamed` is as streams_add() has made it. */
void prometheus_write(struct prometheus *prometheus, struct text *out,
                      const struct session *session, metric_list *summary,
                      const metric_list *streamed);
void prometheus_release(struct prometheus *prometheus);

#endif
