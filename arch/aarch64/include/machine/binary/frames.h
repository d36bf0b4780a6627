/* What a call instruction does to the stack. */
#ifndef PTAP_MACHINE_BINARY_FRAMES_H
#define PTAP_MACHINE_BINARY_FRAMES_H

enum {
    CALL_PUSHED_BYTES = 0,        /* the size of a frame at its function's entry */
    RETURN_ADDRESS_FROM_CFA = -8, /* where the usual frame keeps its return address */
};

#endif
