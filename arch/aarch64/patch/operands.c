/* Rewriting the instructions that count from their own address. */
#include "arch/aarch64/patch/operands.h"

#include <string.h>

bool operands_literal(const struct instruction *instruction, uint64_t *value)
{
    uint32_t word = instruction->encoding.word;
    bool is_call = instruction_is_call(instruction);
    if (!is_call && a64_relative_form(word) < A64_RELATIVE_LITERAL)
        return false;
    *value =
        is_call ? instruction_end(instruction) : a64_relative_target(word, instruction->address);
    return true;
}

/* The same load or prefetch, from the address in a register. */
static uint32_t load_from(uint32_t word, unsigned base)
{
    static const uint32_t general[] = {LOAD_32, LOAD, 0xb9800000, 0xf9800000}; /* ldrsw, prfm */
    static const uint32_t vector[] = {0xbd400000, 0xfd400000, 0x3dc00000, 0};  /* s, d, q */
    return (a64_field(word, 26, 1) ? vector : general)[word >> 30] | base << 5 |
           a64_field(word, 0, 5);
}

static void add_literal_load(struct assembler *code, const struct instruction *instruction,
                             uint32_t literal)
{
    uint32_t word = instruction->encoding.word;
    unsigned loaded = a64_field(word, 0, 5);
    bool borrows = a64_field(word, 26, 1) || word >> 30 == 3 || loaded == SP;
    if (borrows)
        emit_push(code);
    emit_towards(code, LOAD_LITERAL | (borrows ? X16 : loaded), literal);
    emit(code, load_from(word, borrows ? X16 : loaded));
    code->origin.original = instruction_end(instruction);
    if (borrows)
        emit_pop(code);
}

void operands_add_moved(struct assembler *code, const struct instruction *instruction,
                        uint32_t literal)
{
    uint32_t word = instruction->encoding.word;
    enum a64_relative_form form = a64_relative_form(word);
    if (form == A64_ABSOLUTE)
        emit(code, word);
    else if (form == A64_RELATIVE_LITERAL)
        add_literal_load(code, instruction, literal);
    else
        emit_towards(code, LOAD_LITERAL | a64_field(word, 0, 5), literal);
}

static uint32_t word_at(const uint8_t *bytes, size_t index)
{
    uint32_t word;
    memcpy(&word, bytes + index * sizeof word, sizeof word);
    return word;
}

/* A copy or a fill of memory is three instructions, and the kernel may start again at the first. */
static bool starts_memory_operation(uint32_t word)
{
    bool is_fill = a64_field(word, 22, 2) == 3;
    return (word & 0xfb200c00) == 0x19000400 && !a64_field(word, is_fill ? 14 : 22, 2);
}

unsigned operands_count_bound(const uint8_t *bytes, size_t size)
{
    size_t count = size / A64_SIZE;
    if (count >= 3 && starts_memory_operation(word_at(bytes, 0)))
        return 2;
    if (!count || !a64_is_load_exclusive(word_at(bytes, 0)))
        return 0;
    for (unsigned index = 1; index < count && index <= MOST_BOUND; index++) {
        struct instruction each = a64_summarize(word_at(bytes, index), 0);
        if (a64_ends_exclusive(each.encoding.word))
            return index;
        if ((each.flow != FLOW_NEXT && each.flow != FLOW_BRANCH) ||
            each.flags & INSTRUCTION_NO_STEP || a64_is_load_exclusive(each.encoding.word))
            break;
    }
    return 0;
}
