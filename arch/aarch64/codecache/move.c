/* Moving instructions far from where they were. An exit puts its target in x16. */
#include "runner/codecache/move.h"

#include "arch/aarch64/codecache/exclusives.h"
#include "arch/aarch64/patch/operands.h"

enum {
    ADDRESS_BITS = 56, /* a branch takes no notice of a tag in the top byte */
};

void move_align(struct block_output *output)
{
    struct assembler code = assembler_for(output, (struct origin){0});
    emit_alignment(&code);
}

void move_add_hook_call(struct block_output *output, struct origin origin, uint32_t record)
{
    struct assembler code = assembler_for(output, origin);
    emit_push(&code);
    code.origin.kind = ORIGIN_MIDWAY;
    emit_towards(&code, ADDRESS | X16, record);
    emit_prologue_load(&code, X30, PROLOGUE_TRAMPOLINE);
    emit(&code, by_register(CALL_REGISTER, X30));
    emit_pop(&code);
}

void move_add_threshold(struct block_output *output, uint64_t address)
{
    struct assembler code = assembler_for(
        output, (struct origin){.original = address, .stack = ONE_PAIR, .kind = ORIGIN_MIDWAY});
    emit_pop(&code);
}

/* With the first pair pushed, and the target in x16. Offset 0 is the end of a step. */
static void add_way_out(const struct mover *mover, struct assembler *code, uint32_t exit)
{
    if (!mover->is_step)
        emit_towards(code, ADDRESS | X30, exit);
    emit_towards(code, JUMP, mover->is_step ? 0 : PROLOGUE_WAY_OUT);
}

void move_add_exit(const struct mover *mover, struct origin origin, uint32_t exit)
{
    if (mover->add_exit) {
        mover->add_exit(mover, exit);
        return;
    }
    /* A thread that was put at the target would skip the branch's probes. */
    origin.kind = ORIGIN_MIDWAY;
    struct assembler code = assembler_for(mover->output, origin);
    emit_push(&code);
    emit_constant(&code, X16, origin.original);
    add_way_out(mover, &code, exit);
}

bool movable_decode(struct movable *movable, const uint8_t *bytes, size_t size, uint64_t address)
{
    *movable = (struct movable){.bytes = bytes};
    if (!instruction_decode(bytes, size, address, &movable->plain))
        return false;
    movable->full = movable->plain.encoding.word;
    movable->bound = operands_count_bound(bytes, size);
    movable->is_system_call = movable->plain.flags & INSTRUCTION_SYSTEM_CALL;
    /* The processor need not see a change of its code before an isb. */
    movable->writes_memory = (movable->full & 0xfffff0ff) == 0xd50330df;
    return true;
}

bool movable_can_move(const struct movable *movable)
{
    (void)movable;
    return true;
}

void move_add_data(struct block_output *output, struct movable *movable)
{
    uint64_t value;
    movable->literal = move_offset(output);
    if (operands_literal(&movable->plain, &value))
        text_add_bytes(&output->bytes, &value, sizeof value);
}

/* Leaves in x16 what a branch with a signed goal would go to. The modifier goes by way of x30. */
static void add_authentication(struct assembler *code, const struct instruction *instruction)
{
    uint32_t word = instruction->encoding.word;
    unsigned goal = a64_goal_register(word), modifier = a64_field(word, 0, 5);
    bool is_return = instruction->flow == FLOW_RETURN;
    bool has_modifier = is_return || a64_field(word, 24, 1);
    emit(code, goal == X30 ? at_offset(LOAD, X16, SP, WORD) : copy_of(X16, goal));
    if (!has_modifier)
        emit_constant(code, X30, 0);
    else if (is_return || modifier == SP)
        emit(code, on_constant(ADD_CONSTANT, X30, SP, ONE_PAIR));
    else
        emit(code, modifier == X16 ? at_offset(LOAD, X30, SP, 0) : copy_of(X30, modifier));
    emit(code, 0xdac11000 | (word & 1U << 10) | X30 << 5 | X16); /* autia or autib */
}

static void add_computed_exit(const struct mover *mover, struct assembler *code,
                              const struct movable *movable)
{
    bool is_signed = a64_goal_is_signed(movable->full);
    emit_push(code);
    if (is_signed)
        add_authentication(code, &movable->plain);
    emit(code, bits_of(X16, is_signed ? X16 : a64_goal_register(movable->full), 0, ADDRESS_BITS));
    if (instruction_is_call(&movable->plain)) {
        emit_towards(code, LOAD_LITERAL | X30, movable->literal);
        emit(code, at_offset(STORE, X30, SP, WORD));
    }
    code->origin =
        (struct origin){.stack = ONE_PAIR, .kind = ORIGIN_MIDWAY, .base = ORIGIN_FROM_REGISTER};
    if (mover->add_exit)
        mover->add_exit(mover, movable->exit);
    else
        add_way_out(mover, code, movable->exit);
}

/* Some conditions have no opposite, so the branch leads over a jump that leads over its exit. */
static void add_branch(const struct mover *mover, struct assembler *code,
                       const struct movable *movable)
{
    emit_towards(code, movable->full, here(code) + 2 * A64_SIZE);
    code->origin =
        (struct origin){.original = instruction_end(&movable->plain), .kind = ORIGIN_MIDWAY};
    uint32_t over = emit(code, JUMP);
    move_add_exit_to(mover, movable->plain.target, movable->exit);
    aim(code, over, here(code));
}

void move_add_instruction(struct mover *mover, const struct movable *movable)
{
    const struct instruction *plain = &movable->plain;
    if (plain->flow == FLOW_JUMP) {
        move_add_exit_to(mover, plain->target, movable->exit);
        return;
    }
    struct assembler code = assembler_for(mover->output, move_origin_within(mover, movable));
    if (instruction_is_call(plain))
        VECTOR_PUSH(&mover->output->successors, instruction_end(plain));
    switch (plain->flow) {
    case FLOW_BRANCH:
        add_branch(mover, &code, movable);
        break;
    case FLOW_CALL:
        emit_towards(&code, LOAD_LITERAL | X30, movable->literal);
        move_add_exit_to(mover, plain->target, movable->exit);
        break;
    case FLOW_INDIRECT_JUMP:
    case FLOW_INDIRECT_CALL:
    case FLOW_RETURN:
        add_computed_exit(mover, &code, movable);
        break;
    default:
        if (a64_is_exclusive(movable->full) && !mover->is_step)
            exclusive_add(&code, movable);
        else
            operands_add_moved(&code, plain, movable->literal);
    }
}

size_t move_add_open_branch(struct block_output *output, const struct movable *movable)
{
    if (movable->plain.flow != FLOW_BRANCH ||
        a64_relative_form(movable->full) == A64_RELATIVE_COMPARE)
        return 0;
    struct assembler code = assembler_for(
        output, (struct origin){.original = movable->plain.address, .kind = ORIGIN_MIDWAY});
    emit(&code, movable->full);
    return output->bytes.length;
}

void move_land_branch(struct block_output *output, size_t end)
{
    struct assembler code = assembler_for(output, (struct origin){0});
    aim(&code, code.start + end - A64_SIZE, here(&code));
}
