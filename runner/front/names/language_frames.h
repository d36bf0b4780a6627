/* The language frames that a module has defined. */
#ifndef PTAP_RUNNER_FRONT_NAMES_LANGUAGE_FRAMES_H
#define PTAP_RUNNER_FRONT_NAMES_LANGUAGE_FRAMES_H

#include "runtime/stacks/frame_text.h"
#include "support/table.h"

struct language_frames {
    struct table records; /* by frame */
    size_t bytes;
    struct arena arena;
};

/* Keeps a PTAP_RECORD_LANGUAGE_FRAME. False if it is damaged. */
bool language_frames_define(struct language_frames *frames, const char *bytes, size_t size);
/* False if the frame has not been defined. The strings last as long as the frames. */
bool language_frames_describe(const struct language_frames *frames, uint64_t frame,
                              struct ptap_frame_facts *facts);
void language_frames_release(struct language_frames *frames);

#endif
