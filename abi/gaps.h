/* What lets the runner drop whole lines only (runner/front/output/lines.h), though records know no
   lines.

   Where records were lost, a PTAP_RECORD_GAP stands in their place. It holds their *outline*: just
   enough to tell whether a line ended among them, and whether they stopped in the middle of one.

   A handler that prints more than its stage holds sends it in *pieces*, between which other
   handlers' records may come. Each piece starts with a PTAP_RECORD_PIECE. */
#ifndef PTAP_ABI_GAPS_H
#define PTAP_ABI_GAPS_H

#include "abi/records.h"

/* The bits of an outline. Whether a stack or an event ends a line depends on the runner's format.
 */
enum {
    PTAP_HAS_NEWLINE = 1,
    PTAP_HAS_STACK = 2,
    PTAP_HAS_EVENT = 4,
    PTAP_HAS_OPEN_TEXT = 8, /* a record of text that does not end with a newline */
    /* The first three are repeated this far up, for what came after the last open text. */
    PTAP_AFTER_OPEN_TEXT = 4,
};

struct ptap_gap {
    struct ptap_record header;
    uint64_t outline;
};

struct ptap_piece {
    struct ptap_record header;
    uint32_t writer; /* its context's id */
    uint32_t run;    /* tells this run of a handler from the writer's others */
    uint32_t number; /* from 0 */
    uint32_t size;   /* of the records that follow */
    uint32_t before; /* the outline of the earlier pieces */
    uint32_t is_last;
};

/* With its header and its padding. */
static inline size_t ptap_record_length(const struct ptap_record *record)
{
    return sizeof *record + (((size_t)record->size + 7) & ~(size_t)7);
}

/* False for those that carry nothing of the script's, and so are not counted when they are lost. */
static inline bool ptap_record_is_output(const struct ptap_record *record)
{
    return record->kind != PTAP_RECORD_GAP && record->kind != PTAP_RECORD_PIECE &&
           (record->kind != PTAP_RECORD_TEXT || record->size);
}

static inline uint32_t ptap_outline_ending(uint32_t ending)
{
    return ending | ending << PTAP_AFTER_OPEN_TEXT;
}

static inline uint32_t ptap_outline_join(uint32_t first, uint32_t second)
{
    return (second & PTAP_HAS_OPEN_TEXT ? first % (1 << PTAP_AFTER_OPEN_TEXT) : first) | second;
}

static inline uint32_t ptap_text_outline(const char *bytes, size_t size)
{
    size_t end = size;
    while (end && bytes[end - 1] != '\n')
        end--;
    if (end < size)
        return PTAP_HAS_OPEN_TEXT | (end ? PTAP_HAS_NEWLINE : 0);
    return end ? ptap_outline_ending(PTAP_HAS_NEWLINE) : 0;
}

static inline bool ptap_snapshot_is_printed(const struct ptap_record *record)
{
    const struct ptap_stack_record *stack = (const void *)(record + 1);
    const struct ptap_snapshot *snapshot = (const void *)(stack + 1);
    size_t header = sizeof *stack + sizeof *snapshot;
    return record->size >= header && record->size - header == snapshot->size;
}

/* It reads no more than the record's size, whatever the record holds. */
static inline uint32_t ptap_record_outline(const struct ptap_record *record)
{
    const struct ptap_event_record *event = (const void *)(record + 1);
    const struct ptap_gap *gap = (const void *)record;
    switch (record->kind) {
    case PTAP_RECORD_TEXT:
        return ptap_text_outline((const char *)(record + 1), record->size);
    case PTAP_RECORD_TRACE:
        return ptap_outline_ending(PTAP_HAS_NEWLINE);
    case PTAP_RECORD_STACK:
        return ptap_outline_ending(PTAP_HAS_STACK);
    case PTAP_RECORD_SNAPSHOT:
        return ptap_snapshot_is_printed(record) ? ptap_outline_ending(PTAP_HAS_STACK) : 0;
    case PTAP_RECORD_EVENT:
        return record->size >= sizeof *event && event->kind != PTAP_EVENT_STACK
                   ? ptap_outline_ending(PTAP_HAS_EVENT)
                   : 0;
    case PTAP_RECORD_GAP:
        return record->size == sizeof gap->outline ? gap->outline : 0;
    default:
        return 0;
    }
}

/* The outline of what one ptap_host_output() was given. A handler's pieces count as one, with the
   last: the runner sees for itself that an earlier one is missing. */
static inline uint32_t ptap_records_outline(const void *records, size_t size)
{
    const struct ptap_piece *piece = records;
    bool is_piece = piece->header.kind == PTAP_RECORD_PIECE;
    if (is_piece && !piece->is_last)
        return 0;
    uint32_t outline = is_piece ? piece->before : 0;
    for (size_t offset = 0; offset < size;) {
        const struct ptap_record *record = (const void *)((const char *)records + offset);
        outline = ptap_outline_join(outline, ptap_record_outline(record));
        offset += ptap_record_length(record);
    }
    return outline;
}

static inline struct ptap_gap ptap_gap_of(uint32_t outline)
{
    return (struct ptap_gap){{PTAP_RECORD_GAP, sizeof(uint64_t)}, outline};
}

#endif
