/* How one unit is patched for one set of hooks: the windows of its code that are overwritten, and
   the stub in which their instructions run instead. A plan holds no run-time address, so it serves
   every process that maps the binary. */
#ifndef PTAP_RUNNER_PATCH_PLAN_H
#define PTAP_RUNNER_PATCH_PLAN_H

#include "runner/patch/padding.h"
#include "runtime/user/shared.h"
#include "support/text.h"

/* One action at one instruction. Hooks are sorted by address, then kind, then site. */
struct hook {
    uint64_t address;
    uint32_t site;        /* or PTAP_NONE */
    uint16_t kind, flags; /* as in struct ptap_action */
};

enum window_kind {
    WINDOW_JUMP,
    WINDOW_HOP, /* a short jump to `pad`, five spare bytes that have the jump */
    WINDOW_TRAP,
};

struct window {
    uint64_t start, pad;
    uint32_t size, stub_offset;
    uint8_t kind;
    /* An instruction begins inside the jump's own bytes. They are then chosen to trap, so that a
       way in that nobody foresaw is slow instead of fatal. */
    bool split;
};

enum place_kind {
    PLACE_BEFORE,  /* as if at `original`, with none of its hooks run */
    PLACE_NO_STEP, /* its hooks have run, but the instruction cannot be stepped */
    PLACE_MIDWAY,
};

/* What a place's `original` counts from. */
enum place_base {
    PLACE_FIXED,
    PLACE_FROM_NEXT, /* these are fields of struct ptap_thread */
    PLACE_FROM_AFTER_CALL,
};

/* One instruction of a stub or of the code cache. With `stack` added to its stack pointer, and any
   borrowed register given back, a thread there is as it was on reaching `original`. */
struct place {
    uint64_t original;
    uint32_t offset;
    uint8_t stack;
    uint8_t spilled; /* the borrowed register's number plus one, or 0 */
    uint8_t kind : 2, base : 2;
    bool pushed : 1; /* the borrowed register is on top of the stack, not in the thread's slot */
    bool label : 1;  /* where a thread that arrives at `original` is to go on */
    bool body : 1;   /* where one does whose hooks have run */
};

/* By offset. */
struct places {
    struct place *items;
    size_t count, capacity;
};

const struct place *places_find(const struct places *places, uint64_t offset);

enum link_kind {
    LINK_RELATIVE,   /* 32 bits: from `from` in the stub to the binary's address `value` */
    LINK_ABSOLUTE,   /* 64 bits: the binary's address `value` */
    LINK_TRAMPOLINE, /* 64 bits */
};

/* A field of a stub that depends on where things lie. */
struct link {
    uint64_t value;
    uint32_t offset, from;
    uint8_t kind;
};

struct plan {
    uint64_t start, end; /* from the first byte that it changes to the last */
    VECTOR(struct window) windows;
    struct places places;
    VECTOR(struct link) links;
    struct text stub;
    VECTOR(uint64_t) unplaced; /* hooks that are on no instruction that can be moved */
};

/* What the choice of windows says about each instruction. */
struct choice {
    bool covered; /* it lies in a window */
    bool opens;   /* as the first */
    bool dead;    /* it is padding */
    uint8_t kind; /* of the window that it opens */
    uint64_t pad;
};

/* Fills in `choices`, one for each instruction, so that every hook that can be is covered. */
void windows_choose(const struct unit *unit, const bool *entered, struct padding *padding,
                    const struct hook *hooks, size_t count, struct choice *choices);

/* Whether the hook is for arrivals from outside, so that the unit's own jumps must bypass it. */
bool hook_is_for_arrivals(const struct unit *unit, const struct hook *hook);

/* `actions` has one entry for each hook. */
struct plan *plan_make(struct padding *padding, struct crossings *crossings,
                       const struct hook *hooks, const struct ptap_action *actions, size_t count);

const struct window *plan_window_at(const struct plan *plan, uint64_t address);
const struct place *plan_label(const struct plan *plan, uint64_t original);

/* The rest is the architecture's. */

/* Fills in the plan's windows, places, links and stub. */
void stub_build(struct plan *plan, const struct unit *unit, const struct choice *choices,
                const struct hook *hooks, const struct ptap_action *actions, size_t count);

/* Rewrites a stub so that it can lie anywhere. Only an instruction that has both the stack pointer
   and a relative address for operands still needs it near. */
void stub_make_far(struct plan *plan);

/* Makes the stub's bytes for the address `stub`. False if something is out of reach from there. */
bool stub_link(const struct plan *plan, uint64_t stub, uint64_t bias, uint64_t trampoline,
               uint8_t *bytes);

/* The distances that a jump can span with bytes that all trap, best first; 0 after the last. */
int32_t stub_shadow_distance(unsigned index);

void stub_write_jump(uint8_t *bytes, uint64_t from, uint64_t to);
void stub_write_hop(uint8_t *bytes, uint64_t from, uint64_t to);
void stub_write_traps(uint8_t *bytes, size_t size);

enum {
    /* From the trampoline's return address to the instruction that was hooked. */
    STUB_RESUME_DISTANCE = 15,
    /* What the trampoline pushes before anything else. */
    STUB_BORROWED_REGISTER = PTAP_RCX,
    /* A stub must be this near to all of its binary. */
    STUB_REACH = 0x7f000000,
};

#endif
