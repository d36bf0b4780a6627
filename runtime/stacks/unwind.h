/* The unwinder: from a thread's registers to the addresses of its callers. */
#ifndef PTAP_RUNTIME_STACKS_UNWIND_H
#define PTAP_RUNTIME_STACKS_UNWIND_H

#include "machine/abi/stack.h"
#include "machine/abi/unwind.h"
#include "runtime/core/context.h"

/* A frame is an address, with PTAP_FRAME_RETURNS if a call has left it there. */
static inline uint64_t ptap_frame_address(uint64_t frame)
{
    return frame & ~PTAP_FRAME_RETURNS;
}

/* The address to look up for it: a call may be the last instruction of its function. */
static inline uint64_t ptap_frame_inside(uint64_t frame)
{
    return ptap_frame_address(frame) - (frame & PTAP_FRAME_RETURNS ? 1 : 0);
}

/* The frame in which the handler's event happened; 0 if it has no registers. */
static inline uint64_t ptap_top_frame(struct ptap_context *context)
{
    const struct ptap_host_context *host = ptap_host(context);
    if (!host->has_registers)
        return 0;
    return host->registers[PTAP_PC] |
           (host->site->kind == PTAP_SITE_RETURN ? PTAP_FRAME_RETURNS : 0);
}

/* The stack pointer of that frame. A return site fires before the return instruction has run. */
static inline uint64_t ptap_top_stack_pointer(struct ptap_context *context)
{
    const struct ptap_host_context *host = ptap_host(context);
    return host->registers[PTAP_SP] + (host->site->kind == PTAP_SITE_RETURN) * PTAP_CALL_PUSHES;
}

struct ptap_stack {
    uint64_t *frames;
    uint32_t count, capacity; /* the capacity is at least 1 */
    enum ptap_stack_end end;
    bool is_native; /* it is to have no language frames, only addresses */
};

/* Where to start, for a stack other than the running one. */
struct ptap_stack_start {
    uint64_t pc, stack_pointer, frame_pointer;
    uint64_t link; /* the link register; 0 if it is not known, or the machine has none */
};

/* False if the handler's event has no user stack. For one in the kernel, a NULL `start` becomes
   `user`: where the task left user space. */
static inline bool ptap_find_start(struct ptap_context *context,
                                   const struct ptap_stack_start **start,
                                   struct ptap_stack_start *user)
{
#ifdef __KERNEL__
    if (!*start && ptap_host_is_in_kernel(context)) {
        *start = user;
        return ptap_host_user_frame(&user->pc, &user->stack_pointer, &user->frame_pointer,
                                    &user->link);
    }
#endif
    (void)user;
    return *start || ptap_host(context)->has_registers;
}

/* Fills the stack, innermost frame first. `start` may be NULL for the handler's own event. */
void ptap_unwind(struct ptap_context *context, const struct ptap_stack_start *start,
                 struct ptap_stack *stack);

/* Where a frame's return address lies, from the stack pointer of the top frame, and what it is. */
struct ptap_return_slot {
    uint64_t offset, address;
};

#define PTAP_SLOT_IN_LINK UINT64_MAX /* the offset of a first slot that is the link register */

/* For a complete stack, fills in a slot for each frame but the last, unless `slots` is NULL. False
   if the stack takes more than the stack pointer to follow. */
bool ptap_find_return_slots(const struct ptap_image *image, const uint64_t *frames, uint32_t count,
                            struct ptap_return_slot *slots);

/* The mapping whose code holds `address`, or NULL. So may the image be. */
static inline const struct ptap_mapping *ptap_mapping_at(const struct ptap_image *image,
                                                         uint64_t address)
{
    for (uint32_t low = 0, high = image ? image->mapping_count : 0; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const struct ptap_mapping *mapping = &image->mappings[middle];
        if (address < mapping->start)
            high = middle;
        else if (address >= mapping->end)
            low = middle + 1;
        else
            return mapping;
    }
    return NULL;
}

#endif
