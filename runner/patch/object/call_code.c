/* Decoding the code that leads up to a system call. */
#include "runner/patch/object/call_code.h"

size_t call_code_decode_up_to(struct unit *unit, const uint8_t *bytes, uint64_t address,
                              size_t lead, size_t size)
{
    struct instruction instruction;
    unit->instructions.count = 0;
    *unit = (struct unit){address - lead, address + size, bytes - lead, unit->instructions, 0, 0};
    for (uint64_t at = unit->start; at <= address;)
        if (instruction_decode(unit->bytes + (at - unit->start), unit->end - at, at,
                               &instruction)) {
            VECTOR_PUSH(&unit->instructions, instruction);
            at += instruction.length;
        } else {
            unit->instructions.count = 0;
            at += INSTRUCTION_LEAST_SIZE;
        }
    return unit_find(unit, address);
}
