/* The output has one open line. A handler that comes in pieces has another of its own, from which
   only whole lines pass to the output's, so that no other thread's text gets into them. */
#include "runner/front/output/lines.h"

#include "support/clock.h"

#define LOSS_MARK " [output lost]\n"
/* What follows a loss and has no newline for so long (in ns) is taken not to be a line. */
#define PATIENCE (5 * 1000000000ULL)

enum {
    MOST_HELD = 64 * 1024 * 1024,
    ROOM_FOR_THE_REST = 64 * 1024, /* of a line, in the file that has its start */
};

struct line_writer {
    struct open_line line;
    struct ptap_piece piece; /* the latest; its `size` counts down as it is read */
};

static void take_text(struct lines *lines, struct open_line *line, const char *bytes, size_t size);

static void lose(struct lines *lines, uint64_t records, uint64_t bytes)
{
    lines->lost_records += records;
    lines->lost_bytes += bytes;
}

/* Hands text on: a writer's to the output's line, and that one's to the view. */
static void pass(struct lines *lines, const struct open_line *from, const char *bytes, size_t size)
{
    if (from != &lines->line) {
        take_text(lines, &lines->line, bytes, size);
        return;
    }
    uint64_t most = lines->view->options->output_file_size ?: size;
    for (size_t done = 0; done < size; done += most)
        view_text(lines->view, bytes + done, size - done < most ? size - done : most);
}

static void empty(struct open_line *line)
{
    if (line->held.capacity > PTAP_OUTPUT_MAX)
        text_release(&line->held);
    text_truncate(&line->held, 0);
    line->records = 0;
}

static void pass_held(struct lines *lines, struct open_line *line)
{
    if (line->held.length)
        pass(lines, line, line->held.bytes, line->held.length);
    empty(line);
}

static void drop_held(struct lines *lines, struct open_line *line)
{
    lose(lines, line->records, line->held.length);
    empty(line);
}

static void start_afresh(struct lines *lines, struct open_line *line)
{
    line->is_broken = line->is_shown = false;
    if (line == &lines->line)
        lines->patience_end = 0;
}

/* Hands on the start of a line ahead of its end. */
static void show(struct lines *lines, struct open_line *line)
{
    if (line == &lines->line && line->held.length) {
        sink_make_room(lines->view->sink, line->held.length + ROOM_FOR_THE_REST);
        line->is_shown = true;
    }
    pass_held(lines, line);
}

/* The line has ended, and not all of it is there. */
static void end_broken(struct lines *lines, struct open_line *line)
{
    drop_held(lines, line);
    if (line->is_shown)
        pass(lines, line, LOSS_MARK, strlen(LOSS_MARK));
    start_afresh(lines, line);
    lines->has_lost_an_end = true;
    if (line != &lines->line)
        end_broken(lines, &lines->line);
}

/* Adds text that does not end the line. A broken line of the output is held too, since what has no
   end is no line, and must not be swallowed. A writer's lasts only as long as its handler. */
static void extend(struct lines *lines, struct open_line *line, const char *bytes, size_t size)
{
    if (!size)
        return;
    if (line->is_shown) {
        pass(lines, line, bytes, size);
    } else if (line->is_broken && line != &lines->line) {
        lose(lines, 1, size);
    } else {
        text_add_bytes(&line->held, bytes, size);
        line->records++;
        if (line->held.length > MOST_HELD)
            show(lines, line);
    }
}

/* Adds the last of a line's text, with its newline. */
static void complete(struct lines *lines, struct open_line *line, const char *bytes, size_t size)
{
    if (!line->is_broken) {
        extend(lines, line, bytes, size);
        pass_held(lines, line);
        start_afresh(lines, line);
        return;
    }
    if (line->is_shown)
        pass(lines, line, bytes, size - 1);
    else
        lose(lines, 1, size);
    end_broken(lines, line);
}

static void take_binary(struct lines *lines, struct open_line *line, const char *bytes, size_t size)
{
    if (line != &lines->line) {
        extend(lines, line, bytes, size);
        return;
    }
    pass_held(lines, line);
    start_afresh(lines, line);
    pass(lines, line, bytes, size);
}

static void take_text(struct lines *lines, struct open_line *line, const char *bytes, size_t size)
{
    if (!size)
        return;
    bool has_zero = memchr(bytes, 0, size);
    if (has_zero || lines->is_binary) {
        lines->is_binary = has_zero || lines->piece || bytes[size - 1] != '\n';
        take_binary(lines, line, bytes, size);
        return;
    }
    const char *end = bytes + size, *first = memchr(bytes, '\n', size);
    if (first) {
        const char *last = memrchr(first, '\n', end - first);
        complete(lines, line, bytes, first + 1 - bytes);
        pass(lines, line, first + 1, last - first);
        bytes = last + 1;
    }
    extend(lines, line, bytes, end - bytes);
}

/* The bits of an outline that end a line of text, in this format. */
static uint32_t endings(const struct lines *lines)
{
    const struct format_operations *format = lines->view->format;
    return PTAP_HAS_NEWLINE | (format->event ? PTAP_HAS_STACK : 0) |
           (format == &text_format ? PTAP_HAS_EVENT : 0);
}

static void take_gap(struct lines *lines, struct open_line *line, uint32_t outline)
{
    if (lines->is_binary)
        return;
    if (outline & endings(lines))
        end_broken(lines, line);
    if (outline & PTAP_HAS_OPEN_TEXT && !(outline >> PTAP_AFTER_OPEN_TEXT & endings(lines)))
        line->is_broken = true;
}

/* A stack, an event or a trace site's message is the end of the line that is open. False if it is
   to be dropped with that. */
static bool take_ending(struct lines *lines, struct open_line *line)
{
    if (line->is_broken) {
        bool is_shown = line->is_shown;
        end_broken(lines, line);
        return is_shown;
    }
    show(lines, line);
    start_afresh(lines, line);
    return line == &lines->line || take_ending(lines, &lines->line);
}

static void begin_piece(struct lines *lines, const struct ptap_piece *piece)
{
    void **known = table_slot_bytes(&lines->writers, &piece->writer, sizeof piece->writer);
    struct line_writer *writer = *known = *known ?: memory_allocate(sizeof *writer);
    if (piece->run != writer->piece.run || piece->number != writer->piece.number + 1) {
        drop_held(lines, &writer->line);
        writer->line.is_broken = lines->is_binary && piece->number;
        take_gap(lines, &writer->line, piece->before);
    }
    writer->piece = *piece;
    lines->piece = writer;
}

bool lines_take_record(struct lines *lines, const struct ptap_record *record)
{
    struct open_line *line = lines->piece ? &lines->piece->line : &lines->line;
    if (record->kind == PTAP_RECORD_TEXT) {
        take_text(lines, line, (const char *)(record + 1), record->size);
        return false;
    }
    if (record->kind == PTAP_RECORD_PIECE &&
        sizeof *record + record->size == sizeof(struct ptap_piece)) {
        begin_piece(lines, (const struct ptap_piece *)record);
        return false;
    }
    uint32_t outline = ptap_record_outline(record);
    if (record->kind == PTAP_RECORD_GAP) {
        take_gap(lines, line, outline);
        return false;
    }
    if (!(outline & endings(lines)) || take_ending(lines, line))
        return true;
    lose(lines, 1, record->size);
    return false;
}

void lines_end_record(struct lines *lines, const struct ptap_record *record)
{
    struct line_writer *writer = lines->piece;
    if (!writer || record->kind == PTAP_RECORD_PIECE)
        return;
    if (writer->piece.size > ptap_record_length(record)) {
        writer->piece.size -= ptap_record_length(record);
        return;
    }
    if (writer->piece.is_last && writer->line.is_broken) {
        drop_held(lines, &writer->line);
        take_gap(lines, &lines->line, PTAP_HAS_OPEN_TEXT);
    } else if (writer->piece.is_last) {
        pass_held(lines, &writer->line);
    }
    lines->piece = NULL;
}

void lines_catch_up(struct lines *lines)
{
    if (lines->piece)
        pass_held(lines, &lines->piece->line);
}

void lines_show(struct lines *lines)
{
    if (!lines->line.held.length)
        return;
    if (lines->line.is_broken && !lines->patience_end)
        lines->patience_end = clock_nanoseconds() + PATIENCE;
    if (!lines->line.is_broken || clock_nanoseconds() >= lines->patience_end)
        show(lines, &lines->line);
}

void lines_finish(struct lines *lines, uint32_t outline)
{
    take_gap(lines, &lines->line, outline);
    if (lines->line.is_broken && lines->has_lost_an_end)
        end_broken(lines, &lines->line);
    pass_held(lines, &lines->line);
    text_release(&lines->line.held);
    TABLE_EACH (entry, &lines->writers) {
        struct line_writer *writer = entry->value;
        drop_held(lines, &writer->line);
        text_release(&writer->line.held);
        free(writer);
    }
    table_release(&lines->writers);
}
