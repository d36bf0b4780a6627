/* New memory in the place of some code may have the present jumps, or none if it was filled from
   the file, or those of earlier plans if it was filled some time ago. Or it may still be empty. */
#include "runner/ptrace/patching/redrawing.h"

#include "runner/patch/mapping/drawing.h"
#include "runner/patch/plan/jumps.h"
#include "runner/ptrace/patching/canvas.h"
#include "runner/ptrace/patching/whereabouts.h"
#include "runner/ptrace/space/memory.h"

#include <string.h>

/* The part of a plan's drawing that lies in some range, and what the memory has there. */
struct view {
    struct drawing drawing;
    uint64_t address; /* of the memory */
    uint8_t *code;
    uint8_t *undrawn; /* the same, without the plans that are active */
    const uint8_t *original, *patched;
    size_t size;
};

/* `shift` leads from the mapping's code to the memory. The view is closed in any case. */
static bool view_open(struct view *view, struct canvas *canvas, const struct mapping *mapping,
                      uint32_t number, struct ptap_range range, uint64_t shift)
{
    const struct plan *plan = plan_of(mapping, number);
    *view = (struct view){0};
    if (!plan || plan->start >= range.end || plan->end <= range.start ||
        !drawing_make(mapping, number, &view->drawing))
        return false;
    uint64_t start = plan->start > range.start ? plan->start : range.start;
    view->size = (plan->end < range.end ? plan->end : range.end) - start;
    view->address = mapping->bias + start + shift;
    view->original = view->drawing.original + (start - plan->start);
    view->patched = view->drawing.patched + (start - plan->start);
    view->code = canvas_view(canvas, view->address, view->size);
    if (!view->code)
        return false;
    view->undrawn = memcpy(memory_allocate(view->size), view->code, view->size);
    patches_undraw(mapping, mapping->bias + start, view->undrawn, view->size);
    return true;
}

static void view_close(struct view *view)
{
    free(view->drawing.patched);
    free(view->undrawn);
}

/* Whether each byte that the plan changes is that of one version or of the other. */
static bool has_only(const struct view *view, const uint8_t *bytes, const uint8_t *one,
                     const uint8_t *other)
{
    for (size_t at = 0; at < view->size; at++)
        if (view->original[at] != view->patched[at] && bytes[at] != one[at] &&
            bytes[at] != other[at])
            return false;
    return true;
}

static bool is_all(const struct view *view, const uint8_t *bytes, const uint8_t *version)
{
    return has_only(view, bytes, version, version);
}

static void draw_ahead(struct canvas *canvas, const struct mapping *mapping, uint32_t number,
                       struct ptap_range range, uint64_t shift)
{
    struct view view;
    if (view_open(&view, canvas, mapping, number, range, shift) && !view.drawing.plan->is_far &&
        is_all(&view, view.code, view.original) &&
        memcmp(view.undrawn, view.original, view.size) == 0) {
        for (size_t at = 0; at < view.size; at++)
            if (view.original[at] != view.patched[at])
                view.code[at] = view.patched[at];
        canvas_touch(canvas, view.address, view.size);
    }
    view_close(&view);
}

/* Takes out what is there of a plan that is not active, and returns whether the code is then as in
   the file. */
static bool erase(struct canvas *canvas, const struct mapping *mapping, uint32_t number)
{
    struct view view;
    bool is_known = view_open(&view, canvas, mapping, number, mapping->code, 0) &&
                    has_only(&view, view.undrawn, view.original, view.patched);
    for (size_t at = 0; is_known && at < view.size; at++)
        if (view.undrawn[at] != view.original[at] && view.undrawn[at] == view.patched[at]) {
            view.code[at] = view.original[at];
            canvas_touch(canvas, view.address + at, 1);
        }
    view_close(&view);
    return is_known;
}

static bool lies_in(const struct mapping *mapping, uint32_t number, struct ptap_range range)
{
    const struct plan *plan = plan_of(mapping, number);
    return plan && plan->start < range.end && plan->end > range.start;
}

void redrawing_before_move(struct space *space, uint64_t from, uint64_t to, uint64_t size)
{
    struct canvas canvas = {.space = space};
    VECTOR_EACH (mapping, &space->mappings)
        VECTOR_EACH (active, &mapping->active) {
            uint32_t number = *active;
            if (!lies_in(mapping, number, mapping_part(mapping, from, from + size)))
                continue;
            *active = 0;
            *active = erase(&canvas, mapping, number) ? 0 : number;
            mapping->is_unsettled = true;
        }
    VECTOR_EACH (mapping, &space->mappings)
        VECTOR_EACH (active, &mapping->active)
            draw_ahead(&canvas, mapping, *active, mapping_part(mapping, to, to + size), from - to);
    canvas_finish(&canvas);
}

static bool is_lost(struct canvas *canvas, const struct mapping *mapping, uint32_t number)
{
    struct view view;
    bool is_there = view_open(&view, canvas, mapping, number, mapping->code, 0) &&
                    is_all(&view, view.code, view.patched);
    view_close(&view);
    return !is_there;
}

static void rewrite_relays(struct canvas *canvas, const struct mapping *mapping, uint32_t number)
{
    const struct plan *plan = plan_of(mapping, number);
    const struct stub *stub = stub_of(mapping, number);
    uint8_t relay[RELAY_SIZE];
    for (size_t index = 0; stub->relays && index < plan->windows.count; index++) {
        jump_write_relay(relay, stub->address + plan->windows.items[index].stub_offset);
        canvas_write(canvas, stub->relays + index * RELAY_SIZE, relay, sizeof relay);
    }
}

/* False if some of the code has not arrived yet. Its plans then stay active, since it may bring
   their jumps. */
static bool review(struct canvas *canvas, struct mapping *mapping, struct ptap_range range)
{
    uint32_t *lost = memory_allocate((mapping->active.count + 1) * sizeof *lost);
    bool is_filled = true;
    for (size_t unit = 0; unit < mapping->active.count; unit++) {
        uint32_t *active = &mapping->active.items[unit];
        if (lies_in(mapping, *active, range) && is_lost(canvas, mapping, *active)) {
            lost[unit] = *active;
            *active = 0;
        }
    }
    for (uint32_t number = 1; number <= mapping->stubs.count; number++)
        if (stub_of(mapping, number)->address && !stub_of(mapping, number)->is_hopeless &&
            lies_in(mapping, number, range))
            erase(canvas, mapping, number);
    for (size_t unit = 0; unit < mapping->active.count; unit++)
        if (lost[unit] && !erase(canvas, mapping, lost[unit])) {
            mapping->active.items[unit] = lost[unit];
            is_filled = false;
        }
    for (uint32_t number = 1; is_filled && number <= mapping->stubs.count; number++)
        rewrite_relays(canvas, mapping, number);
    free(lost);
    mapping->is_unsettled = true;
    return is_filled;
}

void redrawing_review(struct space *space)
{
    struct canvas canvas = {.space = space};
    if (space->vacancy.end)
        VECTOR_PUSH(&space->remaps, space->vacancy);
    space->vacancy = (struct ptap_range){0};
    VECTOR_EACH (remap, &space->remaps)
        VECTOR_EACH (mapping, &space->mappings) {
            struct ptap_range part = mapping_part(mapping, remap->start, remap->end);
            if (part.start < part.end && !review(&canvas, mapping, part))
                space->vacancy = *remap;
        }
    space->remaps.count = 0;
    canvas_finish(&canvas);
}
