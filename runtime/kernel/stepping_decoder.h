/* The little that stepping must know about an instruction. The kernel's decoder is not exported. */
#ifndef PTAP_RUNTIME_KERNEL_STEPPING_DECODER_H
#define PTAP_RUNTIME_KERNEL_STEPPING_DECODER_H

#include "runtime/host/tracing.h"

#define PTAP_LONGEST_INSTRUCTION 15
#define PTAP_NO_CONDITION 0xff

enum ptap_effect {
    PTAP_EFFECT_NONE,
    PTAP_EFFECT_SYSTEM_CALL,
    PTAP_EFFECT_PUSHES_FLAGS,
    PTAP_EFFECT_LOADS_FLAGS,
};

struct ptap_decoded {
    uint8_t length;
    uint8_t arrival;   /* how it leads on, if it branches: an enum ptap_arrival */
    uint8_t condition; /* of a branch that tests the flags: the low four bits of its opcode */
    uint8_t effect;
};

/* The length is 0 if the instruction does not fit in `size` bytes. */
struct ptap_decoded ptap_decode(const uint8_t *bytes, size_t size);

#endif
