/* The front end of a run: it prints what the module and the supervisor have to say. Its main thread
   minds the supervisor, and never waits for the output. That has a thread of its own, and so do
   signals. */
#ifndef PTAP_RUNNER_FRONT_OUTPUT_FRONT_H
#define PTAP_RUNNER_FRONT_OUTPUT_FRONT_H

#include "runner/front/output/lines.h"
#include "runner/session/session.h"

#include <pthread.h>

struct front {
    struct session *session;
    int supervisor, commands; /* channels */

    pthread_mutex_t lock;
    VECTOR(struct message) inbox; /* from the main thread, for the output thread */
    bool over;                    /* nothing more will come */
    bool switch_wanted;
    pthread_t output;
    bool is_draining; /* that thread is running */

    bool has_reported_losses;

    /* The output thread's. */
    struct sink sink;
    struct names names;
    struct view view;
    struct lines lines;
    struct table warnings;
    int coverage;
    bool started, images_unreliable, view_failed;
    uint64_t tail;
    uint64_t damaged_bytes;
};

/* The output thread, given the front end. */
void *drain_run(void *data);
/* These are for the other threads. False comes with errno. */
bool drain_start(struct front *front);
void drain_rouse(const struct front *front);
void drain_set(struct front *front, bool *flag);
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
/* What was lost or skipped. It says so once, whichever thread asks. */
void report_losses(struct front *front);
/* That, and the table of -t. */
void report_totals(struct front *front);

/* interruptions.c, in the order in which they are called. */

/* Those signals that must not end ptap. */
void interruptions_block_harmless(sigset_t *former);
/* Those that ask it to end. They wait for interruptions_start(). */
void interruptions_block_requests(void);
/* False comes with errno. */
bool interruptions_start(struct front *front);
/* From here on a second request only ends the process. */
void interruptions_forget_run(void);

#endif
