#include "runner/front/output/summaries.h"

#include "runner/session/report.h"
#include "support/clock.h"

/* Its end may have been lost with other output. */
#define PATIENCE MILLISECONDS(10000)

static void ask(struct front *front, enum server_need need, uint64_t now)
{
    struct summaries *summaries = &front->summaries;
    summaries->count = summaries->count % (PTAP_LAST_SUMMARY / 2 - 1) + 1;
    summaries->awaited = 2 * summaries->count + (need == SERVER_NEEDS_SCRAPE);
    summaries->deadline = now + PATIENCE;
    summaries->is_for_interval = need == SERVER_NEEDS_NOTHING;
    channel_tell(front->supervisor, MESSAGE_SUMMARY, summaries->awaited);
}

/* An interval whose summary is cut becomes a part of the next. */
static void conclude(struct front *front, bool is_whole)
{
    struct summaries *summaries = &front->summaries;
    metric_list summary = view_take_summary(&front->view, summaries->awaited);
    summaries->awaited = 0;
    if (summaries->answer) {
        if (is_whole)
            summaries->answer(&front->view, &summary);
    } else if (!summaries->is_for_interval)
        server_answer(front->server, is_whole ? &summary : NULL);
    else if (is_whole)
        view_end_interval(&front->view, &summary);
    else if (SHARED_GET(front->session->commons.status->phase) == PTAP_PHASE_RUNNING)
        report(front->session->options, SEVERITY_WARNING,
               "an interval's results were not read in time, and count for the next");
    metrics_release(&summary);
}

uint64_t summaries_find_due(struct summaries *summaries, struct view *view, struct server *server,
                            uint64_t milliseconds, enum server_need *need)
{
    uint64_t interval = MILLISECONDS(milliseconds), now = clock_nanoseconds();
    if (interval && !summaries->due) {
        summaries->due = now + interval;
        view_start_interval(view);
    }
    /* Clients go first after an interval, so that neither keeps the other waiting. */
    bool is_due = interval && now >= summaries->due;
    uint64_t next = interval ? summaries->due : UINT64_MAX;
    *need = server && (!is_due || summaries->is_for_interval)
                ? server_take_requests(server, now, &next)
                : SERVER_NEEDS_NOTHING;
    if (*need == SERVER_NEEDS_NOTHING && !is_due)
        return next - now;
    while (is_due && *need == SERVER_NEEDS_NOTHING && summaries->due <= now)
        summaries->due += interval;
    return 0;
}

uint64_t summaries_attend(struct front *front)
{
    struct summaries *summaries = &front->summaries;
    const struct runner_options *options = front->session->options;
    if (!front->started || !runner_has_summaries(options))
        return UINT64_MAX;
    uint64_t now = clock_nanoseconds();
    if (summaries->awaited && now >= summaries->deadline)
        conclude(front, false);
    if (summaries->awaited)
        return summaries->deadline - now;
    enum server_need need;
    uint64_t leisure =
        summaries->take_question
            ? (summaries->take_question(&need) ? 0 : UINT64_MAX)
            : summaries_find_due(summaries, &front->view, front->server, options->interval, &need);
    if (!leisure)
        ask(front, need, now);
    return leisure ?: PATIENCE;
}

bool summaries_end(struct front *front, const char *bytes, size_t size)
{
    struct ptap_summary_end end;
    if (size != sizeof end)
        return false;
    memcpy(&end, bytes, sizeof end);
    if (end.summary && end.summary == front->summaries.awaited)
        conclude(front, !end.is_cut);
    return true;
}
