/* Reading the code around a `syscall` instruction. */
#ifndef PTAP_ARCH_X86_64_PATCH_CALL_CODE_H
#define PTAP_ARCH_X86_64_PATCH_CALL_CODE_H

#include "runner/patch/code/unit.h"

#include <Zydis/Zydis.h>

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* The whole register that the operand is a part of, or ZYDIS_REGISTER_NONE. */
ZydisRegister call_code_register(const ZydisDecodedOperand *operand);
/* Decodes the unit's instruction `index`. Whether it may change the register; a call or a system
   call counts for the one that takes its result. */
bool call_code_writes(const struct unit *unit, size_t index, ZydisRegister wanted,
                      struct decoded *decoded);

#define CALL_CODE_UNKNOWN (-1L)

/* For an instruction that writes `*wanted`: the constant that it puts there. Otherwise
   CALL_CODE_UNKNOWN, and `*wanted` is the register that it copies, or ZYDIS_REGISTER_NONE. */
long call_code_source(const struct decoded *decoded, ZydisRegister *wanted);

/* Makes a unit of the `lead` bytes before `address` and the `size` from there on, or of what
   follows the last that cannot be decoded. `bytes` are those at `address`. Decoding falls into step
   within a few instructions, so this sorts out nearly all chance finds without a look at the
   function. Returns the index of the instruction at `address`, or UNIT_NOWHERE. */
size_t call_code_decode_up_to(struct unit *unit, const uint8_t *bytes, uint64_t address,
                              size_t lead, size_t size);

/* The next place from `at` on, and before `end`, that has the bytes of a `syscall`; or NULL. */
const uint8_t *call_code_next(const uint8_t *at, const uint8_t *end);

#endif
