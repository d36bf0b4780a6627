/* What each x86-64 instruction does to the shape of a frame. */
#include "arch/x86_64/binary/instruction.h"
#include "binary/unwind/inference.h"

enum {
    WORD = sizeof(uint64_t),
    LARGEST_FRAME = 1 << 28,
};

const struct frame_shape shape_at_entry = {.from_stack = WORD};

/* DWARF's number for a register that a function must preserve, or 0. */
static unsigned preserved_number(ZydisRegister name)
{
    if (name >= ZYDIS_REGISTER_R12 && name <= ZYDIS_REGISTER_R15)
        return 12 + (name - ZYDIS_REGISTER_R12);
    return name == ZYDIS_REGISTER_RBX   ? 3
           : name == ZYDIS_REGISTER_RBP ? PTAP_UNWIND_FRAME_POINTER
                                        : 0;
}

static ZydisRegister register_of(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? operand->reg.value : ZYDIS_REGISTER_NONE;
}

/* How far below the CFA a register points once `displacement` is added; 0 if that is unknown. */
static int32_t depth_of(const struct frame_shape *shape, ZydisRegister base, int64_t displacement)
{
    int64_t depth = base == ZYDIS_REGISTER_RSP   ? shape->from_stack
                    : base == ZYDIS_REGISTER_RBP ? shape->from_frame
                                                 : 0;
    return depth && displacement < depth && displacement > depth - LARGEST_FRAME
               ? depth - displacement
               : 0;
}

static int32_t depth_of_memory(const struct frame_shape *shape, const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.index == ZYDIS_REGISTER_NONE
               ? depth_of(shape, operand->mem.base, operand->mem.disp.value)
               : 0;
}

static void store(struct frame_shape *shape, ZydisRegister name, int32_t depth)
{
    unsigned number = preserved_number(name);
    if (number && depth && !shape->saved[number] && !(shape->overwritten & 1U << number))
        shape->saved[number] = -depth;
}

static void load(struct frame_shape *shape, ZydisRegister name, int32_t depth)
{
    unsigned number = preserved_number(name);
    if (number && depth && shape->saved[number] == -depth) {
        shape->saved[number] = 0;
        shape->overwritten &= ~(1U << number);
    }
}

static void overwrite(struct frame_shape *shape, const struct x86_instruction *decoded)
{
    for (size_t i = 0; i < decoded->details.operand_count; i++) {
        if (!(decoded->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        ZydisRegister name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
                                                              register_of(&decoded->operands[i]));
        if (preserved_number(name))
            shape->overwritten |= 1U << preserved_number(name);
        if (name == ZYDIS_REGISTER_RSP)
            shape->from_stack = 0;
        else if (name == ZYDIS_REGISTER_RBP)
            shape->from_frame = 0;
    }
}

static void point(struct frame_shape *shape, ZydisRegister name, int32_t depth)
{
    if (name == ZYDIS_REGISTER_RSP)
        shape->from_stack = depth;
    else if (name == ZYDIS_REGISTER_RBP)
        shape->from_frame = depth;
}

static void pop(struct frame_shape *shape, ZydisRegister name, int32_t depth)
{
    load(shape, name, depth);
    if (name != ZYDIS_REGISTER_RSP)
        shape->from_stack = depth > WORD ? depth - WORD : 0;
}

static void apply(struct frame_shape *shape, const struct x86_instruction *decoded)
{
    const struct frame_shape before = *shape;
    const ZydisDecodedOperand *first = &decoded->operands[0], *second = &decoded->operands[1];
    ZydisMnemonic mnemonic = decoded->details.mnemonic;
    overwrite(shape, decoded);
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        shape->from_stack = before.from_stack;
        break;
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_PUSHFQ:
        shape->from_stack = depth_of(&before, ZYDIS_REGISTER_RSP, -WORD);
        store(shape, register_of(first), shape->from_stack);
        break;
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_POPFQ:
        pop(shape, register_of(first), before.from_stack);
        break;
    case ZYDIS_MNEMONIC_LEAVE:
        pop(shape, ZYDIS_REGISTER_RBP, before.from_frame);
        break;
    case ZYDIS_MNEMONIC_MOV:
        point(shape, register_of(first), depth_of(&before, register_of(second), 0));
        store(shape, register_of(second), depth_of_memory(&before, first));
        load(shape, register_of(first), depth_of_memory(&before, second));
        break;
    case ZYDIS_MNEMONIC_LEA:
        point(shape, register_of(first), depth_of_memory(&before, second));
        break;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        if (second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            point(shape, register_of(first),
                  depth_of(&before, register_of(first),
                           mnemonic == ZYDIS_MNEMONIC_ADD ? second->imm.value.s
                                                          : -second->imm.value.s));
        break;
    case ZYDIS_MNEMONIC_XOR: /* The ABI marks the deepest frame by clearing the frame pointer. */
        if ((register_of(first) == ZYDIS_REGISTER_EBP ||
             register_of(first) == ZYDIS_REGISTER_RBP) &&
            register_of(first) == register_of(second) && !before.saved[PTAP_UNWIND_FRAME_POINTER])
            shape->is_outermost = true;
        break;
    default:
        break;
    }
}

/* A JIT compiler's stub may lift its return address, put arguments beneath it, and only then make a
   frame. That loses the depth of the stack, but the frame is an ordinary one. */
static void follow_lifted_return(struct frame_shape *shape, const struct x86_instruction *decoded,
                                 int32_t depth_before)
{
    ZydisMnemonic mnemonic = decoded->details.mnemonic;
    if (depth_before == WORD && !shape->from_stack &&
        (mnemonic == ZYDIS_MNEMONIC_POP || mnemonic == ZYDIS_MNEMONIC_ADD))
        shape->has_lifted_return = true;
    if (shape->has_lifted_return && !shape->from_frame && mnemonic == ZYDIS_MNEMONIC_MOV &&
        register_of(&decoded->operands[0]) == ZYDIS_REGISTER_RBP &&
        register_of(&decoded->operands[1]) == ZYDIS_REGISTER_RSP) {
        shape->from_frame = 2 * WORD;
        shape->saved[PTAP_UNWIND_FRAME_POINTER] = -2 * WORD;
    }
}

bool shape_after(const struct binary *binary, uint64_t address, struct instruction *instruction,
                 struct frame_shape *shape)
{
    struct x86_instruction decoded;
    if (!x86_decode(binary, address, &decoded))
        return false;
    *instruction = x86_summarize(&decoded.details, address);
    x86_mind_relocation(binary, instruction);
    if (decoded.details.meta.category == ZYDIS_CATEGORY_RET)
        return shape->from_stack == WORD || !shape->from_stack || shape->is_outermost;
    int32_t depth_before = shape->from_stack;
    apply(shape, &decoded);
    follow_lifted_return(shape, &decoded, depth_before);
    return true;
}

struct ptap_unwind_step shape_return_address(const struct frame_shape *shape)
{
    (void)shape;
    return (struct ptap_unwind_step){PTAP_UNWIND_PC, PTAP_STEP_SAVED, {0}, -WORD};
}

int32_t shape_popped_by(const struct binary *binary, uint64_t entry, uint64_t end)
{
    struct x86_instruction decoded;
    for (uint64_t at = entry; at < end && x86_decode(binary, at, &decoded);
         at += decoded.details.length)
        if (decoded.details.meta.category == ZYDIS_CATEGORY_RET)
            return (int32_t)decoded.details.raw.imm[0].value.u;
    return 0;
}

/* A Go function that has a frame saves the frame pointer just below the return address. */
struct frame_shape shape_of_go_frame(uint32_t depth)
{
    struct frame_shape shape = {.from_stack = depth + sizeof(uint64_t)};
    if (depth)
        shape.saved[PTAP_UNWIND_FRAME_POINTER] = -2 * (int32_t)sizeof(uint64_t);
    return shape;
}
