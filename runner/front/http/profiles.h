/* The pages under /debug/pprof/. They have the names that Go gives to its profiles and to their
   sample types, which is what the profilers that pull them know. */
#ifndef PTAP_RUNNER_FRONT_HTTP_PROFILES_H
#define PTAP_RUNNER_FRONT_HTTP_PROFILES_H

#include "runner/front/views/format.h"
#include "runner/session/session.h"

#define PROFILES_FOLDER "/debug/pprof/"

struct profile_page {
    const char *name;
    const char *tools;        /* those that have it, between spaces; NULL if every run does */
    unsigned default_seconds; /* 0 for all since the start */
    /* The first that a run has is the default. With none, the page has every metric. */
    struct sample_type {
        const char *metric, *name, *unit;
    } types[3];
};

/* NULL if there is no such page. */
const struct profile_page *profile_page_named(const char *name);
/* Whether the run has the page, for all that can be told before it has results. */
bool profile_page_may_fit(const struct profile_page *page, const struct runner_options *options);
/* Adds a line for each such page. */
void profile_pages_list(struct text *out, const struct runner_options *options);
/* `results` cover the last `duration` nanoseconds. False if they are a script's, and have nothing
   for the page. */
bool profile_page_write(const struct profile_page *page, struct text *out,
                        const struct session *session, struct names *names,
                        const metric_list *results, uint64_t duration);
/* Nanoseconds of CPU time between samples, or 0 if none are taken. */
int64_t profiles_sample_period(const struct session *session);

#endif
