/* The little that stepping must know about an instruction. The kernel's decoder is not exported. */
#ifndef PTAP_RUNTIME_KERNEL_STEPPING_DECODER_H
#define PTAP_RUNTIME_KERNEL_STEPPING_DECODER_H

#include "machine/runtime/instruction.h"
#include "runtime/host/tracing.h"

#define PTAP_NO_CONDITION 0xff

enum ptap_effect {
    PTAP_EFFECT_NONE,
    PTAP_EFFECT_SYSTEM_CALL,
    PTAP_EFFECT_REVEALS_TRAP, /* it stores whether the thread is being single-stepped */
    PTAP_EFFECT_SETS_TRAP,    /* it turns single-stepping on or off */
};

struct ptap_decoded {
    uint8_t length;
    uint8_t arrival;   /* how it leads on, if it branches: an enum ptap_arrival */
    uint8_t condition; /* of a branch, for ptap_machine_jumps(); or PTAP_NO_CONDITION */
    uint8_t effect;
};

/* The length is 0 if the instruction does not fit in `size` bytes. */
struct ptap_decoded ptap_decode(const uint8_t *bytes, size_t size);

#endif
