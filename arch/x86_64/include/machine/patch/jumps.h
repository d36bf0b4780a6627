/* The sizes and the reach of what is written over a program's code, and of the stubs. */
#ifndef PTAP_MACHINE_PATCH_JUMPS_H
#define PTAP_MACHINE_PATCH_JUMPS_H

#include "machine/abi/registers.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    JUMP_SIZE = 5,
    RELAY_SIZE = 14,
    /* A stub must be this near to all of its binary. It is somewhat less than a jump's reach. */
    STUB_REACH = 0x7f000000,
    /* Where it can, ptap leaves this much free below a library, for the libraries to come. */
    STUB_LIBRARY_ROOM = 256 << 20,
    /* From the trampoline's return address to the instruction that was hooked. */
    STUB_RESUME_DISTANCE = 15,
    /* What the trampoline pushes before anything else. */
    STUB_BORROWED_REGISTER = PTAP_RCX,
    /* As the trampoline begins and ends, the stub's address is among so many words on the stack. */
    STUB_RETURN_WORDS = 2,
    INLAY_WORDS = 2, /* that an inlay keeps on the stack */
};

/* A stub must reach its binary's data too, and not only the code that it is for. */
#define STUB_REACHES_DATA true
/* Whether stubs may lie between a library's segments, if no hole is within reach. */
#define STUB_USES_GAPS false

/* The register that stubs and the code cache always keep so many bytes below the program's stack
   pointer, if they use the stack that far; or -1. */
static inline int stub_register_below(unsigned depth)
{
    (void)depth;
    return -1;
}

#define JUMP_REACH_IN_WORDS "2 GiB"
/* The end of the addresses that the kernel gives to a program which does not ask for more. */
#define STUB_HIGHEST_ADDRESS 0x7ffffffff000ULL

/* Only the architecture's files use these two: a hop's size, and its reach from its end. */
enum {
    HOP_SIZE = 2,
    HOP_REACH = 127,
};

enum {
    /* A window that is too small for a jump borrows bytes from this much code on each side. */
    WINDOW_NEIGHBOURHOOD = HOP_REACH + 4 * JUMP_SIZE,
    WINDOW_REACH = 2 * HOP_REACH, /* how far from its unit a plan may change code */
    WINDOW_MOST_PIECES = 3,       /* the window itself, a pad and a stone */
    WINDOW_MOST_HOPS = 2,
    WINDOW_ALL_GUARDS = 0xf, /* a bit for each byte of a jump's distance */
};

/* How control gets from the start of a window to its jump. All zero: the jump is at the start.
   Portable code does not look inside. */
struct window_route {
    uint64_t pad;   /* of a hop: five spare bytes that hold the jump */
    uint64_t stone; /* a second hop, on the way to the pad; or 0 */
    uint8_t prefix; /* a byte without effect that goes before the jump or hop; or 0 */
};

#endif
