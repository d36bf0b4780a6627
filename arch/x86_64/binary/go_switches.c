/* Follows the x86-64 code of the Go runtime's functions that switch stacks. */
#include "arch/x86_64/binary/instruction.h"
#include "binary/unwind/go_frames.h"

enum {
    WORD = sizeof(uint64_t),
};

bool go_needs_own_rules(const struct go_function *function)
{
    return function->flags & GO_SWITCHES_STACK;
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister name)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

/* systemstack compares the running goroutine with m.gsignal, and then with m.curg. */
uint32_t go_find_current_goroutine(const struct binary *binary, const struct go_function *function)
{
    uint32_t offset = 0;
    struct x86_instruction decoded;
    if (go_manner_of(function->name) != GO_SYSTEMSTACK)
        return 0;
    for (uint64_t at = function->start; at < function->end && x86_decode(binary, at, &decoded);
         at += decoded.details.length) {
        const ZydisDecodedOperand *second = &decoded.operands[1];
        if (decoded.details.mnemonic == ZYDIS_MNEMONIC_CMP &&
            second->type == ZYDIS_OPERAND_TYPE_MEMORY && second->mem.base == ZYDIS_REGISTER_RBX)
            offset = second->mem.disp.value;
    }
    return offset;
}

struct journey {
    enum go_manner manner;
    uint32_t current_goroutine;
    uint32_t last_slot; /* that was written, above the stack pointer */
    bool is_away, has_called;
};

/* Follows an instruction that leaves the depth in the table as it is. */
static void follow(struct journey *journey, const struct x86_instruction *decoded)
{
    const ZydisDecodedOperand *first = &decoded->operands[0];
    bool moves = decoded->details.operand_count_visible && is_register(first, ZYDIS_REGISTER_RSP) &&
                 first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    bool comes_back = journey->manner == GO_SYSTEMSTACK || journey->has_called;
    if (decoded->details.mnemonic == ZYDIS_MNEMONIC_MOV &&
        first->type == ZYDIS_OPERAND_TYPE_MEMORY && first->mem.base == ZYDIS_REGISTER_RSP)
        journey->last_slot = first->mem.disp.value;
    if (moves) {
        journey->is_away = !(journey->is_away && comes_back);
        journey->has_called = false;
    }
}

static struct inferred_row row_away(const struct journey *journey, uint32_t depth)
{
    struct frame_shape shape = shape_of_go_frame(depth);
    switch (journey->manner) {
    case GO_NEVER_RETURNS:
        return (struct inferred_row){.shape.is_outermost = true};
    case GO_ASMCGOCALL:
        return (struct inferred_row){.shape = shape,
                                     .detour = journey->has_called ? GO_BY_SLOTS : GO_BY_REGISTER,
                                     .offset = journey->has_called ? journey->last_slot : PTAP_RDX,
                                     .second_offset = journey->last_slot + WORD};
    case GO_SYSTEMSTACK:
    case GO_MORESTACK:
        if (!journey->current_goroutine)
            break;
        return (struct inferred_row){.shape = shape,
                                     .detour = journey->manner == GO_MORESTACK
                                                   ? GO_TO_GOROUTINE_CALLER
                                                   : GO_TO_GOROUTINE_FRAME,
                                     .offset = journey->current_goroutine};
    case GO_KEEPS_FRAME_POINTER:
        if (!depth)
            break;
        shape.from_stack = 0;
        shape.from_frame = 2 * WORD;
        return (struct inferred_row){.shape = shape};
    }
    return (struct inferred_row){0};
}

void go_add_switching_frames(const struct binary *binary, struct go_function *function,
                             uint32_t current_goroutine, inferred_rows *rows)
{
    struct journey journey = {.manner = go_manner_of(function->name),
                              .current_goroutine = current_goroutine};
    struct go_stretch depth = go_stretch_before(function);
    struct x86_instruction decoded;
    while (go_stretch_next(function, &function->stack_program, &depth))
        for (uint64_t at = depth.start, end; at < depth.end && x86_decode(binary, at, &decoded);
             at = end) {
            end = at + decoded.details.length;
            bool returns = decoded.details.meta.category == ZYDIS_CATEGORY_RET;
            bool is_tracked = end >= depth.end || returns;
            /* A function takes its own frame down only once it is back on its own stack. */
            bool is_back = returns || (is_tracked && journey.manner == GO_KEEPS_FRAME_POINTER &&
                                       decoded.details.mnemonic == ZYDIS_MNEMONIC_ADD);
            journey.has_called |= journey.is_away && journey.manner == GO_ASMCGOCALL &&
                                  decoded.details.mnemonic == ZYDIS_MNEMONIC_CALL;
            struct inferred_row row = {.shape = shape_of_go_frame(depth.value)};
            if (journey.is_away && !is_back)
                row = row_away(&journey, depth.value);
            row.start = at;
            row.end = end < depth.end ? end : depth.end;
            VECTOR_PUSH(rows, row);
            if (!is_tracked)
                follow(&journey, &decoded);
        }
}
