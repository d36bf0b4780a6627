/* Stages a handler's records. Text that follows text joins its record. */
#include "runtime/core/output.h"

#include "runtime/core/sink.h"

_Static_assert(sizeof(struct ptap_piece) + PTAP_STAGE_SIZE <= PTAP_OUTPUT_MAX,
               "the stage is sent at once");
_Static_assert(offsetof(struct ptap_context, piece) + sizeof(struct ptap_piece) ==
                   offsetof(struct ptap_context, stage),
               "a piece and its records are one run of bytes");

static struct ptap_record *record_at(struct ptap_context *context, uint32_t offset)
{
    return (struct ptap_record *)(context->stage + offset);
}

static __attribute__((noinline)) void send_piece(struct ptap_context *context, uint32_t size,
                                                 bool is_last)
{
    static uint32_t runs;
    struct ptap_piece *piece = &context->piece;
    if (!piece->number)
        *piece = (struct ptap_piece){{PTAP_RECORD_PIECE, sizeof *piece - sizeof piece->header},
                                     .writer = context->host.id,
                                     .run = __atomic_add_fetch(&runs, 1, __ATOMIC_RELAXED)};
    piece->size = size;
    piece->is_last = is_last;
    ptap_host_output(context, piece, sizeof *piece + piece->size);
    piece->before =
        ptap_outline_join(piece->before, ptap_records_outline(context->stage, piece->size));
    piece->number = is_last ? 0 : piece->number + 1;
}

void ptap_output_flush(struct ptap_context *context)
{
    uint32_t size = ptap_padded(context->staged);
    context->staged = 0;
    context->text_open = 0;
    if (PTAP_UNLIKELY(context->piece.number))
        send_piece(context, size, true);
    else if (size)
        ptap_host_output(context, context->stage, size);
}

/* An empty record stays, so that the handler's end sends a last piece even if it prints no more. */
static void empty_full_stage(struct ptap_context *context)
{
    send_piece(context, ptap_padded(context->staged), false);
    context->staged = 0;
    ptap_output_commit(context, PTAP_RECORD_TEXT, 0);
}

void *ptap_output_reserve(struct ptap_context *context, size_t size)
{
    if (ptap_padded(context->staged) + sizeof(struct ptap_record) + size > PTAP_STAGE_SIZE)
        empty_full_stage(context);
    return record_at(context, ptap_padded(context->staged)) + 1;
}

void ptap_output_commit(struct ptap_context *context, enum ptap_record_kind kind, size_t size)
{
    uint32_t offset = ptap_padded(context->staged);
    *record_at(context, offset) = (struct ptap_record){kind, size};
    context->staged = offset + sizeof(struct ptap_record) + size;
    context->text_open = 0;
}

void ptap_output_record(struct ptap_context *context, enum ptap_record_kind kind, const void *bytes,
                        size_t size)
{
    if (size > PTAP_RECORD_MAX)
        size = PTAP_RECORD_MAX;
    ptap_copy(ptap_output_reserve(context, size), bytes, size);
    ptap_output_commit(context, kind, size);
}

void ptap_output_gap(struct ptap_context *context, uint32_t outline)
{
    struct ptap_gap gap = ptap_gap_of(outline);
    ptap_output_record(context, gap.header.kind, &gap.outline, gap.header.size);
}

void ptap_sink_to_output(struct ptap_sink *sink, struct ptap_context *context)
{
    sink->next = ptap_text_open(context, 1);
    sink->end = context->stage + PTAP_STAGE_SIZE;
    sink->output = context;
}

void ptap_sink_close(struct ptap_sink *sink)
{
    if (sink->output)
        ptap_text_close(sink->output, sink->next);
    else
        *sink->next = '\0';
}

/* Returns how many of `wanted` bytes fit now: 0 only once a buffer is full. */
static size_t make_room(struct ptap_sink *sink, size_t wanted)
{
    if (sink->next == sink->end && sink->output) {
        ptap_sink_close(sink);
        empty_full_stage(sink->output);
        ptap_sink_to_output(sink, sink->output);
    }
    size_t room = sink->end - sink->next;
    return wanted < room ? wanted : room;
}

void ptap_sink_overflow(struct ptap_sink *sink, const char *bytes, size_t size)
{
    for (size_t part; size && (part = make_room(sink, size)); size -= part) {
        memcpy(sink->next, bytes, part);
        sink->next += part;
        bytes += part;
    }
}

void ptap_sink_repeat(struct ptap_sink *sink, char byte, int64_t count)
{
    for (size_t part; count > 0 && (part = make_room(sink, count)); count -= part) {
        memset(sink->next, byte, part);
        sink->next += part;
    }
}

void ptap_output_text(struct ptap_context *context, const void *bytes, size_t size)
{
    struct ptap_sink sink;
    ptap_sink_to_output(&sink, context);
    ptap_sink_add(&sink, bytes, size);
    ptap_sink_close(&sink);
}

void ptap_output_string(struct ptap_context *context, const char *string)
{
    ptap_output_text(context, string, ptap_measure(string));
}
