/* What is written for a window on arm64: a jump, or nothing if it is a landing pad. */
#include "runner/patch/plan/window.h"

#include "runner/patch/plan/jumps.h"

#include <string.h>

size_t window_span(const struct window *window)
{
    return window->size;
}

size_t window_pieces(const struct window *window, struct ptap_range pieces[WINDOW_MOST_PIECES])
{
    *pieces = (struct ptap_range){window->start, window->start + window->size};
    return 1;
}

uint64_t window_jump(const struct window *window)
{
    return window->start;
}

bool window_passes(const struct window *window, uint64_t address)
{
    return window->start == address;
}

void window_draw(const struct window *window, uint64_t landing, uint64_t bias, uint8_t *code,
                 uint64_t base)
{
    uint8_t *bytes = code + (window->start - base);
    if (window->route.landing)
        memcpy(bytes, &window->route.landing, sizeof window->route.landing);
    else
        jump_write(bytes, bias + window->start, landing);
}

void window_describe_route(const struct window *window, struct text *text)
{
    if (window->route.landing)
        text_add_format(text, ", by way of the next instruction");
}
