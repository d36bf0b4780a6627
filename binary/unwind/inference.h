/* Unwind rules for code that has no call frame information, worked out from its instructions. */
#ifndef PTAP_BINARY_UNWIND_INFERENCE_H
#define PTAP_BINARY_UNWIND_INFERENCE_H

#include "binary/dwarf/frames.h"
#include "binary/elf/instruction.h"

/* What a function has done to its frame so far. It has no padding, so it can be compared. */
struct frame_shape {
    /* How far the stack, or frame, pointer is below the word above the entry's stack pointer; 0 if
       that is unknown. */
    int32_t from_stack, from_frame;
    int32_t saved[PTAP_UNWIND_PC]; /* where a caller's register is, from the CFA; or 0 */
    uint32_t overwritten;          /* a bit for each such register that holds something else */
    uint16_t is_outermost;
    uint16_t has_lifted_return; /* it has taken its return address off the stack */
};

extern const struct frame_shape shape_at_entry;

/* Decodes an instruction, and changes the shape as it does. False if there is none, or if it is a
   return that the shape does not allow. */
bool shape_after(const struct binary *binary, uint64_t address, struct instruction *instruction,
                 struct frame_shape *shape);

/* Where such a frame has its return address. */
struct ptap_unwind_step shape_return_address(const struct frame_shape *shape);

/* How many bytes of its caller's the function at `entry` takes off the stack as it returns. */
int32_t shape_popped_by(const struct binary *binary, uint64_t entry, uint64_t end);

/* The frame of a Go function whose stack pointer is `depth` bytes below that at its entry. */
struct frame_shape shape_of_go_frame(uint32_t depth);

struct inferred_row {
    uint64_t start, end;
    struct frame_shape shape;
    /* If not 0, the frame is on another stack: these are for go_take_detour(). */
    uint32_t detour, offset, second_offset;
};

typedef VECTOR(struct inferred_row) inferred_rows;

/* Sorted, and on the heap. None overlaps a frame description entry. */
inferred_rows infer_frames(struct binary *binary);
void unwind_add_inferred(struct unwind_builder *builder, const struct inferred_row *row);
/* For an entry that says nothing of its prologue and epilogues, but has the rule `body` from
   `address` on: makes all its rows anew, from its instructions as far as those tell. */
void unwind_add_refined(struct binary *binary, const struct frame_entry *entry,
                        struct unwind_builder *builder, uint64_t address,
                        const struct frame_state *body);

/* Adds the rule for a clone system call at `address`, if one is there and ends by `limit`. Returns
   the end of what it has covered. */
uint64_t unwind_add_clone(struct binary *binary, struct unwind_builder *builder, uint64_t address,
                          uint64_t limit);

#endif
