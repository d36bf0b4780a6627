/* The sizes and the reach of what is written over a program's code, and of the stubs. */
#ifndef PTAP_MACHINE_PATCH_JUMPS_H
#define PTAP_MACHINE_PATCH_JUMPS_H

#include "machine/abi/registers.h"
#include "machine/abi/stack.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    JUMP_SIZE = 4,
    RELAY_SIZE = JUMP_SIZE, /* there are none: see stub_make_far() */
    /* A stub must be this near to its windows. The rest of a jump's reach is for the 1 MB that a
       moved branch may lead farther. */
    STUB_REACH = 126 << 20,
    /* Where it can, ptap leaves this much free below a library, for the libraries to come. */
    STUB_LIBRARY_ROOM = 32 << 20,
    /* From the trampoline's return address to the instruction that was hooked. */
    STUB_RESUME_DISTANCE = 4,
    /* The first that ptap's code pushes. It then holds a callout, or where the thread is going. */
    STUB_BORROWED_REGISTER = 16,
    /* As the trampoline begins and ends, the stub's address is among so many words on the stack. */
    STUB_RETURN_WORDS = 6,
};

/* A stub holds the whole address of any data, so it must reach only the code that it is for. */
#define STUB_REACHES_DATA false
/* Whether stubs may lie between a library's segments, if no hole is within reach. */
#define STUB_USES_GAPS true

/* The register that stubs and the code cache always keep so many bytes below the program's stack
   pointer, if they use the stack that far; or -1. */
static inline int stub_register_below(unsigned depth)
{
    switch (depth) {
    case PTAP_STUB_FRAME - 8:
        return 30;
    case PTAP_STUB_FRAME:
        return 16;
    case PTAP_STUB_FRAME + 8:
        return 17;
    case PTAP_STUB_FRAME + 16:
        return 15;
    default:
        return -1;
    }
}

#define JUMP_REACH_IN_WORDS "128 MiB"
/* The end of the addresses that the kernel gives to a program which does not ask for more. */
#define STUB_HIGHEST_ADDRESS 0xffffffff0000ULL

/* Every instruction has room for a jump, so there are no hops, pads or guards. */
enum {
    WINDOW_NEIGHBOURHOOD = 2 * JUMP_SIZE, /* a landing pad's jump is on the next instruction */
    WINDOW_REACH = 0,                     /* how far from its unit a plan may change code */
    WINDOW_MOST_PIECES = 1,
    WINDOW_MOST_HOPS = 0,
    WINDOW_ALL_GUARDS = 0,
};

/* Portable code does not look inside. */
struct window_route {
    uint32_t landing; /* the landing pad that stays, and runs into the next window; or 0 */
};

#endif
