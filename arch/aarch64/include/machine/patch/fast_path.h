/* A handler's fast path, as an inlay needs it. The path keeps the handler's own registers, but for
   those that would hold the context's address: it has one register of its own for that. */
#ifndef PTAP_MACHINE_PATCH_FAST_PATH_H
#define PTAP_MACHINE_PATCH_FAST_PATH_H

#include "machine/abi/layout.h"
#include "machine/abi/registers.h"

enum {
    PATH_MOST_NODES = 320,
    PATH_CONTEXT = 0, /* where a handler is given its context */
};

/* An inlay's own registers. An instruction that uses one of these, x29 or x30 is an exit. */
enum {
    INLAY_LOCALS = 26, /* stands for the handler's stack pointer, if the path uses that stack */
    INLAY_CONTEXT,
    INLAY_FLAGS, /* the program's */
};

/* The words at the start of a context, which the trampoline fills and an inlay leaves empty. The
   first ones are the registers. */
enum {
    FIELD_SITE = PTAP_CONTEXT_SITE / 8,
    FIELD_BIAS = PTAP_CONTEXT_BIAS / 8,
    FIELD_COUNT,
};

enum node_kind {
    NODE_EXIT,      /* the handler itself must go on from here */
    NODE_DROPPED,   /* it only jumps, pushes, pops or copies the context's address */
    NODE_COPIED,    /* with one of the inlay's own registers as its base, perhaps */
    NODE_FIELD,     /* it loads from `constant` bytes into the context, which is among the fields */
    NODE_IN_MODULE, /* it computes the address that is `constant` from the module's base */
    NODE_BRANCH,
    NODE_RETURN,
};

/* A node's `contexts`. The low half has a bit for each register that holds the context's address,
   and PATH_HAS_RECORD. The high half has one for each word above the stack pointer that a dropped
   push would have filled. */
typedef uint64_t path_state;

#define PATH_HAS_RECORD                                                                            \
    (1U << 30) /* the return address is the second word at the stack pointer                       \
                */

/* One instruction of the handler, in one state. */
struct path_node {
    path_state contexts;
    uint32_t pc;
    uint16_t depth;        /* as in a struct inlay_place */
    uint16_t next, target; /* nodes, or PATH_NONE */
    uint8_t kind;
    uint32_t writes, pushes;
    uint32_t word, constant;
    uint32_t fields; /* the program's registers that it reads */
    bool has_locals; /* its base is INLAY_LOCALS */
};

struct fast_path {
    uint64_t module, gate, phase, midway;   /* addresses in the commons */
    uint32_t kept;                          /* the registers that an inlay keeps on the stack */
    uint32_t exit_contexts;                 /* all that hold the context's address at some exit */
    uint16_t locals_depth;                  /* at which the path uses its stack; or 0 */
    uint16_t count, order[PATH_MOST_NODES]; /* of the nodes that can be reached, by address */
    struct path_node nodes[PATH_MOST_NODES];
};

/* Where a handler is to go on. One of these follows each exit's call of the completion. */
struct inlay_exit {
    uint64_t goal;
    uint32_t depth, contexts;
};

/* The offset at which an inlay keeps a register, from its stack pointer. */
static inline unsigned inlay_kept_offset(uint32_t kept, unsigned number)
{
    return 8 * __builtin_popcount(kept & ((1U << number) - 1));
}

/* An inlay_place's `words`. */
enum {
    INLAY_KEEPS_NOTHING,
    INLAY_KEEPS_REGISTERS,
    INLAY_KEEPS_FLAGS, /* too */
};

#endif
