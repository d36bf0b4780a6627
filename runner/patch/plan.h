/* How one unit is patched for one set of hooks: the windows of its code that are overwritten, and
   the stub in which their instructions run instead. A plan holds no run-time address, so it serves
   every process that maps the binary. */
#ifndef PTAP_RUNNER_PATCH_PLAN_H
#define PTAP_RUNNER_PATCH_PLAN_H

#include "abi/user/shared.h"
#include "runner/patch/padding.h"
#include "support/text.h"

/* One action at one instruction. Hooks are sorted by address, then kind, then site. */
struct hook {
    uint64_t address;
    uint32_t site;        /* or PTAP_NONE */
    uint16_t kind, flags; /* as in struct ptap_action */
};

/* Whether ptap cannot trace a process safely without it. */
static inline bool hook_is_vital(const struct hook *hook)
{
    return hook->kind == PTAP_HOOK_LOADER || hook->kind == PTAP_HOOK_CALL;
}

enum window_kind {
    WINDOW_JUMP,
    WINDOW_HOP, /* a short jump to `pad`, five spare bytes that have the jump: see hops.c */
    WINDOW_TRAP,
};

struct window {
    uint64_t start, pad;
    uint64_t stone; /* a second hop, on the way to the pad; or 0 */
    uint32_t size, stub_offset;
    uint8_t kind;
    uint8_t prefix; /* a byte without effect that goes before its jump or hop; or 0 */
    /* A bit for each byte of the jump's distance at which an instruction began. Those bytes are
       chosen to trap where they can be, so that a way in that nobody foresaw is not fatal. */
    uint8_t guards;
};

/* The bytes from its start that it counts on: a hop of one byte counts on the next. */
static inline size_t window_span(const struct window *window)
{
    return window->kind == WINDOW_HOP && window->size < HOP_SIZE ? HOP_SIZE : window->size;
}

/* Where its five-byte jump is. */
static inline uint64_t window_jump(const struct window *window)
{
    return window->kind == WINDOW_HOP ? window->pad : window->start + (window->prefix != 0);
}

enum origin_kind {
    ORIGIN_BEFORE,  /* as if at `original`, with none of its hooks run */
    ORIGIN_NO_STEP, /* its hooks have run, but the instruction cannot be stepped */
    ORIGIN_MIDWAY,
};

/* What a place's `original` counts from. */
enum origin_base {
    ORIGIN_FIXED,
    ORIGIN_FROM_NEXT, /* these are fields of struct ptap_thread */
    ORIGIN_FROM_AFTER_CALL,
};

/* One instruction of a stub or of the code cache. With `stack` added to its stack pointer, and any
   borrowed register given back, a thread there is as it was on reaching `original`. */
struct origin {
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
struct origins {
    struct origin *items;
    size_t count, capacity;
};

const struct origin *origins_find(const struct origins *origins, uint64_t offset);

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
    bool is_exit; /* the stub jumps there */
};

struct plan {
    uint64_t start, end; /* from the first byte that it changes to the last */
    VECTOR(struct window) windows;
    struct origins origins;
    VECTOR(struct link) links;
    struct text stub;
    VECTOR(uint64_t) unplaced; /* hooks that are on no instruction that can be moved */
    VECTOR(uint64_t) trapped;  /* hooks that depend on a trap */
    bool is_far;               /* its stub can lie anywhere */
    bool is_vital;             /* as one of its hooks is */
    bool needs_guards;         /* not all ways into its code can be known */
};

/* What the choice of windows says about each instruction. */
struct choice {
    bool covered;         /* it lies in a window */
    bool opens;           /* as the first */
    bool dead;            /* it is padding */
    uint8_t kind, prefix; /* of the window that it opens */
    uint64_t stone, pad;
};

/* Whether the hook is for arrivals from outside, so that its function's own jumps must bypass it.
   `is_first`: it is on that function's first instruction. */
bool hook_is_for_arrivals(const struct hook *hook, bool is_first);

/* Each serves where the one before it does not. */
enum plan_variant {
    PLAN_USUAL,
    /* No jump needs a guard in its last byte, which only a few stretches of addresses can give. */
    PLAN_CROWDED,
    PLAN_FAR,
    PLAN_VARIANTS
};

struct plan_request {
    enum plan_variant variant;
    struct padding *padding;
    struct crossings *crossings;
    const struct unit_part *parts; /* each follows the one before */
    size_t part_count;
    const struct hook *hooks;
    const struct ptap_action *actions; /* one for each hook */
    size_t hook_count;
};

struct plan *plan_make(const struct plan_request *request);

/* Fills in `choices`, one for each instruction, so that every hook that can be is covered. */
void windows_choose(const struct unit *unit, const bool *entered,
                    const struct plan_request *request, struct choice *choices);

const struct window *plan_window_at(const struct plan *plan, uint64_t address);
const struct origin *plan_label(const struct plan *plan, uint64_t original);

/* The rest is the architecture's. */

/* Fills in the plan's windows, places, links and stub. */
void stub_build(struct plan *plan, const struct unit *unit, const struct choice *choices,
                const struct hook *hooks, const struct ptap_action *actions, size_t count);

/* Rewrites a stub so that it can lie anywhere. Only an instruction that has both the stack pointer
   and a relative address for operands still needs it near. */
void stub_make_far(struct plan *plan);

struct stub_linking {
    uint64_t stub, bias, trampoline;
    /* Where an exit to that run-time address is to go instead; NULL to leave them all alone. */
    uint64_t (*way_to)(const void *data, uint64_t address);
    const void *data;
};

/* Makes the stub's bytes. False if something is out of reach. */
bool stub_link(const struct plan *plan, const struct stub_linking *linking, uint8_t *bytes);

/* The distances that a jump can span with bytes that all trap, best first; 0 after the last. */
int32_t stub_shadow_distance(unsigned index);
/* The bytes of a distance that trap, as a window's `guards`. */
uint8_t stub_guards_of(int32_t distance);
/* The least distance from `least` on in which those bytes trap. It may be more than 32 bits. */
int64_t stub_guarded_distance(int64_t least, uint8_t guards);

/* The first byte of a jump or a hop; those that can go before it, ending with 0; and where a hop
   leads with that second byte. */
uint8_t stub_opcode(enum window_kind kind);
extern const uint8_t stub_idle_prefixes[];
uint64_t stub_hop_target(uint64_t from, uint8_t distance);

static inline bool jump_reaches(uint64_t from, uint64_t to)
{
    int64_t distance = (int64_t)(to - (from + JUMP_SIZE));
    return distance == (int32_t)distance;
}

/* False if the five bytes begin with neither a jump nor a hop. */
bool stub_read_jump(const uint8_t *bytes, uint64_t from, uint64_t *to);
/* A relay takes a jump on to any address. */
void stub_write_relay(uint8_t *bytes, uint64_t to);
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
    STUB_RELAY_SIZE = 14,
    STUB_ALL_GUARDS = 0xf,
};

#endif
