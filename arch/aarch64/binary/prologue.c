/* What each arm64 instruction of a prologue does to the values that are followed. */
#include "binary/conventions/prologue.h"

#include "arch/aarch64/binary/instruction.h"
#include "arch/aarch64/binary/operation.h"

/* A prologue saves preserved registers before its frame is complete. */
bool machine_prologue_follows(unsigned number)
{
    return number < A64_IP0 || number - A64_V0 < 8;
}

/* What an instruction leaves in a register. */
struct outcome {
    struct source bytes[REGISTER_BYTES];
    struct pointer pointer;
    int64_t constant; /* 0 if it is not known */
};

static struct source byte_of(const struct prologue *prologue, unsigned number, unsigned index)
{
    return number < A64_NO_REGISTER && index < REGISTER_BYTES ? prologue->registers[number][index]
                                                              : (struct source){0};
}

static struct pointer pointer_in(const struct prologue *prologue, unsigned number, int64_t offset)
{
    struct pointer pointer = number <= A64_SP ? prologue->pointers[number] : (struct pointer){0};
    pointer.offset += (uint64_t)offset;
    return pointer;
}

static int64_t constant_in(const struct prologue *prologue, unsigned number)
{
    return number <= A64_SP ? prologue->constants[number] : 0;
}

static void move(const struct prologue *prologue, const struct a64_operation *operation,
                 struct outcome *outcome)
{
    for (unsigned i = 0; i < REGISTER_BYTES; i++)
        if (i - operation->place < operation->size)
            outcome->bytes[i] =
                byte_of(prologue, operation->source, operation->skip + i - operation->place);
        else if (operation->keeps_rest)
            outcome->bytes[i] = byte_of(prologue, operation->value, i);
    if (a64_is_copy(operation))
        outcome->pointer = pointer_in(prologue, operation->source, 0);
}

/* Compilers keep a truth value by clearing the bits that are clear already. */
static void mask(const struct prologue *prologue, const struct a64_operation *operation,
                 struct outcome *outcome)
{
    for (unsigned i = 0; i < operation->size; i++)
        if ((operation->constant >> 8 * i & 0xff) == 0xff || (operation->constant == 1 && !i))
            outcome->bytes[i] = byte_of(prologue, operation->source, i);
    if (operation->value == A64_SP &&
        pointer_in(prologue, operation->source, 0).base == POINTER_ENTRY)
        outcome->pointer.base = POINTER_ALIGNED;
}

static struct outcome outcome_of(const struct prologue *prologue,
                                 const struct a64_operation *operation)
{
    struct outcome outcome = {0};
    uint64_t index = constant_in(prologue, operation->index);
    if (operation->kind == A64_CONSTANT)
        outcome.constant = operation->constant;
    else if (operation->kind == A64_INSERT && constant_in(prologue, operation->value))
        outcome.constant = operation->constant | (constant_in(prologue, operation->value) &
                                                  ~(UINT64_C(0xffff) << 8 * operation->place));
    else if (operation->kind == A64_MOVE || a64_is_copy(operation))
        move(prologue, operation, &outcome);
    else if (operation->kind == A64_MASK)
        mask(prologue, operation, &outcome);
    else if (operation->kind == A64_ADD && operation->size == 8)
        outcome.pointer = pointer_in(prologue, operation->source, operation->constant);
    else if (operation->kind == A64_SUM && operation->size == 8 && index)
        outcome.pointer = pointer_in(prologue, operation->source, index * operation->constant);
    return outcome;
}

static void set(struct prologue *prologue, unsigned number, const struct outcome *outcome)
{
    if (number < A64_NO_REGISTER)
        prologue_set(prologue, number, outcome->bytes);
    if (number <= A64_SP) {
        prologue->pointers[number] = outcome->pointer;
        prologue->constants[number] = outcome->constant;
    }
}

static void transfer(struct prologue *prologue, const struct a64_operation *operation)
{
    struct outcome base = {.pointer = pointer_in(prologue, operation->source, operation->constant)};
    struct pointer address = operation->index != A64_NO_REGISTER ? (struct pointer){0}
                             : operation->indexing == A64_POST_INDEX
                                 ? pointer_in(prologue, operation->source, 0)
                                 : base.pointer;
    const unsigned numbers[] = {operation->value, operation->second};
    for (size_t i = 0; i < COUNT_OF(numbers) && numbers[i] != A64_NO_REGISTER; i++) {
        struct outcome moved = {0};
        if (operation->kind == A64_LOAD) {
            prologue_load(prologue, address, operation->size, moved.bytes);
            set(prologue, numbers[i], &moved);
        } else {
            prologue_store(prologue, address, operation->size,
                           numbers[i] == A64_ZERO ? moved.bytes : prologue->registers[numbers[i]]);
        }
        address.offset += operation->size;
    }
    if (operation->indexing != A64_OFFSET)
        set(prologue, operation->source, &base);
}

bool machine_prologue_step(struct prologue *prologue, const struct binary *binary,
                           uint64_t *address)
{
    uint32_t word;
    if (!a64_word_at(binary, *address, &word) || a64_summarize(word, *address).flow != FLOW_NEXT)
        return false;
    *address += A64_SIZE;
    struct a64_operation operation = a64_operation_of(word);
    if (operation.kind == A64_LOAD || operation.kind == A64_STORE) {
        transfer(prologue, &operation);
        return true;
    }
    struct outcome outcome = outcome_of(prologue, &operation);
    for (unsigned number = 0; number < A64_NO_REGISTER; number++)
        if (operation.writes & a64_bit(number))
            set(prologue, number, &outcome);
    return true;
}
