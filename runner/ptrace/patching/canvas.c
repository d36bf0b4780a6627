/* Many small changes to a paused space's memory, gathered into about one read and one write for
   each page. No write of code in use is made much longer than that, since SIGKILL can cut one short
   between two pages. */
#include "runner/ptrace/patching/canvas.h"

#include "runner/ptrace/space/memory.h"

#include <string.h>

static void flush(struct canvas *canvas)
{
    if (!canvas->changed_end)
        return;
    if (canvas->first)
        flush(canvas->first);
    canvas->has_failed |= !space_write(canvas->space, canvas->start + canvas->changed_start,
                                       canvas->bytes + canvas->changed_start,
                                       canvas->changed_end - canvas->changed_start);
    canvas->changed_end = 0;
}

uint8_t *canvas_view(struct canvas *canvas, uint64_t address, size_t size)
{
    if (address >= canvas->start && address + size <= canvas->start + canvas->size)
        return canvas->bytes + (address - canvas->start);
    flush(canvas);
    canvas->start = address;
    canvas->size = ((address + size - 1) | (PTAP_PAGE_SIZE - 1)) + 1 - address;
    canvas->bytes = memory_resize(canvas->bytes, canvas->size, 1);
    if (space_read(canvas->space, address, canvas->bytes, canvas->size))
        return canvas->bytes;
    canvas->size = 0;
    return NULL;
}

void canvas_touch(struct canvas *canvas, uint64_t address, size_t size)
{
    size_t start = address - canvas->start;
    if (!canvas->changed_end || start < canvas->changed_start)
        canvas->changed_start = start;
    if (start + size > canvas->changed_end)
        canvas->changed_end = start + size;
}

void canvas_write(struct canvas *canvas, uint64_t address, const void *bytes, size_t size)
{
    uint8_t *view = canvas_view(canvas, address, size);
    if (view) {
        memcpy(view, bytes, size);
        canvas_touch(canvas, address, size);
    }
    canvas->has_failed |= !view;
}

void canvas_fill(struct canvas *canvas, uint64_t address, const void *bytes, size_t size)
{
    if (!canvas->changed_end || canvas->changed_end != canvas->size ||
        address - (canvas->start + canvas->size) >= CANVAS_LONGEST_GAP) {
        flush(canvas);
        canvas->start = address;
        canvas->size = 0;
    }
    size_t offset = address - canvas->start;
    canvas->bytes = memory_resize(canvas->bytes, (offset + size) | (PTAP_PAGE_SIZE - 1), 1);
    memset(canvas->bytes + canvas->size, 0, offset - canvas->size);
    memcpy(canvas->bytes + offset, bytes, size);
    canvas->size = offset + size;
    canvas_touch(canvas, address, size);
}

bool canvas_finish(struct canvas *canvas)
{
    flush(canvas);
    free(canvas->bytes);
    canvas->bytes = NULL;
    canvas->size = 0;
    return !canvas->has_failed;
}
