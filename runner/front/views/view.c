/* Hands what a script gives to the chosen format. */
#include "runner/front/views/view.h"
#include "runner/front/views/profile.h"

#include "runner/front/results/rows.h"
#include "runner/front/views/streams.h"
#include "runner/session/report.h"
#include "support/clock.h"
#include "support/file.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LONGEST_LINE = 1024 * 1024,
    MOST_OPEN_SPANS = 100 * 1000,
};

struct open_span {
    char *name;
    int64_t time;
};

typedef VECTOR(struct open_span) span_list;

static const struct format_operations *const formats[] = {
    &text_format,  &json_format,   &folded_format,    &flamegraph_format,
    &pprof_format, &chrome_format, &callgrind_format, &lcov_format,
};

/* `choice` is NAME or NAME:METRIC. */
static const struct format_operations *format_named(const char *choice)
{
    size_t length = strcspn(choice, ":");
    for (size_t index = 0; index < COUNT_OF(formats); index++)
        if (strlen(formats[index]->name) == length && !memcmp(formats[index]->name, choice, length))
            return formats[index];
    return NULL;
}

/* /dev/stdout leads to a regular file if the output is redirected. */
static bool is_stream(const char *path)
{
    struct stat status;
    return strncmp(path, "/dev/std", strlen("/dev/std")) == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

bool view_check_format(const struct runner_options *options, struct failure *failure)
{
    if (!options->format)
        return true;
    const struct format_operations *format = format_named(options->format);
    if (!format)
        return fail(failure,
                    "--format takes text, json, folded, flamegraph, pprof, chrome, callgrind or "
                    "lcov, not '%s'",
                    options->format);
    if (strchr(options->format, ':') && !format->has_one_metric && !format->chooses_files)
        return fail(failure, "--format=%s has every metric, so it takes no name of one",
                    format->name);
    if (format->is_document && options->interval && !options->output_path)
        return fail(failure, "--format=%s makes a file for each --interval, so name them with -o",
                    format->name);
    if (format->is_document && options->interval && is_stream(options->output_path))
        return fail(failure,
                    "--format=%s makes a numbered file for each --interval, so -o cannot be a "
                    "device or a pipe, as %s is; text and json can go there",
                    format->name, options->output_path);
    if (format->is_document && options->output_file_size && !options->interval)
        return fail(failure, "--format=%s makes one document, which -S cannot split", format->name);
    return true;
}

bool view_makes_document(const struct runner_options *options)
{
    return options->format && format_named(options->format)->is_document;
}

bool view_open(struct view *view, struct sink *sink, struct names *names, struct failure *failure)
{
    const struct runner_options *options = sink->options;
    *view = (struct view){.format = options->format ? format_named(options->format) : &text_format,
                          .options = options,
                          .sink = sink,
                          .names = names};
    view->shown_format = view->format;
    view_start_interval(view);
    if (view->format == &flamegraph_format)
        subject_note(&view->subject, options);
    return !view->format->is_binary || !isatty(sink->descriptor) ||
           fail(failure, "--format=%s is not text: name a file with -o", view->format->name);
}

static void send_out(struct view *view)
{
    if (view->out.length)
        sink_write(view->sink, view->out.bytes, view->out.length);
    text_truncate(&view->out, 0);
}

void view_start(struct view *view)
{
    if (view->format->start)
        view->format->start(view);
    send_out(view);
}

static void end_line(struct view *view)
{
    view->format->line(view, text_string(&view->line), view->line.length);
    text_truncate(&view->line, 0);
    send_out(view);
}

void view_text(struct view *view, const char *bytes, size_t size)
{
    if (view->format == &text_format) {
        sink_write(view->sink, bytes, size);
        return;
    }
    if (!view->format->line) {
        file_write_descriptor(STDERR_FILENO, bytes, size);
        return;
    }
    for (const char *end = bytes + size; bytes < end;) {
        const char *newline = memchr(bytes, '\n', end - bytes);
        text_add_bytes(&view->line, bytes, (newline ? newline : end) - bytes);
        bytes = newline ? newline + 1 : end;
        if (newline || view->line.length > LONGEST_LINE)
            end_line(view);
    }
}

static void deliver(struct view *view, const struct view_event *event)
{
    if (view->streamed && !event->record.summary)
        streams_add(view->streamed, event, view->options->most_series);
    if (view->format->event)
        view->format->event(view, event);
    else if (event->record.kind == PTAP_EVENT_STACK)
        profile_add(&view->metrics, event);
    send_out(view);
}

void view_stack(struct view *view, const struct ptap_stack_record *stack, size_t size,
                enum ptap_stack_style style)
{
    struct view_event event = {.record = {.kind = PTAP_EVENT_STACK, .value = 1},
                               .name = "samples",
                               .detail = "count",
                               .stack = {(const char *)stack, size, false}};
    if (view->shown_format == &text_format) {
        if (view->streamed)
            profile_add(view->streamed, &event);
        text_truncate(&view->joined, 0);
        names_print_stack(view->names, stack, size, style, &view->joined);
        view_text(view, text_string(&view->joined), view->joined.length);
        return;
    }
    if (view->line.length)
        end_line(view);
    deliver(view, &event);
}

/* Where a part of a summary is gathered; NULL if it is to be written as anything else is. */
static metric_list *summary_for(struct view *view, unsigned number)
{
    if (!number ||
        (number == PTAP_LAST_SUMMARY && !view->options->interval && !view->options->courier))
        return NULL;
    if (number != view->summary_number)
        metrics_release(&view->summary);
    view->summary_number = number;
    return &view->summary;
}

metric_list view_take_summary(struct view *view, unsigned number)
{
    metric_list summary = *summary_for(view, number);
    view->summary = (metric_list){0};
    return summary;
}

bool view_rows(struct view *view, const char *bytes, size_t size)
{
    struct ptap_rows_record header = {0};
    memcpy(&header, bytes, size < sizeof header ? size : sizeof header);
    return rows_read(summary_for(view, header.summary) ?: &view->rows, bytes, size);
}

static span_list *spans_of(struct view *view, uint32_t tid)
{
    if (view->last_spans && view->last_tid == tid)
        return view->last_spans;
    void **spans = table_slot_bytes(&view->spans, &tid, sizeof tid);
    if (!*spans)
        *spans = memory_allocate(sizeof(span_list));
    view->last_tid = tid;
    return view->last_spans = *spans;
}

/* A longjmp or an exception leaves spans open within the one that ends. */
static void end_span(struct view *view, span_list *spans, const struct view_event *event)
{
    size_t found = spans->count;
    while (found && strcmp(spans->items[found - 1].name, event->name) != 0)
        found--;
    while (found && spans->count >= found) {
        struct open_span span = spans->items[--spans->count];
        struct view_event end = {event->record, span.name,
                                 spans->count < found ? event->detail : "", .depth = spans->count};
        end.record.value = event->record.time - span.time;
        deliver(view, &end);
        free(span.name);
    }
}

static void take_event(struct view *view, struct view_event *event)
{
    bool is_stack = event->record.kind == PTAP_EVENT_STACK;
    metric_list *summary = is_stack ? summary_for(view, event->record.summary) : NULL;
    if (summary) {
        profile_add(summary, event);
        return;
    }
    if (is_stack || (!view->format->event && !view->streamed)) {
        deliver(view, event);
        return;
    }
    /* Threads come and go, so only those that open a span get a list. */
    uint32_t tid = event->record.tid;
    span_list *spans = event->record.kind == PTAP_EVENT_BEGIN ? spans_of(view, tid) : table_get_bytes(&view->spans, &tid, sizeof tid) ?: &(span_list){0};
    event->depth = spans->count;
    if (event->record.kind == PTAP_EVENT_END) {
        end_span(view, spans, event);
        return;
    }
    if (event->record.kind == PTAP_EVENT_BEGIN && spans->count < MOST_OPEN_SPANS)
        VECTOR_PUSH(spans, {memory_string(event->name), event->record.time});
    deliver(view, event);
}

static struct stack put_on_top(struct view *view, struct stack stack, const char *frames,
                               size_t size)
{
    size_t header = sizeof(struct ptap_stack_record);
    text_truncate(&view->joined, 0);
    text_add_bytes(&view->joined,
                   stack.is_named ? (const void *)&(struct ptap_stack_record){0} : stack.bytes,
                   header);
    text_add_bytes(&view->joined, frames, size - size % sizeof(uint64_t));
    if (!stack.is_named)
        text_add_bytes(&view->joined, stack.bytes + header, stack.size - header);
    return (struct stack){view->joined.bytes, view->joined.length, false};
}

bool view_event_with(struct view *view, const char *bytes, size_t size, const struct stack *stack)
{
    struct view_event event = {0};
    const char *strings[PTAP_EVENT_STRINGS];
    size_t done = sizeof event.record;
    for (size_t index = 0; index < COUNT_OF(strings); index++) {
        if (done >= size)
            return false;
        const char *end = bytes[done] ? memchr(bytes + done, 0, size - done) : bytes + done;
        if (!end)
            return false;
        strings[index] = bytes + done;
        done = end + 1 - bytes;
    }
    memcpy(&event.record, bytes, sizeof event.record);
    event.name = strings[0];
    event.detail = strings[1];
    event.stack = (struct stack){strings[2], bytes + done - 1 - strings[2], true};
    if (stack) {
        event.stack = *stack;
    } else if (event.record.stack) {
        event.stack.bytes =
            (const char *)names_known_stack(view->names, event.record.stack, &event.stack.size);
        event.stack.is_named = false;
    }
    if (!event.stack.bytes || event.record.kind >= PTAP_EVENT_KINDS)
        return false;
    if (size - done >= sizeof(uint64_t))
        event.stack = put_on_top(view, event.stack, bytes + done, size - done);
    take_event(view, &event);
    return true;
}

bool view_event(struct view *view, const char *bytes, size_t size)
{
    return view_event_with(view, bytes, size, NULL);
}

void view_switch_file(struct view *view)
{
    if (!view->format->is_document)
        sink_switch_file(view->sink);
}

static bool check_metrics(const struct view *view)
{
    size_t count = 0;
    VECTOR_EACH (metric, &view->metrics)
        count += metric->weights.entries.count;
    if (!count && !view->options->interval)
        report(view->options, SEVERITY_WARNING,
               "the profile is empty: no stack was emitted or printed");
    const char *colon = strchr(view->options->format, ':');
    if (!view->metrics.count || !colon || strcmp(profile_metric(view)->name, colon + 1) == 0)
        return true;
    struct text names = {0};
    VECTOR_EACH (metric, &view->metrics)
        text_add_format(&names, "%s%s", names.length ? ", " : "", metric->name);
    report(view->options, SEVERITY_ERROR,
           "the script has no metric '%s', so the first of its own is shown: %s", colon + 1,
           names.bytes);
    text_release(&names);
    return false;
}

static void write_results(struct view *view)
{
    view->end = clock_nanoseconds();
    if (view->line.length)
        end_line(view);
    if (!view->format->event)
        profile_add_all(&view->metrics, &view->rows);
    if (view->format->finish)
        view->format->finish(view);
    send_out(view);
    sink_flush(view->sink);
}

/* A format that writes each stack as it comes gets an event for each. */
static void show_metric(struct view *view, const struct metric *metric)
{
    if (metric->labels || !view->format->event || view->format == &text_format)
        return metrics_add_one(metric->labels ? &view->rows : &view->metrics, metric);
    struct view_event event = {{.kind = PTAP_EVENT_STACK,
                                .is_gauge = metric->kind == PTAP_METRIC_GAUGE,
                                .pid = getpid(),
                                .tid = getpid(),
                                .time = (int64_t)clock_nanoseconds()},
                               metric->name,
                               .detail = metric->unit};
    TABLE_EACH (entry, &metric->weights) {
        const struct weight *weight = entry->value;
        event.stack = weight->stack;
        event.record.value = weight->value;
        view->format->event(view, &event);
        send_out(view);
    }
}

void view_add_results(struct view *view, const metric_list *results)
{
    VECTOR_EACH (metric, results)
        show_metric(view, metric);
}

static void clear_results(struct view *view)
{
    VECTOR_EACH (metric, &view->metrics)
        metric_clear(metric);
    VECTOR_EACH (metric, &view->rows)
        metric_clear(metric);
    table_release(&view->words);
    arena_release(&view->arena);
}

void view_start_interval(struct view *view)
{
    view->start = clock_nanoseconds();
    if (!view->is_interval)
        view->first_start = view->start;
    view->size_at_start = view->sink->size;
    subject_restart(&view->subject);
}

/* Text ends with the whole run. For that, a gauge has its last value. */
static void remember_interval(struct view *view)
{
    if (view->format != &text_format)
        return;
    VECTOR_EACH (metric, &view->earlier)
        if (metric->kind == PTAP_METRIC_GAUGE)
            metric_clear(metric);
    metrics_add(&view->earlier, &view->metrics);
    metrics_add(&view->earlier, &view->rows);
}

void view_end_interval(struct view *view, metric_list *summary)
{
    metric_list change = {0};
    remember_interval(view);
    if (summary) {
        metrics_add_change(&change, summary, &view->previous);
        metrics_release(&view->previous);
        view->previous = *summary;
        *summary = (metric_list){0};
    }
    view_add_results(view, &change);
    metrics_release(&change);
    view->is_interval = true;
    write_results(view);
    if (view->options->has_file_per_interval)
        sink_end_file(view->sink);
    clear_results(view);
    view_start_interval(view);
    view->start = view->end;
}

/* A run that has failed has no last summary. */
static void end_last_interval(struct view *view)
{
    bool has_summary = view->summary_number == PTAP_LAST_SUMMARY;
    view_end_interval(view, has_summary ? &view->summary : NULL);
    if (view->format != &text_format)
        return;
    metrics_add(&view->earlier, &view->previous);
    view_add_results(view, &view->earlier);
    view->is_interval = false;
    view->start = view->first_start;
    write_results(view);
}

bool view_finish(struct view *view)
{
    if (view->options->interval && !view->options->courier)
        end_last_interval(view);
    else
        write_results(view);
    return (view->format->event || view->format->chooses_files || check_metrics(view)) &&
           !view->has_failed;
}

bool view_finish_with(struct view *view, const metric_list *summary)
{
    if (view->options->interval)
        metrics_add(summary_for(view, PTAP_LAST_SUMMARY), summary);
    else
        view_add_results(view, summary);
    return view_finish(view);
}

void view_release(struct view *view)
{
    TABLE_EACH (entry, &view->spans) {
        span_list *spans = entry->value;
        VECTOR_EACH (span, spans)
            free(span->name);
        VECTOR_RELEASE(spans);
        free(spans);
    }
    metrics_release(&view->metrics);
    metrics_release(&view->rows);
    metrics_release(&view->summary);
    metrics_release(&view->previous);
    metrics_release(&view->earlier);
    free(view->subject.targets);
    VECTOR_RELEASE(&view->frames);
    table_release(&view->spans);
    table_release(&view->words);
    text_release(&view->out);
    text_release(&view->line);
    text_release(&view->joined);
    arena_release(&view->arena);
}
