/* What the files that find the calls of imports share, and the machine's part in that. */
#ifndef PTAP_BINARY_CONVENTIONS_IMPORTS_H
#define PTAP_BINARY_CONVENTIONS_IMPORTS_H

#include "binary/elf/instruction.h"
#include "machine/abi/registers.h"

/* Of the global offset table. */
struct slot {
    uint64_t address;
    const char *name;
    bool is_lazy; /* of the kind that a linker makes for a stub */
};

typedef VECTOR(struct slot) slot_list;

static inline const struct slot *slot_at(const slot_list *slots, uint64_t address)
{
    size_t count = COUNT_UP_TO(slots, address, address);
    return count && slots->items[count - 1].address == address ? &slots->items[count - 1] : NULL;
}

/* Adds the calls of imports whose address a register holds, in the function from `start` to `end`.
   `loads` are its instructions that load an import's address, in order. */
void add_held_imports(const struct binary *binary, uint64_t start, uint64_t end,
                      const import_list *loads, import_list *imports);

/* The machine's part. */

/* Adds, in order, whatever in the code at `address` looks like a use of one of the slots. */
void machine_find_slot_readers(const uint8_t *code, size_t size, uint64_t address,
                               const slot_list *slots, bool only_lazy, import_list *readers);
/* Of an instruction that refers to a slot: whether it calls, jumps to or loads what is there. */
bool machine_uses_slot(const struct binary *binary, const struct instruction *instruction);

/* The general registers, in any order that the machine likes. */
enum {
    HOLDERS = PTAP_PC,
    NO_HOLDER = HOLDERS,
};

struct register_moves {
    uint32_t written;     /* a bit for each register; for a call, all that the callee may change */
    uint8_t source, goal; /* the register that it copies, and the one that it calls or jumps to */
};

/* `leaves` says that the instruction's target is outside its function. The flow of a call that is
   a jump in disguise is changed. */
struct register_moves machine_register_moves(const struct binary *binary,
                                             struct instruction *instruction, bool leaves);

#endif
