/* How x86-64 code uses a slot of the global offset table. */
#include "binary/conventions/imports.h"

#include <string.h>

enum {
    INDIRECT = 0xff,
    CALL_THROUGH_SLOT = 0x15, /* the byte after it */
    JUMP_THROUGH_SLOT = 0x25,
    LOAD = 0x8b,
    THROUGH_SLOT_SIZE = 6, /* from the opcode on */
};

static bool may_read_slot(const uint8_t *code)
{
    return (code[0] == INDIRECT &&
            (code[1] == CALL_THROUGH_SLOT || code[1] == JUMP_THROUGH_SLOT)) ||
           (code[0] == LOAD && (code[1] & 0xc7) == 5);
}

void machine_find_slot_readers(const uint8_t *code, size_t size, uint64_t address,
                               const slot_list *slots, bool only_lazy, import_list *readers)
{
    for (size_t at = 0; at + THROUGH_SLOT_SIZE <= size; at++) {
        if (!may_read_slot(code + at))
            continue;
        int32_t distance;
        memcpy(&distance, code + at + 2, sizeof distance);
        uint64_t end = address + at + THROUGH_SLOT_SIZE;
        const struct slot *slot = slot_at(slots, end + distance);
        if (slot && (slot->is_lazy || !only_lazy))
            VECTOR_PUSH(readers,
                        {slot->name, address + at - (code[at] == LOAD), end, false, false});
    }
}

bool machine_uses_slot(const struct binary *binary, const struct instruction *instruction)
{
    const uint8_t *code = BINARY_OBJECT(binary, instruction_end(instruction) - THROUGH_SLOT_SIZE,
                                        THROUGH_SLOT_SIZE, uint8_t);
    return code && may_read_slot(code);
}

/* A call reaches all of a file, so the linker needs no veneers. */
uint64_t binary_past_veneer(struct binary *binary, uint64_t address)
{
    (void)binary;
    return address;
}
