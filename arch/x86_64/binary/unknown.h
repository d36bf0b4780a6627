/* Instructions that are newer than Zydis. */
#ifndef PTAP_ARCH_X86_64_BINARY_UNKNOWN_H
#define PTAP_ARCH_X86_64_BINARY_UNKNOWN_H

#include "binary/elf/instruction.h"

/* Like instruction_decode(), for bytes that Zydis has refused. */
bool x86_decode_unknown(const uint8_t *bytes, size_t size, uint64_t address,
                        struct instruction *instruction);

#endif
