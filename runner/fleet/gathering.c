/* The formats know nothing of members: what one has written is marked with its origin afterwards.
 */
#include "runner/fleet/gathering.h"

#include "runner/fleet/forward.h"
#include "runner/front/views/escape.h"
#include "runner/front/views/profile.h"
#include "runner/link/packets.h"
#include "runner/link/records.h"
#include "support/clock.h"
#include "support/file.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    LONGEST_LINE = 1024 * 1024,
    PID_BITS = 22, /* as in the kernel */
};

/* The origin of one packet's records, which may be a member of the member that sent it. */
struct source {
    struct origin *origin;
    struct text prefix, labels;
    bool is_inner;
};

void origin_add_label(struct text *labels, const char *name, const char *value)
{
    text_add_bytes(labels, name, strlen(name) + 1);
    text_add_bytes(labels, value, strlen(value) + 1);
}

bool gathering_open(struct gathering *gathering, const struct runner_options *options,
                    const char *where, struct failure *failure)
{
    *gathering = (struct gathering){.options = options, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!sink_open(&gathering->sink, options, failure) ||
        !view_open(&gathering->view, &gathering->sink, &gathering->names, failure))
        return false;
    gathering->view.subject.where = where;
    return true;
}

void gathering_add_origin(struct gathering *gathering, struct origin *origin)
{
    origin->contribution.labels = &origin->labels;
    pthread_mutex_lock(&gathering->lock);
    merging_add(&gathering->merging, &origin->contribution);
    pthread_mutex_unlock(&gathering->lock);
}

static void add_lines(struct text *out, const char *prefix, const char *bytes, size_t size)
{
    for (const char *end = bytes + size; bytes < end;) {
        const char *newline = memchr(bytes, '\n', end - bytes) ?: end;
        text_add(out, prefix);
        text_add_bytes(out, bytes, newline - bytes);
        text_add_character(out, '\n');
        bytes = newline + 1;
    }
}

static void add_labels(struct text *out, const struct text *labels)
{
    for (const char *name = text_string(labels), *end = name + labels->length; name < end;) {
        const char *value = name + strlen(name) + 1;
        text_add_character(out, ',');
        escape_json(out, name);
        text_add_character(out, ':');
        escape_json(out, value < end ? value : "");
        name = value < end ? value + strlen(value) + 1 : end;
    }
}

/* What the format has written is lines of text, or one record of JSON. */
static void send_marked(struct view *view, const struct source *source)
{
    struct text *out = &view->out, marked = {0};
    if (view->format == &text_format) {
        add_lines(&marked, source->prefix.bytes, text_string(out), out->length);
    } else if (view->format == &json_format) {
        text_add_bytes(&marked, out->bytes, out->length - strlen("}\n"));
        add_labels(&marked, &source->labels);
        text_add(&marked, "}\n");
    } else {
        text_add_bytes(&marked, text_string(out), out->length);
    }
    if (marked.length)
        sink_write(view->sink, marked.bytes, marked.length);
    text_truncate(out, 0);
    text_release(&marked);
}

static void take_line(struct view *view, const struct source *source, struct byte_reader *reader)
{
    size_t size;
    const char *bytes = packet_read_bytes(reader, &size);
    if (reader->failed)
        return;
    if (view->format->line) {
        view->format->line(view, bytes, size);
        send_marked(view, source);
        return;
    }
    struct text line = {0};
    add_lines(&line, source->prefix.bytes, size ? bytes : "\n", size ?: 1);
    view_text(view, line.bytes, line.length);
    text_release(&line);
}

/* On one timeline, each host's processes need numbers of their own, and all need one clock. */
static void place_on_timeline(struct view *view, const struct source *source,
                              struct ptap_event_record *record)
{
    struct origin *origin = source->origin;
    uint32_t pid = record->pid;
    void **is_named = table_slot_bytes(&origin->processes, &pid, sizeof pid);
    record->pid += origin->number << PID_BITS;
    record->tid += origin->number << PID_BITS;
    record->time = (int64_t)((uint64_t)record->time + origin->clock_offset);
    if (*is_named)
        return;
    *is_named = origin;
    char *name = memory_format("%s%" PRIu32, source->prefix.bytes, pid);
    chrome_name_process(view, record->pid, name);
    free(name);
}

static void take_event(struct view *view, const struct source *source, struct byte_reader *reader)
{
    struct view_event event = {.stack.is_named = true};
    uint64_t kind = packet_read_number(reader);
    event.record.kind = kind;
    event.record.pid = packet_read_number(reader);
    event.record.tid = packet_read_number(reader);
    event.record.time = (int64_t)packet_read_number(reader);
    event.record.value = (int64_t)packet_read_number(reader);
    event.depth = packet_read_number(reader);
    event.name = packet_read_word(reader);
    event.detail = packet_read_word(reader);
    event.stack.bytes = packet_read_bytes(reader, &event.stack.size);
    if ((reader->failed |= kind >= PTAP_EVENT_KINDS))
        return;
    if (view->format == &chrome_format)
        place_on_timeline(view, source, &event.record);
    if (view->format->event)
        view->format->event(view, &event);
    else if (event.record.kind == PTAP_EVENT_STACK)
        profile_add(&view->metrics, &event);
    send_marked(view, source);
}

static void add_origin(struct source *source, const char *name, const char *labels, size_t size)
{
    escape_plain(&source->prefix, name);
    text_add(&source->prefix, ": ");
    text_add_bytes(&source->labels, labels, size);
}

static void take_live(struct merging *merging, struct origin *origin, struct byte_reader *reader)
{
    origin->clock_offset = (int64_t)(packet_read_number(reader) - clock_offset_of_day());
    uint64_t period = packet_read_number(reader);
    merging->options.sample_period = merging->options.sample_period ?: period;
    merging->has_had_live = origin->contribution.is_live = true;
}

/* A member's members send their results once each, so those add up instead of replacing. */
static void take_results(struct merging *merging, const struct source *source,
                         struct byte_reader *reader)
{
    struct contribution inner = {0};
    merging_take_results(merging, source->is_inner ? &inner : &source->origin->contribution,
                         reader);
    merging_remove(merging, &inner, false, false);
}

static void take_record(struct gathering *gathering, struct source *source,
                        struct byte_reader *reader)
{
    struct view *view = &gathering->view;
    size_t size;
    switch (packet_read_number(reader)) {
    case LINK_LIVE:
        take_live(&gathering->merging, source->origin, reader);
        break;
    case LINK_RESULTS:
        take_results(&gathering->merging, source, reader);
        break;
    case LINK_ANSWER:
        merging_take_answer(&source->origin->contribution, reader);
        break;
    case LINK_DOCUMENT: {
        const char *bytes = packet_read_bytes(reader, &size);
        if (!(reader->failed |= view->format != &lcov_format))
            sink_write(view->sink, bytes, size);
        break;
    }
    case LINK_LINE:
        take_line(view, source, reader);
        break;
    case LINK_EVENT:
        take_event(view, source, reader);
        break;
    case LINK_ORIGIN: {
        const char *name = packet_read_word(reader), *labels = packet_read_bytes(reader, &size);
        reader->failed |= source->is_inner;
        source->is_inner = true;
        add_origin(source, name, labels, size);
        break;
    }
    default:
        reader->failed = true;
    }
}

static void pass_on(struct gathering *gathering, const struct origin *origin, const char *bytes,
                    size_t size)
{
    struct text records = {0};
    packet_add_number(&records, LINK_ORIGIN);
    packet_add_string(&records, origin->name);
    packet_add_bytes(&records, text_string(&origin->labels), origin->labels.length);
    text_add_bytes(&records, bytes, size);
    sink_write(&gathering->sink, records.bytes, records.length);
    text_release(&records);
}

bool gathering_take_records(struct gathering *gathering, struct origin *origin, const char *bytes,
                            size_t size)
{
    struct byte_reader reader = packet_reader(bytes, size);
    struct source source = {.origin = origin};
    add_origin(&source, origin->name, text_string(&origin->labels), origin->labels.length);
    if (size && *bytes == LINK_LIVE)
        __atomic_store_n(&origin->is_live, true, __ATOMIC_SEQ_CST);
    pthread_mutex_lock(&gathering->lock);
    if (gathering->options->courier)
        pass_on(gathering, origin, bytes, size);
    else
        while (reader.at < reader.end && !reader.failed)
            take_record(gathering, &source, &reader);
    sink_flush(&gathering->sink);
    pthread_mutex_unlock(&gathering->lock);
    merging_tell_news(&gathering->merging);
    text_release(&source.prefix);
    text_release(&source.labels);
    return !reader.failed;
}

/* A reader of standard output that has gone ends the run, even if all the output was a command's.
 */
static void write_lines(struct gathering *gathering, struct origin *origin,
                        enum origin_stream stream, size_t size)
{
    struct text *open = &origin->open_lines[stream], lines = {0};
    const struct runner_options *options = gathering->options;
    char *prefix = memory_format("%s: ", origin->name);
    add_lines(&lines, prefix, open->bytes, size);
    pthread_mutex_lock(&gathering->lock);
    if (stream == ORIGIN_OUTPUT && !options->output_path && !options->courier) {
        sink_write(&gathering->sink, lines.bytes, lines.length);
        sink_flush(&gathering->sink);
    } else {
        file_write_descriptor(stream == ORIGIN_OUTPUT ? STDOUT_FILENO : STDERR_FILENO, lines.bytes,
                              lines.length);
    }
    pthread_mutex_unlock(&gathering->lock);
    memmove(open->bytes, open->bytes + size, open->length - size);
    text_truncate(open, open->length - size);
    text_release(&lines);
    free(prefix);
}

void gathering_take_text(struct gathering *gathering, struct origin *origin,
                         enum origin_stream stream, const char *bytes, size_t size)
{
    struct text *open = &origin->open_lines[stream];
    const char *last = memrchr(bytes, '\n', size);
    text_add_bytes(open, bytes, size);
    if (last)
        write_lines(gathering, origin, stream, open->length - (bytes + size - last - 1));
    else if (open->length > LONGEST_LINE)
        write_lines(gathering, origin, stream, open->length);
}

void gathering_start(struct gathering *gathering)
{
    struct text records = {0};
    forward_add_live(&records, 0);
    if (gathering->options->courier)
        packet_ask(gathering->options->courier, PACKET_RECORDS, records.bytes, records.length,
                   NULL);
    text_release(&records);
}

void gathering_end_origin(struct gathering *gathering, struct origin *origin, bool has_failed,
                          bool is_missed)
{
    pthread_mutex_lock(&gathering->lock);
    merging_remove(&gathering->merging, &origin->contribution, has_failed, is_missed);
    pthread_mutex_unlock(&gathering->lock);
    for (enum origin_stream stream = 0; stream < ORIGIN_STREAMS; stream++) {
        if (origin->open_lines[stream].length)
            write_lines(gathering, origin, stream, origin->open_lines[stream].length);
        text_release(&origin->open_lines[stream]);
    }
    text_release(&origin->labels);
    table_release(&origin->processes);
}

uint64_t gathering_attend(struct gathering *gathering)
{
    pthread_mutex_lock(&gathering->lock);
    uint64_t leisure = merging_attend(&gathering->merging);
    pthread_mutex_unlock(&gathering->lock);
    return leisure;
}

uint32_t gathering_question(const struct gathering *gathering)
{
    return __atomic_load_n(&gathering->merging.question, __ATOMIC_SEQ_CST);
}

void gathering_switch_file(struct gathering *gathering)
{
    pthread_mutex_lock(&gathering->lock);
    view_switch_file(&gathering->view);
    pthread_mutex_unlock(&gathering->lock);
}

bool gathering_is_broken(const struct gathering *gathering)
{
    return __atomic_load_n(&gathering->sink.error, __ATOMIC_RELAXED);
}

bool gathering_finish(struct gathering *gathering)
{
    const struct sink *sink = &gathering->sink;
    bool is_sound = gathering->options->courier || gathering->view.format == &lcov_format ||
                    merging_finish(&gathering->merging);
    if (!sink->error || sink->error == EPIPE)
        return is_sound;
    report(gathering->options, SEVERITY_ERROR, "cannot write %s: %s", sink_name(sink),
           strerror(sink->error));
    return false;
}

bool gathering_close(struct gathering *gathering)
{
    struct failure failure;
    merging_close(&gathering->merging);
    bool is_closed = sink_close(&gathering->sink, &failure);
    if (!is_closed)
        report(gathering->options, SEVERITY_ERROR, "%s", failure.message);
    view_release(&gathering->view);
    names_release(&gathering->names);
    return is_closed;
}
