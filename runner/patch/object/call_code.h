/* Reading the code around a system call's instruction. Registers have DWARF's numbers. */
#ifndef PTAP_RUNNER_PATCH_OBJECT_CALL_CODE_H
#define PTAP_RUNNER_PATCH_OBJECT_CALL_CODE_H

#include "machine/abi/registers.h"
#include "runner/patch/code/unit.h"

#define CALL_CODE_UNKNOWN (-1L)
#define CALL_CODE_NO_REGISTER PTAP_REGISTERS

/* Makes a unit of the `lead` bytes before `address` and the `size` from there on, or of what
   follows the last that cannot be decoded. `bytes` are those at `address`. Decoding falls into step
   within a few instructions, so this sorts out nearly all chance finds without a look at the
   function. Returns the index of the instruction at `address`, or UNIT_NOWHERE. */
size_t call_code_decode_up_to(struct unit *unit, const uint8_t *bytes, uint64_t address,
                              size_t lead, size_t size);

/* The rest is the architecture's. */

/* What an instruction puts in a register. */
struct register_write {
    long constant;   /* or CALL_CODE_UNKNOWN */
    unsigned copied; /* or CALL_CODE_NO_REGISTER */
    bool is_move;    /* of a constant, a register or a word of memory */
};

/* Whether the unit's instruction `index` may change the register. A call or a system call counts
   for the one that takes its result. */
bool call_code_writes(const struct unit *unit, size_t index, unsigned number,
                      struct register_write *write);
bool call_code_outlasts_calls(unsigned number);

/* The next place from `at` on, and before `end`, that has the bytes of a system call; or NULL. */
const uint8_t *call_code_next(const uint8_t *at, const uint8_t *end);
/* The number that the bytes just before the call load, or CALL_CODE_UNKNOWN. `room` is how many
   bytes precede it. */
long call_code_plain_number(const uint8_t *call, size_t room);
/* musl, and glibc from 2.41, send read, write and their like through one function, which starts by
   loading the flag for cancellation. None of the announced calls goes that way. */
bool call_code_is_cancellation_point(const struct unit *unit);

/* The next place from `at` on that has the bytes of an instruction which uses the register through
   which handlers find their context, and its size; or NULL. */
const uint8_t *call_code_next_use_of_slot(const uint8_t *at, const uint8_t *end, size_t *size);

#endif
