/* A drawing: the stretch of a mapping's code that a plan changes, without the plan and with it.
   `number` is that of a plan whose stub is installed, plus one. */
#ifndef PTAP_RUNNER_PATCH_MAPPING_DRAWING_H
#define PTAP_RUNNER_PATCH_MAPPING_DRAWING_H

#include "runner/patch/mapping/mapping.h"

struct drawing {
    const struct plan *plan;
    uint64_t address;
    size_t size;
    const uint8_t *original;
    uint8_t *patched; /* the caller frees it */
};

/* Where the window's jump is to go: to the stub, a shadow or a relay. 0 if it is a trap. */
uint64_t drawing_landing(const struct mapping *mapping, uint32_t number,
                         const struct window *window);
/* False if the object has no such bytes. */
bool drawing_make(const struct mapping *mapping, uint32_t number, struct drawing *drawing);

/* In the functions below, `code` is a copy of what the process has at the drawing's address. */

bool drawing_is_in(const struct drawing *drawing, const uint8_t *code);
/* These fail, and change nothing, unless the bytes are what they should be: the code may have been
   changed by its own program or by a kernel probe, or replaced. */
bool drawing_put_in(const struct drawing *drawing, uint8_t *code);
bool drawing_take_out(const struct drawing *drawing, uint8_t *code);

#endif
