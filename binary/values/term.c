/* Builds terms. Folding keeps what reaches the generated C as short as one would write it. */
#include "binary/values/term.h"

#include <string.h>

void terms_release(struct terms *terms)
{
    table_release(&terms->known);
    table_release(&terms->texts);
    arena_release(&terms->arena);
}

const struct term *term_intern(struct terms *terms, struct term term)
{
    uint64_t key[] = {term.operation,
                      term.number,
                      (uintptr_t)term.text,
                      (uintptr_t)term.operands[0],
                      (uintptr_t)term.operands[1],
                      (uintptr_t)term.operands[2]};
    void **place = table_slot_bytes(&terms->known, key, sizeof key);
    if (*place)
        return *place;
    _Static_assert(PTAP_OP_SKIP < 64, "each operation has a bit");
    term.depth = term.size = 1;
    term.operations = 1ULL << term.operation;
    for (size_t i = 0; i < COUNT_OF(term.operands) && term.operands[i]; i++) {
        if (term.operands[i]->depth >= term.depth)
            term.depth = term.operands[i]->depth + 1;
        term.size += term.operands[i]->size;
        term.operations |= term.operands[i]->operations;
    }
    if (term.size > TERM_MOST)
        term.size = TERM_MOST;
    return *place = arena_copy(&terms->arena, &term, sizeof term);
}

static bool is_constant(const struct term *term)
{
    return term->operation == PTAP_OP_CONSTANT;
}

const struct term *term_leaf(struct terms *terms, enum ptap_operation operation, uint64_t number)
{
    return term_intern(terms, (struct term){.operation = operation, .number = number});
}

const struct term *term_constant(struct terms *terms, uint64_t number)
{
    return term_leaf(terms, PTAP_OP_CONSTANT, number);
}

const struct term *term_text(struct terms *terms, enum ptap_operation operation, const char *text)
{
    void **place = table_slot(&terms->texts, text);
    if (!*place)
        *place = arena_string(&terms->arena, text);
    return term_intern(terms, (struct term){.operation = operation, .text = *place});
}

const struct term *term_unary(struct terms *terms, enum ptap_operation operation,
                              const struct term *operand, uint64_t number)
{
    return term_intern(
        terms, (struct term){.operation = operation, .number = number, .operands = {operand}});
}

static bool zero_changes_nothing(enum ptap_operation operation)
{
    return operation == PTAP_OP_ADD || operation == PTAP_OP_OR || operation == PTAP_OP_XOR ||
           operation == PTAP_OP_SHIFT_LEFT || operation == PTAP_OP_SHIFT_RIGHT ||
           operation == PTAP_OP_SHIFT_RIGHT_SIGNED;
}

static const struct term *fold(struct terms *terms, enum ptap_operation operation,
                               const struct term *left, const struct term *right)
{
    if (operation < PTAP_OP_ADD)
        return NULL;
    if (is_constant(left) && is_constant(right))
        return term_constant(terms, ptap_operate(operation, left->number, right->number));
    if (is_constant(left) && (operation == PTAP_OP_ADD || operation == PTAP_OP_OR))
        return term_binary(terms, operation, right, left);
    if (!is_constant(right))
        return NULL;
    if (operation == PTAP_OP_SUBTRACT)
        return term_with_number(terms, PTAP_OP_ADD, left, -right->number);
    if (right->number == 0 && zero_changes_nothing(operation))
        return left;
    if (right->number == 1 && operation == PTAP_OP_MULTIPLY)
        return left;
    if (operation == PTAP_OP_ADD && left->operation == PTAP_OP_ADD &&
        is_constant(left->operands[1]))
        return term_with_number(terms, PTAP_OP_ADD, left->operands[0],
                                left->operands[1]->number + right->number);
    return NULL;
}

const struct term *term_binary(struct terms *terms, enum ptap_operation operation,
                               const struct term *left, const struct term *right)
{
    const struct term *folded = fold(terms, operation, left, right);
    return folded ? folded
                  : term_intern(terms,
                                (struct term){.operation = operation, .operands = {left, right}});
}

const struct term *term_with_number(struct terms *terms, enum ptap_operation operation,
                                    const struct term *left, uint64_t right)
{
    return term_binary(terms, operation, left, term_constant(terms, right));
}

const struct term *term_choice(struct terms *terms, const struct term *condition,
                               const struct term *then, const struct term *otherwise)
{
    if (is_constant(condition))
        return condition->number ? then : otherwise;
    if (then == otherwise)
        return then;
    return term_intern(terms, (struct term){.operation = PTAP_OP_CHOICE,
                                            .operands = {condition, then, otherwise}});
}

const struct term *term_entry_register(struct terms *terms, unsigned number,
                                       const struct term *stack_pointer, uint64_t function)
{
    return term_intern(terms,
                       (struct term){.operation = PTAP_OP_ENTRY_REGISTER,
                                     .number = number,
                                     .operands = {stack_pointer, term_constant(terms, function)}});
}

const struct term *term_offset(struct terms *terms, const struct term *term, int64_t offset)
{
    return term_with_number(terms, PTAP_OP_ADD, term, (uint64_t)offset);
}

/* How many of the low bits can be other than zero. */
static unsigned width_of(const struct term *term)
{
    if (term->operation == PTAP_OP_LOAD)
        return term->number * 8;
    return term->operation == PTAP_OP_ZERO_EXTEND ? term->number : 64;
}

const struct term *term_extend(struct terms *terms, const struct term *term, unsigned bits,
                               bool is_signed)
{
    if (bits >= 64 || width_of(term) + is_signed <= bits)
        return term;
    if (is_constant(term))
        return term_constant(terms, is_signed ? ptap_sign_extend(term->number, bits)
                                              : ptap_zero_extend(term->number, bits));
    if ((term->operation == PTAP_OP_ZERO_EXTEND || term->operation == PTAP_OP_SIGN_EXTEND) &&
        term->number >= bits)
        return term_extend(terms, term->operands[0], bits, is_signed);
    return term_unary(terms, is_signed ? PTAP_OP_SIGN_EXTEND : PTAP_OP_ZERO_EXTEND, term, bits);
}

const struct term *term_load(struct terms *terms, const struct term *address, unsigned size)
{
    unsigned first = size >= 8 ? 8 : size >= 4 ? 4 : size >= 2 ? 2 : 1;
    const struct term *low = term_unary(terms, PTAP_OP_LOAD, address, first);
    if (size <= first)
        return low;
    const struct term *high = term_load(terms, term_offset(terms, address, first), size - first);
    return term_binary(terms, PTAP_OP_OR, low,
                       term_with_number(terms, PTAP_OP_SHIFT_LEFT, high, first * 8));
}

const struct term *term_store(struct terms *terms, const struct term *address,
                              const struct term *value, unsigned size)
{
    return term_intern(
        terms,
        (struct term){.operation = PTAP_OP_STORE, .number = size, .operands = {address, value}});
}

const struct term *term_base(const struct term *term, int64_t *offset)
{
    bool added = term->operation == PTAP_OP_ADD && is_constant(term->operands[1]);
    *offset = added ? (int64_t)term->operands[1]->number : 0;
    return added ? term->operands[0] : term;
}

const struct term *term_find(const struct term *term, enum ptap_operation operation)
{
    /* Operands are shared, so the whole tree can be far too large to walk. */
    if (!(term->operations >> operation & 1))
        return NULL;
    const struct term *found = term->operation == operation ? term : NULL;
    for (size_t i = 0; !found && i < COUNT_OF(term->operands) && term->operands[i]; i++)
        found = term_find(term->operands[i], operation);
    return found;
}

bool term_is_too_large(const struct term *term)
{
    return term->size >= TERM_MOST || term->depth > PTAP_VALUE_DEPTH;
}
