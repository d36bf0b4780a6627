/* The results of all members, added up: at the end, at each --interval, and for the clients of
   --metrics. The caller holds the lock of the view. */
#ifndef PTAP_RUNNER_FLEET_MERGING_H
#define PTAP_RUNNER_FLEET_MERGING_H

#include "runner/front/output/summaries.h"
#include "runner/link/records.h"
#include "support/byte_reader.h"

/* What one member has last sent. */
struct contribution {
    const struct text *labels; /* a name and a value for each, all ending with zeros */
    metric_list results[RESULTS_STREAMED];
    uint32_t answered;
    bool is_live, is_awaited;
    bool is_late; /* it has let a question pass, and is not waited for until it answers one */
};

struct merging {
    struct view *view;
    VECTOR(struct contribution *) contributions;
    struct contribution ended; /* the sum of those whose members have */
    metric_list outcomes;      /* the series that say which have failed */

    struct runner_options options; /* the hub's, with its members' rate of samples */
    struct session session;        /* for the server: it has only those */
    struct server *server;
    struct summaries schedule;
    uint32_t question; /* the last that was put; any thread may read it, atomically */
    uint32_t news;     /* a futex: counts requests, what members have sent, and their ends */
    bool is_asking, has_had_live;
    uint64_t deadline; /* for the answers */
};

/* False if the port of --metrics cannot be had. Close it in either case. */
bool merging_open(struct merging *merging, struct view *view, struct failure *failure);
void merging_add(struct merging *merging, struct contribution *contribution);
/* The fields of a LINK_RESULTS, and of a LINK_ANSWER. */
void merging_take_results(struct merging *merging, struct contribution *contribution,
                          struct byte_reader *reader);
void merging_take_answer(struct contribution *contribution, struct byte_reader *reader);
/* Its results go on counting, but it has no series of its own any more. With `is_missed`, one stays
   to say that it is down. */
void merging_remove(struct merging *merging, struct contribution *contribution, bool has_failed,
                    bool is_missed);
/* Puts a question if one is due, and uses the answers once they are there. Returns the
   nanoseconds for which there is no more to do, unless there is news. */
uint64_t merging_attend(struct merging *merging);
/* These two need no lock. The second returns at once if there has been news since it last set
   `heard`. */
void merging_tell_news(void *data);
void merging_await_news(struct merging *merging, uint32_t *heard, uint64_t nanoseconds);
/* As view_finish(), once all have been removed. */
bool merging_finish(struct merging *merging);
void merging_close(struct merging *merging);

#endif
