/* A jump that is copied to another address leads nowhere, so a copy gets back the bytes of the
   file, and is then patched as a piece of its own. A copy is looked for at the start of a region,
   and must begin with a page of a probed file or with a probed function.

   An anonymous copy of whole pages is most likely about to be moved over the code itself. It is a
   "spare", and gets no jumps of its own, which would be fatal there if ptap were killed meanwhile.
 */
#include "runner/ptrace/patching/copies.h"

#include "binary/elf/slack.h"
#include "runner/patch/mapping/drawing.h"
#include "runner/ptrace/patching/unsharing.h"
#include "runner/ptrace/patching/whereabouts.h"
#include "runner/ptrace/space/layout.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/threads/records.h"

#include <string.h>

#define HUGE_PAGE_SIZE (page_size() * (page_size() / sizeof(uint64_t)))

enum {
    SAMPLE_SIZE = 64,
    LEAST_SIZE = 32, /* that is taken for a copy though it has no jump of ptap's */
    MALLOC_HEADER_SIZE = 2 * sizeof(size_t),
};

struct search {
    struct space *space;
    const struct loaded_region *region;
    struct injection *injection; /* or NULL */
    uint64_t start;
    bool is_for_spares; /* only the pages are tried with which a move of code begins */
    uint8_t sample[SAMPLE_SIZE];
    /* What has been found. */
    const struct mapping *source;
    struct ptap_range code; /* in the addresses of the source's file */
};

static bool shares_a_word(const uint8_t *left, const uint8_t *right)
{
    for (size_t at = 0; at < SAMPLE_SIZE; at += sizeof(uint64_t))
        if (memcmp(left + at, right + at, sizeof(uint64_t)) == 0)
            return true;
    return false;
}

static bool starts_with(const struct search *search, const struct mapping *source, uint64_t address,
                        size_t size, bool is_probed)
{
    uint8_t bytes[SAMPLE_SIZE];
    const uint8_t *original = BINARY_OBJECT(source->object->binary, address, size, uint8_t);
    if (!original || (!is_probed && !shares_a_word(original, search->sample)))
        return false;
    if (memcmp(original, search->sample, size) == 0)
        return size >= LEAST_SIZE;
    if (!source->active.count)
        return false;
    patches_undraw(source, source->bias + address, memcpy(bytes, search->sample, size), size);
    return memcmp(original, bytes, size) == 0 &&
           space_read(search->space, source->bias + address, bytes, size) &&
           memcmp(bytes, search->sample, size) == 0;
}

/* Returns how many bytes are a copy of those at `address`. With `cleans`, the jumps are taken out
   of them, and 0 means that this has failed. */
static uint64_t compare(const struct search *search, const struct mapping *source, uint64_t address,
                        uint64_t most, bool cleans)
{
    uint8_t copy[PTAP_PAGE_SIZE], live[PTAP_PAGE_SIZE], clean[PTAP_PAGE_SIZE];
    uint64_t done = 0;
    for (size_t same = sizeof copy; same == sizeof copy && done < most; done += same) {
        uint64_t from = source->bias + address + done, to = search->start + done;
        size_t size = most - done < sizeof copy ? most - done : sizeof copy;
        size = space_read_some(search->space, to, copy, size);
        size = space_read_some(search->space, from, live, size);
        uint64_t skipped =
            address + done < source->code.start ? source->code.start - address - done : 0;
        memcpy(clean, live, size);
        if (skipped < size)
            patches_undraw(source, from + skipped, clean + skipped, size - skipped);
        for (same = 0; same < size && (copy[same] == live[same] || copy[same] == clean[same]);)
            same++;
        if (!cleans || memcmp(copy, clean, same) == 0)
            continue;
        if (search->region->shared &&
            !(search->injection && unsharing_do(search->injection, to, to + same)))
            return 0;
        if (!space_write(search->space, to, clean, same))
            return 0;
    }
    return done;
}

/* Several pages may start alike, so the longest match is kept. */
static void consider(struct search *search, const struct mapping *source, uint64_t address)
{
    uint64_t room = search->region->end - search->start, left = source->code.end - address;
    uint64_t size = compare(search, source, address, room < left ? room : left, false);
    if (size > search->code.end - search->code.start && address + size > source->code.start) {
        search->source = source;
        search->code = (struct ptap_range){address, address + size};
    }
}

static uint64_t next_huge_page(uint64_t address)
{
    return (address + HUGE_PAGE_SIZE - 1) & -(uint64_t)HUGE_PAGE_SIZE;
}

static void search_for_spare(struct search *search, const struct mapping *source)
{
    const struct object *object = source->object;
    const uint64_t pages[] = {object->start & ~IN_PAGE, object->code_start & ~IN_PAGE,
                              next_huge_page(source->bias + object->code_start) - source->bias};
    for (size_t index = 0; index < COUNT_OF(pages); index++)
        if (pages[index] < source->code.end &&
            starts_with(search, source, pages[index], SAMPLE_SIZE, false))
            consider(search, source, pages[index]);
}

static void search_in(struct search *search, const struct mapping *source)
{
    const struct object *object = source->object;
    uint64_t last = 0;
    VECTOR_EACH (unit, &object->units) {
        uint64_t size = unit->part.end - unit->part.start;
        last = unit->part.end > last ? unit->part.end : last;
        if (starts_with(search, source, unit->part.start, size < SAMPLE_SIZE ? size : SAMPLE_SIZE,
                        true))
            consider(search, source, unit->part.start);
    }
    for (uint64_t page = object->start & ~IN_PAGE; page < last; page += PTAP_PAGE_SIZE)
        if ((page + IN_PAGE >= object->code_start || page == (object->start & ~IN_PAGE)) &&
            starts_with(search, source, page, SAMPLE_SIZE, false))
            consider(search, source, page);
}

/* Finds a copy, and cleans it. */
static bool find(struct search *search)
{
    if (!space_read(search->space, search->start, search->sample, SAMPLE_SIZE) ||
        memcmp(search->sample, search->sample + 1, SAMPLE_SIZE - 1) == 0)
        return false;
    VECTOR_EACH (source, &search->space->mappings)
        if (source->object->is_probed && !source->is_piece &&
            !layout_overlaps(source, search->start, search->region->end))
            (search->is_for_spares ? search_for_spare : search_in)(search, source);
    return search->source && compare(search, search->source, search->code.start,
                                     search->code.end - search->code.start, true);
}

static struct mapping piece_of(const struct search *search)
{
    const struct mapping *source = search->source;
    return (struct mapping){.object = source->object,
                            .bias = search->start - search->code.start,
                            .code = mapping_part(source, source->bias + search->code.start,
                                                 source->bias + search->code.end),
                            .is_piece = true};
}

static bool is_spare(const struct search *search)
{
    return !search->region->inode && !((search->start | search->code.start) & IN_PAGE) &&
           (!(search->code.end & IN_PAGE) ||
            search->code.end + SLACK_MOST_SIZE >= search->source->code.end);
}

bool copies_notice(struct injection *injection, const struct loaded_region *region, uint64_t start)
{
    struct space *space = injection->thread->process->space;
    struct search search = {space, region, injection, start, .source = NULL};
    if (!find(&search))
        return false;
    if (is_spare(&search))
        space->spare = piece_of(&search);
    else
        VECTOR_PUSH(&space->new_pieces, piece_of(&search));
    return true;
}

bool copies_search(struct supervisor *supervisor, struct space *space)
{
    VECTOR_EACH (region, &space->map.regions) {
        struct search search = {space, region, .start = region->start};
        if (layout_may_hold_copy(supervisor, space, region) && !mapping_at(space, region->start) &&
            find(&search))
            VECTOR_PUSH(&space->new_pieces, piece_of(&search));
    }
    return space->new_pieces.count;
}

/* The kernel joins new memory to the start of an older region. */
void copies_clean_spares(struct space *space)
{
    VECTOR_EACH (region, &space->map.regions) {
        const uint64_t starts[] = {region->start, region->start + MALLOC_HEADER_SIZE,
                                   next_huge_page(region->start + 1)};
        if (!region->writable || region->shared || *region->path)
            continue;
        for (size_t index = 0; index < COUNT_OF(starts) && starts[index] < region->end; index++)
            find(&(struct search){space, region, .start = starts[index], .is_for_spares = true});
    }
}

/* The address, in the file, of the window whose jump goes to `landing`; or 0. */
static uint64_t window_with_landing(const struct mapping *source, uint64_t landing)
{
    VECTOR_EACH (number, &source->active)
        for (size_t index = 0; *number && index < plan_of(source, *number)->windows.count;
             index++) {
            const struct window *window = &plan_of(source, *number)->windows.items[index];
            if (drawing_landing(source, *number, window) == landing)
                return window->start;
        }
    return 0;
}

uint64_t copies_recover(struct supervisor *supervisor, struct space *space, uint64_t landing)
{
    struct loaded_map map = {0};
    uint64_t recovery = 0;
    loaded_map_read(space_task(space), &map, NULL);
    VECTOR_EACH (region, &map.regions) {
        struct search search = {space, region, .start = region->start};
        if (recovery || !layout_may_hold_copy(supervisor, space, region) ||
            mapping_at(space, region->start) || !find(&search))
            continue;
        struct mapping piece = piece_of(&search);
        uint64_t window =
            window_with_landing(search.source, landing - piece.bias + search.source->bias);
        if (window && mapping_has(&piece, piece.bias + window)) {
            recovery = piece.bias + window;
            VECTOR_PUSH(&space->new_pieces, piece);
            mappings_note_remap(space, region->start, region->end);
        }
    }
    loaded_map_release(&map);
    return recovery;
}
