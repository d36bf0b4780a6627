/* The flow of control in one machine function, instruction by instruction. */
#ifndef PTAP_BINARY_DWARF_FLOW_H
#define PTAP_BINARY_DWARF_FLOW_H

#include "binary/dwarf/functions.h"

#define NO_STEP UINT32_MAX

struct flow_step {
    uint64_t address;
    uint32_t next, target; /* the steps that it falls into and jumps to, or NO_STEP */
    /* Those that jump here are a list, which goes on through their `next_jumper`. */
    uint32_t first_jumper, next_jumper;
    uint32_t rank; /* its place in `order`; NO_STEP for padding that never runs */
    bool is_nop;
    bool is_orphan; /* it runs, but only a jump table or an exception leads to it */
};

struct flow_graph {
    const struct function_copy *machine;
    VECTOR(struct flow_step) steps; /* by address */
    /* The steps, each after all that lead to it, but for the jumps that close loops. */
    VECTOR(uint32_t) order;
};

/* It is valid until another function's is asked for. */
const struct flow_graph *flow_of_machine(struct binary *binary, struct function_copy *machine);
void flow_release(struct flow_graph *graph);

/* The first step at or above `address`; the count of steps if there is none. */
uint32_t flow_seek(const struct flow_graph *graph, uint64_t address);
/* The step that runs and falls into this one, or NO_STEP. */
uint32_t flow_faller(const struct flow_graph *graph, uint32_t step);

#endif
