/* The body of a PACKET_RECORDS: records, each a kind and then the fields that are listed here. */
#ifndef PTAP_RUNNER_LINK_RECORDS_H
#define PTAP_RUNNER_LINK_RECORDS_H

enum link_record {
    /* The probes are in place. What to add to the times of events to get the time of day; and the
       nanoseconds between samples, or 0. */
    LINK_LIVE,
    /* Bytes, without their newline. */
    LINK_LINE,
    /* Kind, pid, tid, time, value, depth, name, detail; and a stack, from frames_list() or of
     * names.
     */
    LINK_EVENT,
    /* An enum link_results, and how many metrics follow. Each is true and a PTAP_RECORD_ROWS; or
       false, a name, a unit, a kind, and how many pairs of a stack and a value follow. */
    LINK_RESULTS,
    /* The question whose results are complete. */
    LINK_ANSWER,
    /* Bytes of a format whose documents merge by standing one after the other. */
    LINK_DOCUMENT,
    /* The rest of the packet is from a member of this member. Its name, and its labels. */
    LINK_ORIGIN,
};

/* Each but the last is since the run's start, and replaces the one that was sent before. */
enum link_results {
    RESULTS_SUMMARY,
    RESULTS_PROFILE,  /* that, and the stacks that were emitted as the run went */
    RESULTS_EXPORTED, /* for /metrics: the summary's rows */
    RESULTS_OWN,      /* and the series that ptap adds */
    RESULTS_STREAMED, /* what was emitted outside summaries, and has not been sent yet */
};

#endif
