/* An origin says which instruction of the program an instruction of a stub or of the code cache
   stands for, and how to put a thread back there. */
#ifndef PTAP_RUNNER_PATCH_PLAN_ORIGIN_H
#define PTAP_RUNNER_PATCH_PLAN_ORIGIN_H

#include "machine/abi/stack.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum origin_kind {
    ORIGIN_BEFORE,  /* as if at `original`, with none of its hooks run */
    ORIGIN_NO_STEP, /* its hooks have run, but the instruction cannot be stepped */
    ORIGIN_MIDWAY,  /* some of its hooks may have run */
};

/* What an origin's `original` counts from. */
enum origin_base {
    ORIGIN_FIXED,
    ORIGIN_FROM_NEXT, /* these are fields of struct ptap_thread */
    ORIGIN_FROM_AFTER_CALL,
    ORIGIN_FROM_REGISTER, /* STUB_BORROWED_REGISTER */
};

/* With `stack` added to its stack pointer, and any borrowed register given back, a thread at
   `offset` is as it was on reaching `original`. The registers that stub_register_below() names for
   those bytes of stack are borrowed too. */
struct origin {
    uint64_t original;
    uint32_t offset;
    uint8_t stack;
    uint8_t uncounted; /* how many bytes of its tallied block the thread has run, and not counted */
    uint8_t spilled : 5; /* the borrowed register's number plus one, or 0 */
    uint8_t lent : 2;    /* how many of `block_lent_registers` are borrowed too */
    bool
        compares : 1; /* it reads the program's code, and goes on at the next origin if it faults */
    bool spans : 1;   /* it holds for all the instructions up to the next origin */
    uint8_t kind : 2, base : 2;
    /* The borrowed register is on top of the stack, not in the thread's slot. With none borrowed:
       the instruction is about to push the first. */
    bool pushed : 1;
    bool label : 1; /* where a thread that arrives at `original` is to go on */
    bool body : 1;  /* where a thread goes on whose hooks there have run */
};

/* Whether the instruction is where ptap's code first touches the program's stack. */
static inline bool origin_starts_on_stack(const struct origin *origin)
{
    return origin->stack == PTAP_RED_ZONE || (origin->pushed && !origin->spilled);
}

/* Sorted by offset. */
struct origins {
    struct origin *items;
    size_t count, capacity;
};

/* The origin of the instruction that starts at `offset`, or NULL. */
const struct origin *origins_find(const struct origins *origins, uint64_t offset);

#endif
