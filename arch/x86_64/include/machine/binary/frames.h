/* What a call instruction does to the stack. */
#ifndef PTAP_MACHINE_BINARY_FRAMES_H
#define PTAP_MACHINE_BINARY_FRAMES_H

enum {
    CALL_PUSHED_BYTES = 8, /* the size of a frame at its function's entry */
    /* Whether a compiler may describe a function's body alone, and not how its frame comes and
     * goes. */
    FRAME_RULES_MAY_BE_COARSE = 0,
};

#endif
