/* Single jumps, relays and traps for x86-64. */
#include "runner/patch/plan/jumps.h"

#include "arch/x86_64/patch/assembly.h"

#include <string.h>

bool jump_reaches(uint64_t from, uint64_t to)
{
    int64_t distance = (int64_t)(to - (from + JUMP_SIZE));
    return distance == (int32_t)distance;
}

bool jump_read(const uint8_t *bytes, uint64_t from, uint64_t *to)
{
    int32_t distance;
    memcpy(&distance, bytes + 1, sizeof distance);
    *to = bytes[0] == HOP ? hop_target(from, bytes[1]) : from + JUMP_SIZE + distance;
    return bytes[0] == JUMP || bytes[0] == HOP;
}

void jump_write(uint8_t *bytes, uint64_t from, uint64_t to)
{
    uint32_t distance = to - (from + JUMP_SIZE);
    bytes[0] = JUMP;
    memcpy(bytes + 1, &distance, sizeof distance);
}

void jump_write_relay(uint8_t *bytes, uint64_t to)
{
    static const uint8_t jump[] = {0xff, 0x25, 0, 0, 0, 0}; /* jmp *0(%rip) */
    memcpy(bytes, jump, sizeof jump);
    memcpy(bytes + sizeof jump, &to, sizeof to);
}

void jump_write_traps(uint8_t *bytes, size_t size)
{
    memset(bytes, TRAP, size);
}

/* The last byte of a jump is the top byte of its distance, so only a few distances make it trap. */
bool jump_is_demanding(const struct unit *unit, const struct choice *choices, uint64_t address)
{
    size_t last = unit_find(unit, address + JUMP_SIZE - 1);
    return last != UNIT_NOWHERE && !choices[last].dead;
}
