/* Language frames: a line of a function in Python, say. Each distinct one is kept once, as text, so
   it outlives the code object from which it was read, and is sent to the runner once. */
#ifndef PTAP_RUNTIME_STACKS_LANGUAGE_FRAMES_H
#define PTAP_RUNTIME_STACKS_LANGUAGE_FRAMES_H

#include "runtime/core/context.h"

/* The frame for these facts, or 0 if there is no room for another. `facts->frame` is not read. */
uint64_t ptap_language_frame_intern(const struct ptap_language_record *facts, const char *name,
                                    const char *file);
/* NULL for any other number. */
const struct ptap_language_record *ptap_language_frame_record(uint64_t frame);
/* Makes sure that the runner knows those among the frames. False if output was lost. */
bool ptap_language_frames_introduce(struct ptap_context *context, const uint64_t *frames,
                                    uint32_t count);

#endif
