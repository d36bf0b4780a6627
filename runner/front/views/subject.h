/* What a picture is of: the program, the host and the time. */
#ifndef PTAP_RUNNER_FRONT_VIEWS_SUBJECT_H
#define PTAP_RUNNER_FRONT_VIEWS_SUBJECT_H

#include "runner/session/options.h"
#include "support/text.h"

#include <time.h>

struct subject {
    char *targets;     /* its owner frees it */
    const char *where; /* NULL for this host */
    time_t date;
    uint64_t start;
};

/* At the start of the run, while the targets are still there. */
void subject_note(struct subject *subject, const struct runner_options *options);
/* What follows is of the time from now on. */
void subject_restart(struct subject *subject);
/* Adds, say, "./server -q on db1, 2026-03-01 14:05:09 +0100, for 10.0 s". */
void subject_describe(const struct subject *subject, struct text *text);
/* Adds, say, "1.25 ms". */
void add_duration(struct text *text, uint64_t nanoseconds);

#endif
