/* The front end of a run: it prints what the module and the supervisor have to say. Its main thread
   minds the supervisor, and never waits for the output. That has a thread of its own, and so do
   signals. */
#ifndef PTAP_RUNNER_FRONT_OUTPUT_FRONT_H
#define PTAP_RUNNER_FRONT_OUTPUT_FRONT_H

#include "runner/front/http/server.h"
#include "runner/front/output/lines.h"
#include "runner/session/session.h"

#include <pthread.h>

/* See summaries.h. */
struct summaries {
    unsigned count, awaited; /* the second is the number of the one under way, or 0 */
    bool is_for_interval;
    uint64_t deadline; /* for that one */
    uint64_t due;      /* when the interval ends */
    /* In a member, the hub says when one is due, and gets it. Otherwise these are NULL. */
    bool (*take_question)(enum server_need *need);
    void (*answer)(struct view *view, metric_list *summary);
};

struct front {
    struct session *session;
    int supervisor, commands; /* channels */
    struct procfs *procfs;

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
    struct summaries summaries;
    struct server *server;       /* NULL without --metrics */
    struct snapshots *snapshots; /* NULL until a snapshot has come */
    struct lines lines;
    struct table warnings;
    int coverage;
    bool started, images_unreliable, sites_unreliable, view_failed;
    uint64_t tail;
    uint64_t damaged_bytes;
};

#endif
