/* What the unwinder's files share: the state of a walk, and the slow ways to take one step. */
#ifndef PTAP_RUNTIME_STACKS_UNWIND_WALK_H
#define PTAP_RUNTIME_STACKS_UNWIND_WALK_H

#include "abi/tables.h"
#include "runtime/stacks/unwind.h"

#define PTAP_BIT(number) (1ULL << (number))
/* The registers that quick rules keep up to date. */
#define PTAP_WALK_BASICS                                                                           \
    (PTAP_BIT(PTAP_UNWIND_PC) | PTAP_BIT(PTAP_UNWIND_STACK_POINTER) |                              \
     PTAP_BIT(PTAP_UNWIND_FRAME_POINTER))

struct ptap_walk {
    struct ptap_context *context;
    const struct ptap_image *image;
    uint64_t frame;
    uint64_t registers[PTAP_UNWIND_REGISTERS];
    uint64_t known;       /* a bit for each register */
    bool lacked_register; /* a step has failed for want of one */
    uint64_t chain_start,
        chain_size; /* the part of the stack that ptap_chain_reaches_call() has checked */
};

/* Each of these moves the walk on to the caller's frame, or returns false. */

bool ptap_step_by_rule(struct ptap_walk *walk, const struct ptap_unwind_table *table,
                       const struct ptap_unwind_rule *rule);
/* From the first instruction of a function. */
bool ptap_step_from_entry(struct ptap_walk *walk);
/* For code that has no rule. It refuses unless the code around bears the result out. */
bool ptap_step_by_frame_pointer(struct ptap_walk *walk);

/* Whether the instruction before `address` can be a call. */
bool ptap_follows_call(struct ptap_context *context, uint64_t address);
/* For a return address that follows no call, at which the walk stands: whether it is one all the
   same, by the frame pointers further out. */
bool ptap_chain_reaches_call(struct ptap_walk *walk);
/* Whether the call before `return_address` shows that a frame pointer has passed over frames. */
bool ptap_called_other_code(const struct ptap_walk *walk, uint64_t return_address);
/* Whether the code at `address` only jumps on through a slot, as a PLT stub does. */
bool ptap_is_import_stub(struct ptap_context *context, uint64_t address);
/* Where the call before `address` goes, if its instruction holds the address; otherwise 0. */
uint64_t ptap_direct_callee(struct ptap_context *context, uint64_t address);
/* Whether `address` is the code to which a signal handler returns. */
bool ptap_is_signal_return(struct ptap_context *context, uint64_t address);
/* From such code, for a C library that gives it no rule. */
bool ptap_step_over_signal(struct ptap_walk *walk);

#define PTAP_MOST_FRAME_SIZE (8 << 20)

static inline bool ptap_may_be_frame(uint64_t frame_pointer, uint64_t stack_pointer)
{
    return frame_pointer % sizeof frame_pointer == 0 &&
           frame_pointer - stack_pointer <= PTAP_MOST_FRAME_SIZE;
}

static inline const struct ptap_unwind_rule *ptap_rule_in(const struct ptap_mapping *mapping,
                                                          uint64_t address)
{
    return mapping ? ptap_unwind_rule_at(mapping->unwind, address - mapping->bias) : NULL;
}

#endif
