/* The code cache's prologue for arm64. All its ways lead into one call of the trampoline:

       way_out:         find the thread                     way_on:  find the thread
       way_to_module:   set `exit`                                   to `next`, in the code cache
       entrance:        take `after_call`                            or by a leap to the program
                        set `next`, call the trampoline */
#include "arch/aarch64/codecache/search.h"

#include <string.h>

#define ENTRANCE_MARK 0xd28e0e9fU /* mov xzr, #0x7074 */

/* Exits keep registers on the stack. The thread's `lent` serves exclusives.c instead. */
const uint8_t block_lent_registers[] = {0};

static const struct origin on_way_to_x16 = {
    .stack = TWO_PAIRS, .kind = ORIGIN_MIDWAY, .base = ORIGIN_FROM_REGISTER};

static void add_words(struct block_output *output)
{
    const uint64_t words[] = {
        [PROLOGUE_TRAMPOLINE / WORD] = (uint64_t)output->marks->enter,
        [PROLOGUE_SPACE_KEY / WORD] = (uint64_t)output->host->space_key,
        [PROLOGUE_KEY_TABLE / WORD] = (uint64_t)output->host->key_table,
        [PROLOGUE_GATE / WORD] = (uint64_t)&output->host->gate,
        [PROLOGUE_LEAP / WORD] = (uint64_t)output->marks->leap,
        [PROLOGUE_SIZE_OF_CACHE / WORD] = output->size,
    };
    _Static_assert(sizeof words == PROLOGUE_WAY_OUT, "the code follows");
    text_add_bytes(&output->bytes, words, sizeof words);
}

/* With both pairs pushed, and where to go in x16. */
static void add_leap(struct assembler *code)
{
    code->origin = on_way_to_x16;
    emit_pop(code);
    emit_towards(code, LOAD_LITERAL | X30, PROLOGUE_LEAP);
    emit(code, by_register(JUMP_TO_REGISTER, X30));
}

/* Returns the offset of the leap. */
static uint32_t add_way_on(struct assembler *code)
{
    /* The supervisor puts a thread that it takes out of the trampoline between these two. */
    emit_pop(code);
    emit_push(code);
    emit_push(code);
    emit_thread_search(code);
    emit(code, at_offset(LOAD, X16, X17, IN_THREAD(PTAP_THREAD_NEXT)));
    emit_towards(code, ADDRESS | X15, 0);
    emit_towards(code, LOAD_LITERAL | X17, PROLOGUE_SIZE_OF_CACHE);
    emit(code, on_registers(SUBTRACT, X15, X16, X15));
    emit(code, on_registers(SUBTRACT, X17, X15, X17));
    emit(code, on_registers(AND_NOT, X17, X17, X15));
    uint32_t if_outside = emit(code, on_bit(IF_BIT_CLEAR, X17, 63));
    emit_pop(code);
    emit(code, on_constant(SUBTRACT_CONSTANT, X30, X16, A64_SIZE));
    emit(code, by_register(JUMP_TO_REGISTER, X30));
    uint32_t leap = here(code);
    aim(code, if_outside, leap);
    add_leap(code);
    return leap;
}

/* The places that the other ways join. */
struct joints {
    uint32_t call; /* with the thread in x17, or 0; `next` in x16; and the record in x30 */
    uint32_t way_on;
};

/* The search needs x30, so the record waits below the second pair. A thread that has no slot any
   more, having changed its thread pointer since the supervisor died, goes back to the program. */
static struct joints add_way_out(struct assembler *code)
{
    struct joints joints;
    code->origin = on_way_to_x16;
    code->origin.stack = ONE_PAIR;
    emit_push(code);
    emit(code, on_pair(PUSH_PAIR, X30, SP, SP, -2 * WORD));
    code->origin.stack += 2 * WORD;
    emit_thread_search(code);
    emit(code, on_pair(POP_PAIR, X30, SP, SP, 2 * WORD));
    code->origin.stack -= 2 * WORD;
    joints.call = emit(code, IF_ZERO | X17);
    emit(code, at_offset(STORE, X16, X17, IN_THREAD(PTAP_THREAD_NEXT)));
    emit_pop(code);
    emit(code, copy_of(X16, X30));
    code->origin.base = ORIGIN_FROM_NEXT;
    emit_towards(code, LOAD_LITERAL | X30, PROLOGUE_TRAMPOLINE);
    emit(code, by_register(CALL_REGISTER, X30));
    joints.way_on = here(code);
    aim(code, joints.call, add_way_on(code));
    return joints;
}

/* With both pairs pushed, the thread in x17 or 0, the target in x16, and the exit in x15. */
static void add_way_to_module(struct assembler *code, uint32_t record, uint32_t call)
{
    code->origin = on_way_to_x16;
    emit_towards(code, ADDRESS | X30, record);
    emit_towards(code, IF_ZERO | X17, call);
    emit(code, at_offset(STORE_32, X15, X17, IN_THREAD(PTAP_THREAD_EXIT)));
    emit_towards(code, JUMP, call);
}

static void add_entrance(struct assembler *code, uint32_t record, uint32_t call)
{
    code->origin = (struct origin){.kind = ORIGIN_BEFORE, .base = ORIGIN_FROM_AFTER_CALL};
    emit(code, ENTRANCE_MARK);
    emit_push(code);
    emit_push(code);
    emit_thread_search(code);
    emit(code, at_offset(LOAD, X16, X17, IN_THREAD(PTAP_THREAD_AFTER_CALL)));
    emit_towards(code, ADDRESS | X30, record);
    emit_towards(code, JUMP, call);
}

struct code_cache_prologue block_add_prologue(struct block_output *output)
{
    struct assembler code = assembler_for(output, (struct origin){0});
    add_words(output);
    struct joints joints = add_way_out(&code);
    move_align(output);
    uint32_t entrance = move_add_record(output, &(struct ptap_callout){.role = PTAP_ROLE_ENTRANCE});
    uint32_t tally = move_add_record(output, &(struct ptap_callout){.role = PTAP_ROLE_TALLY});
    struct code_cache_prologue prologue = {.way_on = output->base + joints.way_on,
                                           .way_to_module = output->base + here(&code)};
    add_way_to_module(&code, tally, joints.call);
    code.origin = (struct origin){.original = -PTAP_CALL_SIZE,
                                  .stack = ONE_PAIR,
                                  .kind = ORIGIN_MIDWAY,
                                  .base = ORIGIN_FROM_AFTER_CALL};
    emit_pop(&code);
    code.origin.kind = ORIGIN_NO_STEP;
    prologue.system_call = output->base + emit(&code, 0xd4000001); /* svc #0 */
    prologue.entrance = output->base + here(&code);
    add_entrance(&code, entrance, joints.call);
    move_align(output);
    return prologue;
}

bool block_is_entrance(const uint8_t *bytes)
{
    const uint32_t words[] = {ENTRANCE_MARK, on_pair(PUSH_PAIR, X16, X30, SP, -ONE_PAIR)};
    _Static_assert(sizeof words == BLOCK_ENTRANCE_SIZE, "the entrance's start");
    return memcmp(bytes, words, sizeof words) == 0;
}
