/* Stacks that the hub would only add up are added up here first, and named once. */
#include "runner/fleet/forward.h"

#include "runner/front/http/profiles.h"
#include "runner/front/http/prometheus.h"
#include "runner/front/results/rows.h"
#include "runner/front/views/frames.h"
#include "runner/front/views/places.h"
#include "runner/front/views/profile.h"
#include "runner/front/views/view.h"
#include "runner/link/packets.h"
#include "runner/link/records.h"
#include "support/clock.h"

static struct {
    const struct session *session;
    uint32_t question; /* the last that was taken up */
    metric_list streamed;
    metric_list own;        /* of the last scrape */
    metric_list documented; /* the summary of the last document */
} member;

void forward_add_live(struct text *records, uint64_t sample_period)
{
    packet_add_number(records, LINK_LIVE);
    packet_add_number(records, clock_offset_of_day());
    packet_add_number(records, sample_period);
}

static void start(struct view *view)
{
    forward_add_live(&view->out, profiles_sample_period(member.session));
}

static void write_line(struct view *view, const char *bytes, size_t size)
{
    packet_add_number(&view->out, LINK_LINE);
    packet_add_bytes(&view->out, bytes, size);
}

/* Run-time addresses differ from process to process, and would keep equal stacks from merging. */
static void add_stack(struct view *view, struct stack stack, bool has_addresses)
{
    struct text frames = {0};
    if (stack.is_named || !stack.size) /* The end of a span has none. */
        text_add_bytes(&frames, stack.bytes, stack.size);
    else
        frames_list(view_frames(view, stack), place_of_stack(stack), has_addresses, &frames);
    packet_add_bytes(&view->out, text_string(&frames), frames.length);
    text_release(&frames);
}

static void add_event(struct view *view, const struct view_event *event)
{
    const struct ptap_event_record *record = &event->record;
    const uint64_t numbers[] = {LINK_EVENT,   record->kind,  record->pid, record->tid,
                                record->time, record->value, event->depth};
    for (size_t index = 0; index < COUNT_OF(numbers); index++)
        packet_add_number(&view->out, numbers[index]);
    packet_add_string(&view->out, event->name);
    packet_add_string(&view->out, event->detail);
    add_stack(view, event->stack, true);
}

static void write_event(struct view *view, const struct view_event *event)
{
    const struct format_operations *shown = view->shown_format;
    bool is_stack = event->record.kind == PTAP_EVENT_STACK;
    if (is_stack && (!shown->event || shown == &text_format))
        profile_add(&view->metrics, event);
    else if (shown == &chrome_format && !event->record.time && !event->stack.is_named)
        shown->event(view, event); /* a printed stack, which goes to standard error */
    else if (shown->event)
        add_event(view, event);
}

static void add_metric(struct view *view, const struct metric *metric)
{
    packet_add_number(&view->out, metric->labels != NULL);
    if (metric->labels) {
        struct text rows = {0};
        rows_write(&rows, metric);
        packet_add_bytes(&view->out, rows.bytes, rows.length);
        text_release(&rows);
        return;
    }
    packet_add_string(&view->out, metric->name);
    packet_add_string(&view->out, metric->unit);
    packet_add_number(&view->out, metric->kind);
    packet_add_number(&view->out, metric->weights.entries.count);
    TABLE_EACH (entry, &metric->weights) {
        const struct weight *weight = entry->value;
        add_stack(view, weight->stack, false);
        packet_add_number(&view->out, weight->value);
    }
}

static void add_results(struct view *view, enum link_results kind, const metric_list *list)
{
    bool has_stacks = kind != RESULTS_EXPORTED;
    size_t count = 0;
    VECTOR_EACH (metric, list)
        count += has_stacks || metric->labels;
    packet_add_number(&view->out, LINK_RESULTS);
    packet_add_number(&view->out, kind);
    packet_add_number(&view->out, count);
    VECTOR_EACH (metric, list)
        if (has_stacks || metric->labels)
            add_metric(view, metric);
}

static void add_streamed(struct view *view)
{
    metrics_add(&view->metrics, &view->rows);
    add_results(view, RESULTS_STREAMED, &view->metrics);
    metrics_release(&view->metrics);
    metrics_release(&view->rows);
}

static void add_profile(struct view *view, metric_list *summary)
{
    metrics_add(summary, &member.streamed);
    add_results(view, RESULTS_PROFILE, summary);
}

static void add_scrape(struct view *view, const metric_list *summary)
{
    metric_list own = {0};
    prometheus_add_own(&own, &member.own, member.session, summary, &member.streamed);
    add_results(view, RESULTS_EXPORTED, summary);
    add_results(view, RESULTS_OWN, &own);
    metrics_release(&member.own);
    member.own = own;
}

/* It is made from the traced files, which only this machine has, and has what was counted since the
   last one. */
static void add_document(struct view *view, const metric_list *summary)
{
    metrics_add_change(&view->metrics, summary, &member.documented);
    metrics_release(&member.documented);
    metrics_add(&member.documented, summary);
    view->shown_format->finish(view);
    metrics_release(&view->metrics);
    struct text document = view->out;
    view->out = (struct text){0};
    packet_add_number(&view->out, LINK_DOCUMENT);
    packet_add_bytes(&view->out, text_string(&document), document.length);
    text_release(&document);
}

static bool take_question(enum server_need *need)
{
    uint32_t question = __atomic_load_n(member.session->options->question, __ATOMIC_SEQ_CST);
    bool is_new = question != member.question;
    member.question = question;
    *need = question % SERVER_NEED_KINDS;
    return is_new;
}

static void answer(struct view *view, metric_list *summary)
{
    enum server_need need = member.question % SERVER_NEED_KINDS;
    if (need == SERVER_NEEDS_SCRAPE) {
        add_scrape(view, summary);
    } else if (need == SERVER_NEEDS_SUMMARY) {
        add_profile(view, summary);
    } else if (view->shown_format == &lcov_format) {
        add_document(view, summary);
    } else {
        add_streamed(view);
        add_results(view, RESULTS_SUMMARY, summary);
    }
    packet_add_number(&view->out, LINK_ANSWER);
    packet_add_number(&view->out, member.question);
    sink_write(view->sink, view->out.bytes, view->out.length);
    text_truncate(&view->out, 0);
    sink_flush(view->sink);
}

/* A run that has failed has no last summary, and the one before stands. */
static void finish(struct view *view)
{
    bool has_summary = view->summary_number == PTAP_LAST_SUMMARY;
    metric_list summary = view_take_summary(view, PTAP_LAST_SUMMARY);
    if (view->shown_format == &lcov_format) {
        add_document(view, &summary);
    } else {
        add_streamed(view);
        if (has_summary)
            add_results(view, RESULTS_SUMMARY, &summary);
        if (view->streamed)
            add_profile(view, &summary);
    }
    metrics_release(&summary);
}

void forward_open(struct front *front)
{
    static const struct format_operations format = {.name = "forward",
                                                    .is_document = true,
                                                    .start = start,
                                                    .line = write_line,
                                                    .event = write_event,
                                                    .finish = finish};
    member.session = front->session;
    front->view.format = &format;
    front->view.streamed = front->session->options->metrics_address ? &member.streamed : NULL;
    front->summaries.take_question = take_question;
    front->summaries.answer = answer;
}

void forward_close(void)
{
    metrics_release(&member.streamed);
    metrics_release(&member.documented);
    metrics_release(&member.own);
}
