/* Links for arm64. The thread is in x17, the link in x15, and a computed target in x16.

   exit:   push both pairs, find the thread        entry:  compare the program's code, if need be
           find the link, or go to `unlinked`              pop both pairs
           count                                   body:   ...
           go to the link's entry
   unlinked:
           name the exit, and call the module */
#include "runner/codecache/links.h"

#include "arch/aarch64/codecache/search.h"

#include <string.h>

enum {
    MOST_TESTS = 4,
    CONSTANT_BITS = 12,
    SHIFTS_CONSTANT = 1 << 22,
};

#define LINK(field) offsetof(struct ptap_link, field)
_Static_assert(offsetof(struct ptap_link_table, chains) == 0, "the code below relies on this");

struct exit_writer {
    struct assembler code;
    uint32_t tests[MOST_TESTS]; /* the branches to `unlinked` */
    size_t test_count;
};

static void give_up(struct exit_writer *writer, uint32_t branch)
{
    writer->tests[writer->test_count++] = emit(&writer->code, branch);
}

/* Adds or subtracts a constant of up to 24 bits. */
static void add_change(struct assembler *code, uint32_t opcode, unsigned to, unsigned from,
                       uint32_t constant)
{
    emit(code, on_constant(opcode, to, from, a64_field(constant, 0, CONSTANT_BITS)));
    if (constant >> CONSTANT_BITS)
        emit(code, on_constant(opcode | SHIFTS_CONSTANT, to, to, constant >> CONSTANT_BITS));
}

/* These two start with the table in x15, and end with the link there. */
static void add_direct_search(struct exit_writer *writer, uint32_t number)
{
    struct assembler *code = &writer->code;
    emit_constant(code, X30, offsetof(struct ptap_link_table, direct) + (size_t)number * WORD);
    emit(code, on_registers(0xf8606800, X15, X15, X30)); /* ldr x15, [x15, x30] */
    give_up(writer, IF_ZERO | X15);
}

static void add_chain_search(struct exit_writer *writer, uint32_t number)
{
    struct assembler *code = &writer->code;
    add_change(code, ADD_CONSTANT, X30, X16, ptap_link_bucket(number, 0));
    emit(code, bits_of(X30, X30, 0, __builtin_ctz(PTAP_LINK_BUCKETS)));
    emit(code, with_right_shifted(on_registers(ADD, X15, X15, X30), __builtin_ctz(WORD)));
    add_change(code, SUBTRACT_CONSTANT, X15, X15, LINK(chain));
    uint32_t again = emit(code, at_offset(LOAD, X15, X15, LINK(chain)));
    give_up(writer, IF_ZERO | X15);
    emit(code, at_offset(LOAD, X30, X15, LINK(negated_target)));
    emit(code, on_registers(ADD, X30, X30, X16));
    emit_towards(code, IF_NOT_ZERO | X30, again);
    emit(code, at_offset(LOAD_32, X30, X15, LINK(exit)));
    add_change(code, SUBTRACT_CONSTANT, X30, X30, number);
    emit_towards(code, IF_NOT_ZERO | X30, again);
}

static void add_count_and_jump(struct block_output *output, struct assembler code)
{
    emit(&code, at_offset(LOAD, X30, X15, LINK(count)));
    emit(&code, on_constant(ADD_CONSTANT, X30, X30, 1));
    emit(&code, at_offset(STORE, X30, X15, LINK(count)));
    code.origin.kind = ORIGIN_BEFORE;
    code.origin.uncounted = 0;
    if (code.origin.base == ORIGIN_FIXED)
        VECTOR_PUSH(&output->jumps, {code.origin.original, output->bytes.length});
    emit(&code, at_offset(LOAD, X30, X15, LINK(entry)));
    emit(&code, by_register(JUMP_TO_REGISTER, X30));
}

void block_straighten(struct block_output *output, const struct block_jump *jump, uint64_t entry)
{
    uint32_t word = JUMP;
    if (a64_retarget(&word, output->address + jump->place, entry))
        memcpy(output->bytes.bytes + jump->place, &word, sizeof word);
}

static void add_call_of_module(const struct block_output *output, struct assembler *code,
                               const struct link_source *source)
{
    if (code->origin.base == ORIGIN_FIXED)
        emit_constant(code, X16, code->origin.original);
    emit_constant(code, X15, source->offset);
    emit_towards(code, JUMP, output->way_to_module - output->base);
}

/* An exit with a computed target starts with the first pair pushed. */
void link_add_exit(struct block_output *output, const struct link_source *source)
{
    const struct ptap_exit *exit = &source->exit;
    struct exit_writer writer = {.code = assembler_for(output, link_origin(exit))};
    struct assembler *code = &writer.code;
    code->origin.spans = true;
    if (exit->target) {
        emit_push(code);
    } else {
        code->origin.base = ORIGIN_FROM_REGISTER;
        code->origin.stack = ONE_PAIR;
    }
    emit_push(code);
    emit_thread_search(code);
    if (exit->kind == PTAP_EXIT_ONWARD) {
        give_up(&writer, IF_ZERO | X17);
        if (source->looks_at_gate) {
            emit_prologue_load(code, X15, PROLOGUE_GATE);
            emit(code, at_offset(LOAD_32, X15, X15, 0));
            give_up(&writer, on_bit(IF_BIT_SET, X15, PTAP_GATE_CLOSED_BIT));
        }
        emit(code, at_offset(LOAD, X15, X17, IN_THREAD(PTAP_THREAD_TALLY)));
        emit(code, at_offset(LOAD, X15, X15, offsetof(struct ptap_tally, open)));
        give_up(&writer, IF_ZERO | X15);
        (exit->target ? add_direct_search : add_chain_search)(&writer, exit->number);
        add_count_and_jump(output, *code);
    }
    for (size_t index = 0; index < writer.test_count; index++)
        aim(code, writer.tests[index], here(code));
    add_call_of_module(output, code, source);
}

static void add_comparison(const struct block_output *output, struct assembler *code,
                           const struct link_source *changed, const uint8_t *bytes, size_t size)
{
    uint32_t tests[BLOCK_READ_SIZE / A64_SIZE], expected;
    size_t count = size / A64_SIZE;
    emit(code, at_offset(STORE, X15, X17, IN_THREAD(PTAP_THREAD_LINK)));
    emit_constant(code, X16, changed->exit.target);
    code->origin.compares = true;
    for (size_t index = 0; index < count; index++) {
        memcpy(&expected, bytes + index * A64_SIZE, sizeof expected);
        emit(code, at_offset(LOAD_32, X30, X16, index * A64_SIZE));
        emit_constant(code, X15, expected);
        emit(code, on_registers(EXCLUSIVE_OR, X30, X30, X15));
        tests[index] = emit(code, IF_NOT_ZERO | X30);
    }
    uint32_t if_same = emit(code, JUMP);
    code->origin.compares = false;
    for (size_t index = 0; index < count; index++)
        aim(code, tests[index], here(code));
    add_call_of_module(output, code, changed);
    aim(code, if_same, here(code));
}

void link_add_entry(struct block_output *output, const struct link_source *changed,
                    const uint8_t *bytes, size_t size)
{
    struct assembler code = assembler_for(output, (struct origin){.original = changed->exit.target,
                                                                  .stack = TWO_PAIRS,
                                                                  .spans = true,
                                                                  .kind = ORIGIN_BEFORE});
    if (size)
        add_comparison(output, &code, changed, bytes, size);
    emit_pop(&code);
    emit_pop(&code);
}
