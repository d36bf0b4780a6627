#include "runtime/core/summaries.h"

#include "runtime/core/control.h"
#include "runtime/core/format_plain.h"
#include "runtime/core/locks.h"
#include "runtime/core/output.h"
#include "runtime/core/strings.h"

/* A row's labels are cut to fit this together, which leaves a record room for the rest. */
#define LABELS_ROOM (40 * 1024)

/* With its zero, once it has been cut to fit `room`. */
static size_t string_size(const char *string, size_t room)
{
    size_t length = ptap_string_length(string);
    return length < room ? length + 1 : room;
}

static char *put_string(char *next, const char *string, size_t room)
{
    size_t size = string_size(string, room);
    memcpy(next, string, size - 1);
    next[size - 1] = 0;
    return next + size;
}

static void start_record(struct ptap_rows *rows, size_t size)
{
    struct ptap_context *context = rows->context;
    struct ptap_rows_record header = {context->summary, rows->metric->kind};
    rows->start = ptap_output_reserve(
        context, sizeof header + PTAP_METRIC_STRINGS * (PTAP_LONGEST_METRIC_STRING + 1) + size);
    rows->end = context->stage + PTAP_STAGE_SIZE;
    *(struct ptap_rows_record *)rows->start = header;
    rows->next = rows->start + sizeof header;
    for (unsigned index = 0; index < PTAP_METRIC_STRINGS; index++)
        rows->next =
            put_string(rows->next, rows->metric->strings[index], PTAP_LONGEST_METRIC_STRING + 1);
}

struct ptap_rows ptap_rows_open(struct ptap_context *context, const struct ptap_metric *metric)
{
    return (struct ptap_rows){.context = context, .metric = metric};
}

void ptap_rows_close(struct ptap_rows *rows)
{
    if (rows->start)
        ptap_output_commit(rows->context, PTAP_RECORD_ROWS, rows->next - rows->start);
}

void ptap_rows_declare(struct ptap_context *context, const struct ptap_metric *metric)
{
    struct ptap_rows rows = ptap_rows_open(context, metric);
    start_record(&rows, 0);
    ptap_rows_close(&rows);
}

char *ptap_rows_start_row(struct ptap_rows *rows, const int64_t *keys, unsigned string_keys,
                          const char *note, size_t size)
{
    unsigned count = rows->metric->key_count;
    size_t room = LABELS_ROOM / (count + 1);
    size += note ? string_size(note, room) : 0;
    for (unsigned index = 0; index < count; index++)
        size += string_keys >> index & 1 ? string_size((const char *)(uintptr_t)keys[index], room)
                                         : PTAP_PLAIN_ROOM;
    if ((size_t)(rows->end - rows->next) < size) {
        ptap_rows_close(rows);
        start_record(rows, size);
    }
    char *next = rows->next;
    for (unsigned index = 0; index < count; index++) {
        if (string_keys >> index & 1) {
            next = put_string(next, (const char *)(uintptr_t)keys[index], room);
        } else {
            next = ptap_put_decimal(next, keys[index]);
            *next++ = 0;
        }
    }
    return note ? put_string(next, note, room) : next;
}

void ptap_rows_add_number(struct ptap_rows *rows, const int64_t *keys, unsigned string_keys,
                          const char *note, int64_t number)
{
    char *next = ptap_rows_start_row(rows, keys, string_keys, note, sizeof number);
    __builtin_memcpy(next, &number, sizeof number);
    rows->next = next + sizeof number;
}

bool ptap_summary_lock(struct ptap_context *context, struct ptap_lock *locks,
                       const uint32_t *ranges, size_t range_count)
{
    if (ptap_summary_is_last() ||
        (ptap_lock_ranges(context, locks, ranges, range_count) && !ptap_is_stopping()))
        return true;
    ptap_unlock_ranges(context, locks, ranges, range_count);
    ptap_status.summary_is_cut = true;
    return false;
}

/* The sites that serve another, as for @entry, would count a call twice. */
static void export_hits(struct ptap_context *context)
{
    static const struct ptap_metric metric = {
        PTAP_METRIC_COUNTER, 1, {"ptap_probe_hits", "probe", "", "How often each probe has fired"}};
    struct ptap_rows rows = ptap_rows_open(context, &metric);
    for (uint32_t index = 0; index < ptap_module.site_count; index++) {
        const struct ptap_site *site = &ptap_module.sites[index];
        uint64_t hits = site->flags & PTAP_SITE_INTERNAL ? 0 : ptap_site_hits(index);
        int64_t name = (int64_t)(uintptr_t)ptap_module.probes[site->probe].name;
        if (hits)
            ptap_rows_add_number(&rows, &name, 1, NULL, (int64_t)hits);
    }
    ptap_rows_close(&rows);
}

void ptap_end_summary(struct ptap_context *context)
{
    ptap_summary_enter(context);
    if (ptap_summary_is_for_scrape(context->summary))
        export_hits(context);
    ptap_output_flush(context);
    struct ptap_summary_end end = {context->summary,
                                   ptap_status.summary_is_cut || ptap_is_stopping()};
    ptap_output_record(context, PTAP_RECORD_SUMMARY_END, &end, sizeof end);
    ptap_output_flush(context);
    ptap_summary_leave(context);
}
