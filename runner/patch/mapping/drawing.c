/* Drawing a plan over a copy of its code, and putting that drawing in or taking it out. */
#include "runner/patch/mapping/drawing.h"

#include "binary/elf/slack.h"
#include "runner/patch/mapping/shadows.h"
#include "runner/patch/plan/jumps.h"

#include <string.h>

uint64_t drawing_landing(const struct mapping *mapping, uint32_t number,
                         const struct window *window)
{
    const struct plan *plan = plan_of(mapping, number);
    const struct stub *stub = stub_of(mapping, number);
    struct shadow_need need = shadows_need_of(mapping, stub, window);
    if (window->kind == WINDOW_TRAP || (plan->is_far && !stub->relays))
        return 0;
    if (plan->is_far)
        return stub->relays + (window - plan->windows.items) * RELAY_SIZE;
    uint64_t landing = window->guards ? shadows_landing(mapping, stub->shadow_count, &need) : 0;
    return landing ? landing : need.goal;
}

/* Draws the plan's windows over `code`, which is the object's from `base` on. */
static void draw(const struct mapping *mapping, uint32_t number, uint8_t *code, uint64_t base)
{
    /* The traps go first, since one window's jump may lie in another window. */
    VECTOR_EACH (window, &plan_of(mapping, number)->windows)
        jump_write_traps(code + (window->start - base), window->size);
    VECTOR_EACH (window, &plan_of(mapping, number)->windows) {
        uint64_t landing = drawing_landing(mapping, number, window);
        if (landing)
            window_draw(window, landing, mapping->bias, code, base);
    }
}

bool drawing_make(const struct mapping *mapping, uint32_t number, struct drawing *drawing)
{
    const struct plan *plan = plan_of(mapping, number);
    size_t available = 0;
    *drawing = (struct drawing){
        .plan = plan,
        .address = mapping->bias + plan->start,
        .size = plan->end - plan->start,
        .original = binary_bytes_with_slack(mapping->object->binary, plan->start, &available)};
    if (!drawing->original || available < drawing->size)
        return false;
    drawing->patched = memcpy(memory_allocate(drawing->size), drawing->original, drawing->size);
    draw(mapping, number, drawing->patched, plan->start);
    return true;
}

/* Whether `code` has the bytes of `version` wherever those differ from `other`. */
static bool has_version(const uint8_t *code, const uint8_t *version, const uint8_t *other,
                        size_t size)
{
    for (size_t at = 0; at < size; at++)
        if (version[at] != other[at] && code[at] != version[at])
            return false;
    return true;
}

/* Takes the bytes that differ between `from` and `to` into `code`, if it has `from` there. */
static bool carry_over(uint8_t *code, const uint8_t *from, const uint8_t *to, size_t size)
{
    if (!has_version(code, from, to, size))
        return false;
    for (size_t at = 0; at < size; at++)
        if (from[at] != to[at])
            code[at] = to[at];
    return true;
}

static bool has_original_windows(const struct plan *plan, const uint8_t *code,
                                 const uint8_t *original)
{
    VECTOR_EACH (window, &plan->windows) {
        size_t at = window->start - plan->start;
        if (memcmp(code + at, original + at, window_span(window)) != 0)
            return false;
    }
    return true;
}

bool drawing_is_in(const struct drawing *drawing, const uint8_t *code)
{
    return memcmp(code, drawing->original, drawing->size) != 0 &&
           has_version(code, drawing->patched, drawing->original, drawing->size);
}

bool drawing_put_in(const struct drawing *drawing, uint8_t *code)
{
    return has_original_windows(drawing->plan, code, drawing->original) &&
           carry_over(code, drawing->original, drawing->patched, drawing->size);
}

/* If the code has been loaded afresh, there is nothing to take out. */
bool drawing_take_out(const struct drawing *drawing, uint8_t *code)
{
    return has_version(code, drawing->original, drawing->patched, drawing->size) ||
           carry_over(code, drawing->patched, drawing->original, drawing->size);
}
