/* The front end of a run: it prints what the module and the supervisor have to say. Its main thread
   minds signals and the supervisor, and never waits for the output, which has a thread of its own.
 */
#ifndef PTAP_RUNNER_OUTPUT_FRONT_H
#define PTAP_RUNNER_OUTPUT_FRONT_H

#include "runner/session.h"
#include "runner/views/view.h"

#include <pthread.h>

struct front {
    struct session *session;
    int supervisor, commands; /* channels */
    int drained;              /* an eventfd: the output thread has finished */

    pthread_mutex_t lock;
    VECTOR(struct message) inbox; /* from the main thread, for the output thread */
    bool over;                    /* nothing more will come */
    bool switch_wanted;

    /* The output thread's. */
    struct sink sink;
    struct names names;
    struct view view;
    struct table warnings;
    int coverage;
    bool started, images_unreliable, view_failed;
    uint64_t tail;
    uint64_t damaged_bytes;
};

/* The output thread, given the front end. */
void *drain_run(void *data);
/* Prints a PTAP_RECORD_TRACE. */
void trace_print(struct front *front, const void *bytes, size_t size);

enum severity {
    SEVERITY_NOTE,
    SEVERITY_WARNING,
    SEVERITY_ERROR,
};

/* One line on stderr. */
void report(const struct runner_options *options, enum severity severity, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* What was lost or skipped, and the table of -t. */
void report_totals(struct front *front);

#endif
