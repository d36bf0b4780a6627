/* Reading code for its use of the registers that carry arguments and results. */
#ifndef PTAP_BINARY_CONVENTIONS_CALLERS_H
#define PTAP_BINARY_CONVENTIONS_CALLERS_H

#include "binary/elf/instruction.h"
#include "binary/values/location.h"

/* Whether some way through the frame's function reads what the register has at its entry. */
bool code_may_read_argument(struct frame *frame, unsigned number);

/* The machine's part. */

struct direct_call {
    uint64_t target, address;
    uint8_t length;
    bool is_jump;
};

typedef VECTOR(struct direct_call) direct_call_list;

/* Adds whatever looks like a call or a jump that stays within the code, which lies at `address`. */
void machine_find_calls(const uint8_t *code, size_t size, uint64_t address, direct_call_list *calls,
                        struct arena *arena);

enum use {
    USE_NONE,
    USE_READ,
    USE_OVERWRITTEN,
    USE_UNKNOWN,
};

/* Decodes an instruction, and says what it does with a register. USE_UNKNOWN if there is none. */
enum use machine_use_at(const struct binary *binary, uint64_t address, unsigned number,
                        struct instruction *instruction);
/* Whether the instruction writes the register, and can have no other purpose. */
bool machine_is_there_to_set(const struct binary *binary, uint64_t address, unsigned number);

#endif
