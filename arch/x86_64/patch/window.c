/* What is written for a window on x86-64: a jump, or a hop to a pad, perhaps by way of a stone. */
#include "runner/patch/plan/window.h"

#include "arch/x86_64/patch/assembly.h"
#include "runner/patch/plan/jumps.h"

#include <inttypes.h>
#include <string.h>

/* A hop of one byte counts on the next byte for its distance. */
size_t window_span(const struct window *window)
{
    return window->kind == WINDOW_HOP && window->size < HOP_SIZE ? HOP_SIZE : window->size;
}

size_t window_pieces(const struct window *window, struct ptap_range pieces[WINDOW_MOST_PIECES])
{
    const struct window_route *route = &window->route;
    size_t count = 0;
    pieces[count++] = (struct ptap_range){window->start, window->start + window->size};
    if (window->kind == WINDOW_HOP)
        pieces[count++] = (struct ptap_range){route->pad, route->pad + JUMP_SIZE};
    if (route->stone)
        pieces[count++] = (struct ptap_range){route->stone, route->stone + HOP_SIZE};
    return count;
}

uint64_t window_jump(const struct window *window)
{
    return window->kind == WINDOW_HOP ? window->route.pad
                                      : window->start + (window->route.prefix != 0);
}

bool window_passes(const struct window *window, uint64_t address)
{
    return window_jump(window) == address || window->route.stone == address;
}

static void write_hop(uint8_t *bytes, uint64_t from, uint64_t to)
{
    bytes[0] = HOP;
    bytes[1] = to - (from + HOP_SIZE);
}

void window_draw(const struct window *window, uint64_t landing, uint64_t bias, uint8_t *code,
                 uint64_t base)
{
    const struct window_route *route = &window->route;
    uint64_t start = window->start, jump = window_jump(window);
    uint8_t hop[HOP_SIZE];
    if (route->prefix)
        code[start++ - base] = route->prefix;
    if (route->stone)
        write_hop(code + (route->stone - base), route->stone, route->pad);
    write_hop(hop, start, route->stone ? route->stone : route->pad);
    if (window->kind == WINDOW_HOP)
        memcpy(code + (start - base), hop, window->size < HOP_SIZE ? window->size : HOP_SIZE);
    jump_write(code + (jump - base), bias + jump, landing);
}

void window_describe_route(const struct window *window, struct text *text)
{
    const struct window_route *route = &window->route;
    if (route->prefix)
        text_add_format(text, ", prefix %#x", route->prefix);
    if (route->stone)
        text_add_format(text, ", second hop at %#" PRIx64, route->stone);
    if (window->kind == WINDOW_HOP)
        text_add_format(text, ", pad at %#" PRIx64, route->pad);
}
