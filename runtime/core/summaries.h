/* The module's side of a summary (abi/rows.h): marking what belongs to it, and writing rows. */
#ifndef PTAP_RUNTIME_CORE_SUMMARIES_H
#define PTAP_RUNTIME_CORE_SUMMARIES_H

#include "abi/rows.h"
#include "runtime/core/context.h"

struct ptap_metric {
    uint16_t kind, key_count;
    const char *strings[PTAP_METRIC_STRINGS];
};

/* A metric's rows on their way into the stage. No other output may come until they are closed. */
struct ptap_rows {
    struct ptap_context *context;
    const struct ptap_metric *metric;
    char *start, *next, *end;
};

struct ptap_rows ptap_rows_open(struct ptap_context *context, const struct ptap_metric *metric);
/* Writes the labels, of which `note` is the last unless it is NULL. Returns the place after them,
   which has room for `size` bytes; the caller sets `next`. */
char *ptap_rows_start_row(struct ptap_rows *rows, const int64_t *keys, unsigned string_keys,
                          const char *note, size_t size);
void ptap_rows_add_number(struct ptap_rows *rows, const int64_t *keys, unsigned string_keys,
                          const char *note, int64_t number);
void ptap_rows_close(struct ptap_rows *rows);
/* Makes the metric known, so that it has its place in a table even while it has no rows. */
void ptap_rows_declare(struct ptap_context *context, const struct ptap_metric *metric);

/* The last summary has the globals to itself, as an end probe has. */
static inline bool ptap_summary_is_last(void)
{
    return __atomic_load_n(&ptap_status.phase, __ATOMIC_RELAXED) == PTAP_PHASE_ENDING;
}

/* As ptap_lock_ranges(), but also false once the run is stopping. The last summary takes none. */
bool ptap_summary_lock(struct ptap_context *context, struct ptap_lock *locks,
                       const uint32_t *ranges, size_t range_count);

/* These two enclose the part of a summary probe's handler that runs once it has its locks. */

static inline void ptap_summary_enter(struct ptap_context *context)
{
    context->summary = ptap_summary_is_last() ? PTAP_LAST_SUMMARY : ptap_status.summary;
}

static inline void ptap_summary_leave(struct ptap_context *context)
{
    context->summary = 0;
}

/* A module's `end_summary`. */
void ptap_end_summary(struct ptap_context *context);

#endif
