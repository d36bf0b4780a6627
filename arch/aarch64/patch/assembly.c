/* Adding instructions, each with its origin. */
#include "arch/aarch64/patch/assembly.h"

#include <assert.h>
#include <string.h>

static bool is_spanned(const struct assembler *code)
{
    const struct origin *next = &code->origin;
    const struct origin *last = code->origins->count ? &VECTOR_LAST(code->origins) : NULL;
    return next->spans && last && last->spans && last->original == next->original &&
           last->stack == next->stack && last->uncounted == next->uncounted &&
           last->compares == next->compares && last->kind == next->kind &&
           last->base == next->base && last->pushed == next->pushed;
}

uint32_t emit(struct assembler *code, uint32_t word)
{
    code->origin.offset = here(code);
    if (!is_spanned(code))
        VECTOR_PUSH(code->origins, code->origin);
    code->origin.label = code->origin.body = code->origin.pushed = false;
    text_add_bytes(code->bytes, &word, sizeof word);
    return code->origin.offset;
}

/* Whatever refers to a place in its own stub or block is written next to that. */
void aim(const struct assembler *code, uint32_t at, uint32_t goal)
{
    char *bytes = code->bytes->bytes + (at - code->start);
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    bool reaches = a64_retarget(&word, (uint64_t)(int32_t)at, (uint64_t)(int32_t)goal);
    assert(reaches);
    (void)reaches;
    memcpy(bytes, &word, sizeof word);
}

void emit_towards(struct assembler *code, uint32_t word, uint32_t goal)
{
    aim(code, emit(code, word), goal);
}

void emit_constant(struct assembler *code, unsigned to, uint64_t value)
{
    const uint32_t clears_rest = 0xd2800000, keeps_rest = 0xf2800000; /* movz, movk */
    uint32_t opcode = clears_rest;
    for (unsigned part = 0; part < 4; part++) {
        uint32_t bits = (uint16_t)(value >> 16 * part);
        if (!bits && (value || part))
            continue;
        emit(code, opcode | part << 21 | bits << 5 | to);
        opcode = keeps_rest;
    }
}

void emit_push(struct assembler *code)
{
    bool is_first = !code->origin.stack;
    code->origin.pushed = is_first;
    emit(code, is_first ? on_pair(PUSH_PAIR, X16, X30, SP, -ONE_PAIR)
                        : on_pair(PUSH_PAIR, X15, X17, SP, ONE_PAIR - TWO_PAIRS));
    code->origin.stack = is_first ? ONE_PAIR : TWO_PAIRS;
}

void emit_pop(struct assembler *code)
{
    bool is_first = code->origin.stack == ONE_PAIR;
    emit(code, is_first ? on_pair(POP_PAIR, X16, X30, SP, ONE_PAIR)
                        : on_pair(POP_PAIR, X15, X17, SP, TWO_PAIRS - ONE_PAIR));
    code->origin.stack = is_first ? 0 : ONE_PAIR;
}

void emit_alignment(struct assembler *code)
{
    static const uint8_t traps[WORD] = {0};
    text_add_bytes(code->bytes, traps, -here(code) % WORD);
}

void hook_call_add(struct assembler *code, uint32_t trampoline, uint32_t callout)
{
    emit_push(code);
    code->origin.kind = ORIGIN_MIDWAY;
    emit_towards(code, ADDRESS | X16, callout);
    emit_towards(code, LOAD_LITERAL | X30, trampoline);
    emit(code, by_register(CALL_REGISTER, X30));
    emit_pop(code);
}
