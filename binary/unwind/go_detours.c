/* Unwind rules for the Go runtime's functions that move the stack pointer in ways that its table
   does not record. Most of them leave the goroutine's stack for the thread's own, the system stack.
   The goroutine is `m.curg`, where `m` is the thread, and its `sched` says where it was left. */
#include "binary/unwind/go_frames.h"
#include "machine/binary/frames.h"

#include <dwarf.h>
#include <string.h>

enum {
    /* In a goroutine. These have not changed since Go 1.5. */
    THREAD = 48,
    SAVED_STACK_POINTER = 56,
    SAVED_PC = 64,
};

enum go_manner go_manner_of(const char *name)
{
    static const struct {
        const char *name;
        enum go_manner manner;
    } known[] = {{"runtime.systemstack", GO_SYSTEMSTACK},
                 {"runtime.morestack", GO_MORESTACK},
                 {"runtime.asmcgocall", GO_ASMCGOCALL},
                 {"runtime.mcall", GO_NEVER_RETURNS},
                 {"runtime.clone", GO_NEVER_RETURNS}};
    for (size_t index = 0; index < COUNT_OF(known); index++)
        if (strcmp(known[index].name, name) == 0)
            return known[index].manner;
    return GO_KEEPS_FRAME_POINTER;
}

#define ADD(expression, ...)                                                                       \
    text_add_bytes(expression, (const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static void add_offset(struct text *expression, uint32_t offset)
{
    ADD(expression, DW_OP_const4u, offset, offset >> 8, offset >> 16, offset >> 24, DW_OP_plus);
}

/* A word of m.curg, or 0 if the thread has no goroutine. The expression fails, by reading near
   address 0, unless the register for the goroutine holds m.g0: assembly may use it for something
   else. */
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
   and the goroutine in another slot. With no goroutine it keeps the stack pointer itself. */
static void add_from_slots(struct text *expression, const struct inferred_row *row)
{
    for (unsigned index = 0; index < 2; index++) {
        ADD(expression, DW_OP_breg0 + PTAP_SP, 0);
        add_offset(expression, index ? row->second_offset : row->offset);
        ADD(expression, DW_OP_deref);
    }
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
    state->changed |= 1ULL << target;
    text_release(expression);
}

void go_take_detour(struct unwind_builder *builder, const struct inferred_row *row,
                    struct frame_state *state)
{
    struct text expression = {0};
    if (row->detour == GO_TO_INTERRUPTED) {
        state->steps[PTAP_UNWIND_LINK] = (struct ptap_unwind_step){
            PTAP_UNWIND_LINK, PTAP_STEP_SAVED, {0}, -(int32_t)row->offset};
        state->changed |= 1ULL << PTAP_UNWIND_LINK;
        return;
    }
    if (row->detour == GO_TO_GOROUTINE_CALLER && row->second_offset) {
        add_saved(&expression, row, row->second_offset);
        set_expression(builder, state, PTAP_UNWIND_LINK, &expression);
    }
    if (row->detour == GO_TO_GOROUTINE_CALLER) {
        add_saved(&expression, row, SAVED_PC);
        set_expression(builder, state, PTAP_UNWIND_PC, &expression);
    }
    if (row->detour == GO_BY_REGISTER)
        ADD(&expression, DW_OP_breg0 + row->offset, 0);
    else if (row->detour == GO_BY_SLOTS)
        add_from_slots(&expression, row);
    else
        add_saved(&expression, row, SAVED_STACK_POINTER);
    if (row->detour != GO_TO_GOROUTINE_CALLER)
        add_offset(&expression,
                   row->shape.from_stack - shape_at_entry.from_stack + CALL_PUSHED_BYTES);
    set_expression(builder, state, PTAP_UNWIND_CFA, &expression);
}
