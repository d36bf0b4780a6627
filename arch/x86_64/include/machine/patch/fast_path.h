/* A handler's fast path, as an inlay needs it. The path has no register for the context and none
   for its stack: both are reached through the GS base. Registers have DWARF's numbers. */
#ifndef PTAP_MACHINE_PATCH_FAST_PATH_H
#define PTAP_MACHINE_PATCH_FAST_PATH_H

#include "machine/abi/layout.h"
#include "machine/abi/registers.h"
#include "machine/binary/instruction.h"

enum {
    PATH_MOST_NODES = 320,
    PATH_CONTEXT = PTAP_RDI, /* where a handler is given its context */
};

/* The words at the start of a context, which the trampoline fills and an inlay may leave empty. The
   first ones are the registers. */
enum {
    FIELD_SITE = PTAP_CONTEXT_SITE / 8,
    FIELD_BIAS = PTAP_CONTEXT_BIAS / 8,
    FIELD_COUNT,
    NO_FIELD = 0xff,
};

enum node_kind {
    NODE_EXIT,    /* the handler itself must go on from here */
    NODE_DROPPED, /* it only jumps, moves the stack pointer or copies the context's address */
    NODE_COPIED,
    NODE_IN_SLOT,   /* its memory operand counts from the context */
    NODE_IN_MODULE, /* and here from the module's base */
    NODE_BRANCH,
    NODE_RETURN,
};

typedef uint16_t path_state; /* a node's `contexts` */

/* One instruction of the handler, in one state. */
struct path_node {
    uint32_t pc;
    uint16_t depth, contexts; /* as in a struct inlay_place */
    uint16_t next, target;    /* nodes, or PATH_NONE */
    uint16_t writes, pushes;
    uint8_t kind;
    uint8_t condition; /* of a branch: the low bits of its opcode */
    uint8_t bytes[INSTRUCTION_MOST_SIZE], length;
    /* The rest is about a memory operand. Its own bytes lie between the two offsets. */
    uint8_t prefix_count, rex, operand_start, operand_end;
    uint8_t index, scale;
    int32_t displacement;
    uint8_t field;       /* that it reads */
    uint8_t destination; /* of a `lea`, or of a plain load of the field; else NO_REGISTER */
    bool is_address;     /* a `lea` */
    bool is_wide;
};

struct fast_path {
    uint64_t module, gate, phase, midway; /* addresses in the commons */
    uint16_t changed;                     /* the registers that it writes */
    uint16_t exit_contexts;               /* all that hold the context's address at some exit */
    uint8_t spare;                        /* a register that it has no use for */
    bool needs_base; /* `spare` is to hold the module's base, and is among the changed */
    uint16_t count, order[PATH_MOST_NODES]; /* of the nodes that can be reached, by address */
    struct path_node nodes[PATH_MOST_NODES];
};

#endif
