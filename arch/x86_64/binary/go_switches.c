/* Unwind rules for the Go runtime's functions that move the stack pointer in ways that its table
   does not record. Most of them leave the goroutine's stack for the thread's own, the system stack.
   The goroutine is `m.curg`, where `m` is the thread, and its `sched` says where it was left. */
#include "arch/x86_64/binary/instruction.h"
#include "binary/unwind/go_frames.h"

#include <dwarf.h>
#include <string.h>

enum {
    WORD = sizeof(uint64_t),
    /* In a goroutine. These have not changed since Go 1.5. */
    THREAD = 48,
    SAVED_STACK_POINTER = 56,
    SAVED_PC = 64,
};

enum detour {
    NO_DETOUR,
    TO_GOROUTINE_FRAME,  /* systemstack: its own frame lies at the saved stack pointer */
    TO_GOROUTINE_CALLER, /* morestack: its caller is at the saved pc */
    BY_REGISTER,         /* asmcgocall, up to its call: the old stack pointer is in rdx */
    BY_SLOTS,            /* and from there: the goroutine and the depth in it are on the stack */
};

enum manner {
    KEEPS_FRAME_POINTER,
    SYSTEMSTACK,
    MORESTACK,
    ASMCGOCALL,
    NEVER_RETURNS, /* what it calls is the start of a stack */
};

static enum manner manner_of(const char *name)
{
    static const struct {
        const char *name;
        enum manner manner;
    } known[] = {{"runtime.systemstack", SYSTEMSTACK},
                 {"runtime.morestack", MORESTACK},
                 {"runtime.asmcgocall", ASMCGOCALL},
                 {"runtime.mcall", NEVER_RETURNS},
                 {"runtime.clone", NEVER_RETURNS}};
    for (size_t index = 0; index < COUNT_OF(known); index++)
        if (strcmp(known[index].name, name) == 0)
            return known[index].manner;
    return KEEPS_FRAME_POINTER;
}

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
    if (manner_of(function->name) != SYSTEMSTACK)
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
    enum manner manner;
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
    bool comes_back = journey->manner == SYSTEMSTACK || journey->has_called;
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
    case NEVER_RETURNS:
        return (struct inferred_row){.shape.is_outermost = true};
    case ASMCGOCALL:
        return (struct inferred_row){.shape = shape,
                                     .detour = journey->has_called ? BY_SLOTS : BY_REGISTER,
                                     .offset = journey->last_slot};
    case SYSTEMSTACK:
    case MORESTACK:
        if (!journey->current_goroutine)
            break;
        return (struct inferred_row){.shape = shape,
                                     .detour = journey->manner == MORESTACK ? TO_GOROUTINE_CALLER
                                                                            : TO_GOROUTINE_FRAME,
                                     .offset = journey->current_goroutine};
    case KEEPS_FRAME_POINTER:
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
    struct journey journey = {.manner = manner_of(function->name),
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
            bool is_back = returns || (is_tracked && journey.manner == KEEPS_FRAME_POINTER &&
                                       decoded.details.mnemonic == ZYDIS_MNEMONIC_ADD);
            journey.has_called |= journey.is_away && journey.manner == ASMCGOCALL &&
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

#define ADD(expression, ...)                                                                       \
    text_add_bytes(expression, (const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static void add_offset(struct text *expression, uint32_t offset)
{
    ADD(expression, DW_OP_const4u, offset, offset >> 8, offset >> 16, offset >> 24, DW_OP_plus);
}

/* A word of m.curg, or 0 if the thread has no goroutine. The expression fails, by reading near
   address 0, unless r14 is m.g0: assembly may use the register for something else. */
static void add_saved(struct text *expression, const struct inferred_row *row, uint8_t member)
{
    enum {
        RUNNING = DW_OP_breg0 + PTAP_GOROUTINE
    };
    ADD(expression, RUNNING, THREAD, DW_OP_deref, DW_OP_dup, DW_OP_deref, RUNNING, 0, DW_OP_eq,
        DW_OP_mul);
    add_offset(expression, row->offset);
    ADD(expression, DW_OP_deref, DW_OP_dup, DW_OP_lit0, DW_OP_eq, DW_OP_bra, 3, 0,
        DW_OP_plus_uconst, member, DW_OP_deref);
}

/* A call back into Go can move the goroutine's stack, so asmcgocall keeps a depth below its top,
   and the goroutine in the next slot. With no goroutine it keeps the stack pointer itself. */
static void add_from_slots(struct text *expression, const struct inferred_row *row)
{
    ADD(expression, DW_OP_breg0 + PTAP_RSP, 0);
    add_offset(expression, row->offset);
    ADD(expression, DW_OP_dup, DW_OP_deref, DW_OP_swap, DW_OP_plus_uconst, WORD, DW_OP_deref);
    ADD(expression, DW_OP_dup, DW_OP_bra, 4, 0, DW_OP_drop, DW_OP_skip, 5, 0);
    ADD(expression, DW_OP_plus_uconst, PTAP_GOROUTINE_STACK_TOP, DW_OP_deref, DW_OP_swap,
        DW_OP_minus);
}

static void set_expression(struct unwind_builder *builder, struct frame_state *state,
                           uint8_t target, struct text *expression)
{
    state->steps[target] = (struct ptap_unwind_step){
        target,
        PTAP_STEP_EXPRESSION,
        {expression->length},
        unwind_add_expression(builder, (const uint8_t *)expression->bytes, expression->length)};
    text_release(expression);
}

void go_take_detour(struct unwind_builder *builder, const struct inferred_row *row,
                    struct frame_state *state)
{
    struct text expression = {0};
    if (row->detour == TO_GOROUTINE_CALLER) {
        add_saved(&expression, row, SAVED_PC);
        set_expression(builder, state, PTAP_UNWIND_PC, &expression);
    }
    if (row->detour == BY_REGISTER)
        ADD(&expression, DW_OP_breg0 + PTAP_RDX, 0);
    else if (row->detour == BY_SLOTS)
        add_from_slots(&expression, row);
    else
        add_saved(&expression, row, SAVED_STACK_POINTER);
    if (row->detour != TO_GOROUTINE_CALLER)
        add_offset(&expression, row->shape.from_stack);
    set_expression(builder, state, PTAP_UNWIND_CFA, &expression);
}
