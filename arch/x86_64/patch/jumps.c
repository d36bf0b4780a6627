/* The bytes that are written over a program's code: jumps, hops and traps. */
#include "arch/x86_64/patch/assembly.h"

#include <string.h>

/* int3, then the one-byte opcodes that 64-bit mode rejects. As the top byte of a distance, they
   lead downward, and then upward, the farthest first. */
static const uint8_t traps[] = {TRAP, 0xce, 0x61, 0x60, 0x3f, 0x37, 0x2f, 0x27,
                                0x1f, 0x1e, 0x17, 0x16, 0x0e, 0x07, 0x06};

/* REX, and the segment overrides. */
const uint8_t stub_idle_prefixes[] = {0x40, 0x41, 0x42, 0x43, 0x44, 0x45, 0x46, 0x47,
                                      0x48, 0x49, 0x4a, 0x4b, 0x4c, 0x4d, 0x4e, 0x4f,
                                      0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0};

int32_t stub_shadow_distance(unsigned index)
{
    unsigned count = COUNT_OF(traps);
    if (index >= count * count)
        return 0;
    return (int32_t)((uint32_t)traps[index / count] << 24 | traps[index % count] << 16 | TRAP << 8 |
                     TRAP);
}

uint8_t stub_guards_of(int32_t distance)
{
    uint8_t guards = 0;
    for (unsigned byte = 0; byte < sizeof distance; byte++)
        guards |= (memchr(traps, (uint8_t)(distance >> 8 * byte), sizeof traps) != NULL) << byte;
    return guards;
}

int64_t stub_guarded_distance(int64_t least, uint8_t guards)
{
    for (unsigned wrong; (wrong = guards & ~stub_guards_of((int32_t)least));) {
        int highest = 31 - __builtin_clz(wrong);
        least = (least | ((1LL << 8 * highest) - 1)) + 1;
    }
    return least;
}

uint8_t stub_opcode(enum window_kind kind)
{
    return kind == WINDOW_JUMP ? JUMP : HOP;
}

uint64_t stub_hop_target(uint64_t from, uint8_t distance)
{
    return from + HOP_SIZE + (int8_t)distance;
}

bool stub_read_jump(const uint8_t *bytes, uint64_t from, uint64_t *to)
{
    int32_t distance;
    memcpy(&distance, bytes + 1, sizeof distance);
    *to = bytes[0] == HOP ? stub_hop_target(from, bytes[1]) : from + JUMP_SIZE + distance;
    return bytes[0] == JUMP || bytes[0] == HOP;
}

void stub_write_jump(uint8_t *bytes, uint64_t from, uint64_t to)
{
    uint32_t distance = to - (from + JUMP_SIZE);
    bytes[0] = JUMP;
    memcpy(bytes + 1, &distance, sizeof distance);
}

void stub_write_hop(uint8_t *bytes, uint64_t from, uint64_t to)
{
    bytes[0] = HOP;
    bytes[1] = to - (from + HOP_SIZE);
}

void stub_write_relay(uint8_t *bytes, uint64_t to)
{
    static const uint8_t jump[] = {0xff, 0x25, 0, 0, 0, 0}; /* jmp *0(%rip) */
    memcpy(bytes, jump, sizeof jump);
    memcpy(bytes + sizeof jump, &to, sizeof to);
}

void stub_write_traps(uint8_t *bytes, size_t size)
{
    memset(bytes, TRAP, size);
}
