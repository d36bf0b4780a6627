/* Single jumps and traps for arm64. */
#include "runner/patch/plan/jumps.h"

#include "arch/aarch64/patch/assembly.h"

#include <string.h>

bool jump_reaches(uint64_t from, uint64_t to)
{
    return a64_retarget(&(uint32_t){JUMP}, from, to);
}

bool jump_read(const uint8_t *bytes, uint64_t from, uint64_t *to)
{
    struct instruction jump;
    bool is_jump = instruction_decode(bytes, JUMP_SIZE, from, &jump) && jump.flow == FLOW_JUMP;
    *to = is_jump ? jump.target : 0;
    return is_jump;
}

void jump_write(uint8_t *bytes, uint64_t from, uint64_t to)
{
    uint32_t word = JUMP;
    word = a64_retarget(&word, from, to) ? word : TRAP;
    memcpy(bytes, &word, sizeof word);
}

/* No far stub can be linked, so nothing leads to a relay. */
void jump_write_relay(uint8_t *bytes, uint64_t to)
{
    (void)to;
    jump_write_traps(bytes, RELAY_SIZE);
}

void jump_write_traps(uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at + A64_SIZE <= size; at += A64_SIZE)
        memcpy(bytes + at, &(uint32_t){TRAP}, A64_SIZE);
}

bool jump_is_demanding(const struct unit *unit, const struct choice *choices, uint64_t address)
{
    (void)unit, (void)choices, (void)address;
    return false;
}
