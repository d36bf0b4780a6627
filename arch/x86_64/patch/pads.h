/* Spare bytes for hops to lead to: pads and stones (see hops.c). */
#ifndef PTAP_ARCH_X86_64_PATCH_PADS_H
#define PTAP_ARCH_X86_64_PATCH_PADS_H

#include "runner/patch/plan/chooser.h"

/* Takes five bytes that a hop at that address reaches. Returns their address, or 0. */
uint64_t pads_take(struct chooser *chooser, uint64_t hop);
/* Takes the given bytes, if they are spare or can be made so. */
bool pads_take_at(struct chooser *chooser, uint64_t hop, uint64_t start, size_t size);

#endif
