/* Two threads that keep known values in every register there is, and in errno, and check them. */
#include "target.h"

#include <cpuid.h>
#include <errno.h>
#include <stdint.h>
#include <string.h>

enum {
    GENERAL_REGISTERS = 15,
    ARITHMETIC_FLAGS = 0x8d5,
    AREA_SIZE = 4096,
    /* Offsets in an XSAVE area. */
    X87_TAGS = 4,
    MXCSR = 24,
    X87_REGISTERS = 32,
    SSE_REGISTERS = 160,
    SSE_END = 416,
    PARTS_IN_USE = 512,
};

struct registers {
    uint64_t general[GENERAL_REGISTERS], flags;
    uint8_t area[AREA_SIZE];
} __attribute__((aligned(64)));

void hold_patterns(const uint8_t *state, uint8_t *seen, uint64_t flags);

static void scribble(uint8_t *area, unsigned start, unsigned size)
{
    for (unsigned at = start; at < start + size; at++)
        area[at] = at * 7 + at / 256 + 1;
}

static void make_state(uint8_t *area)
{
    unsigned parts, size, start, unused;
    __asm__("xgetbv" : "=a"(parts), "=d"(unused) : "c"(0));
    area[PARTS_IN_USE] = parts &= 0xe7;
    memcpy(area, &(uint16_t){0x0e7f}, 2); /* the x87 rounds toward zero, to 53 bits */
    area[X87_TAGS] = 0xff;
    memcpy(area + MXCSR, &(uint32_t){0xdfa5}, 4); /* round up, flush to zero, three flags */
    for (unsigned number = 0; number < 8; number++)
        scribble(area, X87_REGISTERS + 16 * number, 10);
    scribble(area, SSE_REGISTERS, SSE_END - SSE_REGISTERS);
    for (unsigned part = 2; part < 8; part++)
        if (parts >> part & 1 && __get_cpuid_count(0xd, part, &size, &start, &unused, &unused))
            scribble(area, start, size);
}

static void *work(void *unused)
{
    struct registers state = {0}, seen = {0};
    make_state(state.area);
    for (uint64_t round = 0; !stopping; round++) {
        uint64_t flags = round * 0x111 & ARITHMETIC_FLAGS;
        errno = 77;
        hold_patterns(state.area, seen.area, flags);
        EXPECT(errno == 77 && (seen.flags & ARITHMETIC_FLAGS) == flags);
        for (uint64_t index = 0; index < GENERAL_REGISTERS; index++)
            EXPECT(seen.general[index] == (index + 1) * 0x0101010101010101);
        EXPECT(memcmp(seen.area, state.area, X87_TAGS + 1) == 0);
        EXPECT(memcmp(seen.area + MXCSR, state.area + MXCSR, 4) == 0);
        EXPECT(memcmp(seen.area + X87_REGISTERS, state.area + X87_REGISTERS,
                      AREA_SIZE - X87_REGISTERS) == 0);
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    announce();
    work(NULL);
    pthread_join(thread, NULL);
    puts("ok");
    return 0;
}
