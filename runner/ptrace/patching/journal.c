/* The journal's record of plans: making it, reading it, and undoing what it tells of. It is in the
   target's memory, so nothing that is read from it is trusted. */
#include "runner/ptrace/patching/journal.h"

#include "binary/elf/slack.h"
#include "runner/ptrace/patching/canvas.h"
#include "runner/ptrace/space/layout.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/threads/records.h"
#include "support/proc/pages.h"

#include <string.h>

static void cut(const uint8_t *patched, size_t offset, size_t size, struct journal_pieces *pieces)
{
    for (struct journal_piece piece = {0}; size > 0; offset += piece.size, size -= piece.size) {
        piece.offset = offset;
        piece.size = size < sizeof piece.bytes ? size : sizeof piece.bytes;
        if (patched)
            memcpy(piece.bytes, patched + offset, piece.size);
        VECTOR_PUSH(pieces, piece);
    }
}

void journal_cut_pieces(const struct plan *plan, const uint8_t *patched,
                        struct journal_pieces *pieces)
{
    VECTOR_EACH (window, &plan->windows) {
        struct ptap_range ranges[WINDOW_MOST_PIECES];
        size_t count = window_pieces(window, ranges);
        for (const struct ptap_range *range = ranges; range < ranges + count; range++)
            cut(patched, range->start - plan->start, range->end - range->start, pieces);
    }
}

static bool is_like_stubs(const struct loaded_region *region)
{
    return region && region->executable && !region->writable && !*region->path;
}

/* The range may have been unmapped since, and the program may have put something of its own there.
 */
static void add_memory(const struct space *space, struct journal *journal, struct ptap_range range)
{
    const struct loaded_region *region = space_region_at(space, range.start);
    if (range.start < range.end &&
        (region_is_commons(region) || (is_like_stubs(region) && range.end <= region->end)))
        VECTOR_PUSH(&journal->memory, range);
}

static void add_plan(struct journal *journal, struct canvas *canvas, uint64_t address,
                     const struct journal_entry *entry)
{
    struct journal_plan plan = {.range = entry->range};
    struct journal_piece piece;
    const uint8_t *bytes;
    for (uint64_t at = sizeof *entry; entry->size - at >= sizeof piece &&
                                      (bytes = canvas_view(canvas, address + at, sizeof piece));
         at += sizeof piece) {
        memcpy(&piece, bytes, sizeof piece);
        if (piece.size <= sizeof piece.bytes &&
            (uint64_t)piece.offset + piece.size <= plan.range.end - plan.range.start)
            VECTOR_PUSH(&plan.pieces, piece);
    }
    VECTOR_PUSH(&journal->plans, plan);
    VECTOR_PUSH(&journal->code, plan.range);
}

static void read_entries(const struct space *space, struct journal *journal, uint64_t start,
                         uint64_t end)
{
    struct canvas canvas = {.space = space};
    struct journal_entry entry;
    for (const uint8_t *bytes;
         end - start >= sizeof entry && (bytes = canvas_view(&canvas, start, sizeof entry));
         start += entry.size) {
        memcpy(&entry, bytes, sizeof entry);
        if (entry.size < sizeof entry || entry.size > end - start)
            break;
        if (entry.kind == JOURNAL_MEMORY)
            add_memory(space, journal, entry.range);
        else if (entry.kind == JOURNAL_CODE && entry.range.start < entry.range.end)
            add_plan(journal, &canvas, start, &entry);
    }
    canvas_finish(&canvas);
}

/* The kernel joins regions that touch, so a heading may be on any page. */
static void read_region(const struct space *space, struct journal *journal,
                        const struct loaded_region *region)
{
    struct journal_heading heading;
    for (uint64_t page = region->start;
         page < region->end && space_read(space, page, &heading, sizeof heading);
         page += page_size()) {
        if (heading.magic != JOURNAL_MAGIC || heading.address != page ||
            heading.region.end < page + page_size() || heading.region.end > region->end)
            continue;
        add_memory(space, journal, heading.region);
        add_memory(space, journal, heading.commons);
        read_entries(space, journal, page + sizeof heading, heading.region.end);
        page = heading.region.end - page_size();
    }
}

static int compare_starts(const void *left, const void *right)
{
    const struct ptap_range *first = left, *second = right;
    return (first->start > second->start) - (first->start < second->start);
}

static int compare_plans(const void *left, const void *right)
{
    const struct journal_plan *first = left, *second = right;
    return compare_starts(&first->range, &second->range);
}

static void merge(struct journal_ranges *ranges)
{
    size_t kept = 0;
    VECTOR_SORT(ranges, compare_starts);
    VECTOR_EACH (range, ranges) {
        struct ptap_range *last = kept ? &ranges->items[kept - 1] : NULL;
        if (last && range->start < last->end)
            last->end = range->end > last->end ? range->end : last->end;
        else
            ranges->items[kept++] = *range;
    }
    ranges->count = kept;
}

void journal_read(const struct space *space, struct journal *journal)
{
    bool has_commons = false;
    VECTOR_EACH (region, &space->map.regions)
        has_commons |= region_is_commons(region);
    VECTOR_EACH (region, &space->map.regions)
        if (has_commons && is_like_stubs(region))
            read_region(space, journal, region);
    VECTOR_SORT(&journal->plans, compare_plans);
    merge(&journal->code);
    merge(&journal->memory);
}

bool journal_ranges_have(const struct journal_ranges *ranges, uint64_t address)
{
    size_t count = COUNT_UP_TO(ranges, start, address);
    return count && address < ranges->items[count - 1].end;
}

/* One of the journal's ranges of code, as the space has it and as the file does. */
struct stretch {
    uint64_t start;
    uint8_t *code;
    const uint8_t *original;
};

static size_t offset_in(const struct stretch *stretch, const struct journal_plan *plan,
                        const struct journal_piece *piece)
{
    return plan->range.start - stretch->start + piece->offset;
}

/* Whether each of the plan's bytes is the file's or, with `or_patched`, the plan's own. */
static bool has_only_known_bytes(const struct stretch *stretch, const struct journal_plan *plan,
                                 bool or_patched)
{
    VECTOR_EACH (piece, &plan->pieces)
        for (size_t byte = 0, at = offset_in(stretch, plan, piece); byte < piece->size;
             byte++, at++)
            if (stretch->code[at] != stretch->original[at] &&
                !(or_patched && stretch->code[at] == piece->bytes[byte]))
                return false;
    return true;
}

static void undo(const struct stretch *stretch, const struct journal_plan *plan,
                 struct canvas *canvas)
{
    VECTOR_EACH (piece, &plan->pieces) {
        size_t at = offset_in(stretch, plan, piece);
        if (memcmp(stretch->code + at, stretch->original + at, piece->size) == 0)
            continue;
        memcpy(stretch->code + at, stretch->original + at, piece->size);
        canvas_touch(canvas, stretch->start + at, piece->size);
    }
}

/* Plans that overlap are taken out in one write. A plan that was replaced may share some bytes with
   its successor, so all are looked at before any is undone. */
static bool take_out_range(struct journal *journal, struct canvas *canvas, struct ptap_range range)
{
    const struct mapping *mapping = mapping_at(canvas->space, range.start);
    if (!mapping) {
        const struct loaded_region *region = space_region_at(canvas->space, range.start);
        return !region || !region->executable;
    }
    /* What such an object had before the jumps is not known. */
    if (loaded_is_from_memory(mapping->object->binary))
        return false;
    size_t size = range.end - range.start, available = 0;
    struct stretch stretch = {.start = range.start,
                              .original =
                                  binary_bytes_with_slack(mapping->object->binary,
                                                          range.start - mapping->bias, &available)};
    if (!stretch.original || available < size ||
        !(stretch.code = canvas_view(canvas, range.start, size)))
        return false;
    struct journal_plan *plans = journal->plans.items;
    size_t first = COUNT_BELOW(&journal->plans, range.start, range.start);
    size_t end = COUNT_BELOW(&journal->plans, range.start, range.end);
    bool is_whole = true;
    for (size_t index = first; index < end; index++)
        plans[index].is_untouched = has_only_known_bytes(&stretch, &plans[index], true);
    for (size_t index = first; index < end; index++)
        if (plans[index].is_untouched)
            undo(&stretch, &plans[index], canvas);
    for (size_t index = first; index < end; index++)
        is_whole &= has_only_known_bytes(&stretch, &plans[index], false);
    return is_whole;
}

bool journal_take_out(struct journal *journal, struct canvas *canvas)
{
    bool is_whole = true;
    VECTOR_EACH (range, &journal->code)
        is_whole &= take_out_range(journal, canvas, *range);
    return is_whole;
}

void journal_release(struct journal *journal)
{
    VECTOR_EACH (plan, &journal->plans)
        VECTOR_RELEASE(&plan->pieces);
    VECTOR_RELEASE(&journal->plans);
    VECTOR_RELEASE(&journal->code);
    VECTOR_RELEASE(&journal->memory);
}
