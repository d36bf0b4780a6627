/* The hub's output: one view, to which every member contributes. Any thread may call these. A
   member may be hostile, so all that it sends is checked. */
#ifndef PTAP_RUNNER_FLEET_GATHERING_H
#define PTAP_RUNNER_FLEET_GATHERING_H

#include "runner/fleet/merging.h"
#include "runner/front/views/view.h"
#include "runner/session/report.h"

#include <pthread.h>

/* The streams of plain text that come from a member. */
enum origin_stream {
    ORIGIN_OUTPUT,
    ORIGIN_ERRORS,
    ORIGIN_CONNECTION, /* what ssh says */
    ORIGIN_STREAMS,
};

/* A member, as the output shows it. */
struct origin {
    const char *name;
    struct text labels; /* a name and a value for each, all ending with zeros */
    uint32_t number;    /* no other has it */
    bool is_live;

    struct contribution contribution;
    int64_t clock_offset; /* from its times to the hub's */
    struct text open_lines[ORIGIN_STREAMS];
    struct table processes; /* those that a timeline has named */
};

struct gathering {
    const struct runner_options *options;
    pthread_mutex_t lock;
    struct sink sink;
    struct names names; /* none, since stacks come with theirs */
    struct view view;
    struct merging merging;
};

void origin_add_label(struct text *labels, const char *name, const char *value);

/* `where` says, for a picture's title, which members there are. The caller opens its merging. Close
 * it in either case. */
bool gathering_open(struct gathering *gathering, const struct runner_options *options,
                    const char *where, struct failure *failure);
void gathering_add_origin(struct gathering *gathering, struct origin *origin);
/* False if the records are damaged. */
bool gathering_take_records(struct gathering *gathering, struct origin *origin, const char *bytes,
                            size_t size);
void gathering_take_text(struct gathering *gathering, struct origin *origin,
                         enum origin_stream stream, const char *bytes, size_t size);
/* For a hub that is a member itself: tells its own hub that the probes are in place. */
void gathering_start(struct gathering *gathering);
/* Writes the origin's unfinished lines, and releases it. See merging_remove() for the rest. */
void gathering_end_origin(struct gathering *gathering, struct origin *origin, bool has_failed,
                          bool is_missed);
/* Makes the reports of --interval and --metrics. It returns as merging_attend() does. */
uint64_t gathering_attend(struct gathering *gathering);
/* What every member is to be asked. It does not wait. */
uint32_t gathering_question(const struct gathering *gathering);
void gathering_switch_file(struct gathering *gathering);
/* Whether the output can no longer be written. It does not wait. */
bool gathering_is_broken(const struct gathering *gathering);
/* Writes the merged results. False after reporting what went wrong. */
bool gathering_finish(struct gathering *gathering);
/* Likewise. */
bool gathering_close(struct gathering *gathering);

#endif
