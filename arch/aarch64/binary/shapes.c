/* What each arm64 instruction does to the shape of a frame. */
#include "binary/unwind/inference.h"

#include "arch/aarch64/binary/instruction.h"
#include "arch/aarch64/binary/operation.h"

enum {
    WORD = sizeof(uint64_t),
    LARGEST_FRAME = 1 << 27,
    PRESERVED = 0x7ff80000, /* x19 to x30 */
};

const struct frame_shape shape_at_entry = {.from_stack = WORD};

/* In the measure of `from_stack`: where a register points once `displacement` is added, or 0. */
static int32_t depth_of(const struct frame_shape *shape, unsigned base, int64_t displacement)
{
    int64_t depth = base == A64_SP ? shape->from_stack : base == A64_FP ? shape->from_frame : 0;
    return depth && displacement < depth && displacement > depth - LARGEST_FRAME
               ? depth - displacement
               : 0;
}

static void point(struct frame_shape *shape, unsigned number, int32_t depth)
{
    if (number == A64_SP)
        shape->from_stack = depth;
    else if (number == A64_FP)
        shape->from_frame = depth;
}

static void transfer(struct frame_shape *shape, const struct a64_operation *operation,
                     unsigned number, int32_t depth)
{
    if (!(a64_bit(number) & PRESERVED) || operation->size != WORD || depth <= WORD)
        return;
    if (operation->kind == A64_LOAD && shape->saved[number] == WORD - depth) {
        shape->saved[number] = 0;
        shape->overwritten &= ~a64_bit(number);
    } else if (operation->kind == A64_STORE && !shape->saved[number] &&
               !(shape->overwritten & a64_bit(number))) {
        shape->saved[number] = WORD - depth;
    }
}

static void apply(struct frame_shape *shape, const struct a64_operation *operation)
{
    int32_t sum = depth_of(shape, operation->source, operation->constant);
    int32_t address =
        operation->indexing == A64_POST_INDEX ? depth_of(shape, operation->source, 0) : sum;
    shape->overwritten |= operation->writes & PRESERVED;
    for (unsigned number = A64_FP; number <= A64_SP; number++)
        if (operation->writes & a64_bit(number))
            point(shape, number, 0);
    if (operation->kind == A64_ADD || a64_is_copy(operation))
        point(shape, operation->value, sum);
    if (operation->indexing != A64_OFFSET)
        point(shape, operation->source, sum);
    if ((operation->kind == A64_LOAD || operation->kind == A64_STORE) &&
        operation->index == A64_NO_REGISTER) {
        transfer(shape, operation, operation->value, address);
        transfer(shape, operation, operation->second, address - WORD);
    }
    /* The ABI marks the deepest frame by clearing the frame pointer. */
    if (operation->kind == A64_CONSTANT && operation->value == A64_FP && !operation->constant &&
        !shape->saved[A64_FP])
        shape->is_outermost = true;
}

bool shape_after(const struct binary *binary, uint64_t address, struct instruction *instruction,
                 struct frame_shape *shape)
{
    if (!instruction_at(binary, address, instruction))
        return false;
    if (instruction->flow == FLOW_RETURN)
        return shape->from_stack == WORD || !shape->from_stack || shape->is_outermost;
    struct a64_operation operation = a64_operation_of(instruction->encoding.word);
    /* A hint may sign x30, or take the signature off, but leaves the address in it. */
    if ((instruction->encoding.word & 0xfffff01f) != A64_NOP)
        apply(shape, &operation);
    return true;
}

struct ptap_unwind_step shape_return_address(const struct frame_shape *shape)
{
    if (shape->saved[A64_LINK])
        return (struct ptap_unwind_step){
            PTAP_UNWIND_PC, PTAP_STEP_SAVED, {0}, shape->saved[A64_LINK]};
    bool is_lost = shape->overwritten & a64_bit(A64_LINK);
    return (struct ptap_unwind_step){
        PTAP_UNWIND_PC, is_lost ? PTAP_STEP_UNDEFINED : PTAP_STEP_REGISTER, {A64_LINK}, 0};
}

/* The return instruction takes nothing off the stack. */
int32_t shape_popped_by(const struct binary *binary, uint64_t entry, uint64_t end)
{
    (void)binary, (void)entry, (void)end;
    return 0;
}

/* A Go function that has a frame keeps x30 at the stack pointer, and x29 just below that. */
struct frame_shape shape_of_go_frame(uint32_t depth)
{
    struct frame_shape shape = {.from_stack = depth + WORD};
    if (depth) {
        shape.saved[A64_LINK] = -depth;
        shape.saved[A64_FP] = -depth - WORD;
    }
    return shape;
}

/* glibc's rules for clone have no hole on arm64. */
uint64_t unwind_add_clone(struct binary *binary, struct unwind_builder *builder, uint64_t address,
                          uint64_t limit)
{
    (void)binary, (void)builder, (void)limit;
    return address;
}
