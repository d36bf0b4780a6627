/* The thread's `lent` has the note: the address, or 0, and the one or two values. */
#include "arch/aarch64/codecache/exclusives.h"

#include <string.h>

enum {
    NOTED_ADDRESS = IN_THREAD(PTAP_THREAD_LENT),
    NOTED_VALUES = NOTED_ADDRESS + WORD,
};

static bool is_pair(uint32_t word)
{
    return a64_field(word, 21, 1);
}

/* With both pairs pushed. Register 31 is the stack pointer. */
static void add_copy_of_program(struct assembler *code, unsigned to, unsigned number)
{
    uint32_t word =
        number == SP ? on_constant(ADD_CONSTANT, to, SP, TWO_PAIRS) : copy_of(to, number);
    for (unsigned depth = WORD; depth <= TWO_PAIRS; depth += WORD)
        if (stub_register_below(depth) == (int)number)
            word = at_offset(LOAD, to, SP, TWO_PAIRS - depth);
    emit(code, word);
}

/* Returns the branch that a thread with no slot takes, for add_closing(). */
static uint32_t add_opening(struct assembler *code)
{
    emit_push(code);
    emit_push(code);
    emit_thread_search(code);
    return emit(code, IF_ZERO | X17);
}

static void add_closing(struct assembler *code, uint32_t branch)
{
    aim(code, branch, here(code));
    emit_pop(code);
    emit_pop(code);
}

static void add_note(struct assembler *code, unsigned number, uint32_t offset)
{
    add_copy_of_program(code, X16, number);
    emit(code, at_offset(STORE, X16, X17, offset));
}

static void stand_after(struct assembler *code, const struct movable *movable)
{
    code->origin =
        (struct origin){.original = instruction_end(&movable->plain), .kind = ORIGIN_MIDWAY};
}

static void add_load(struct assembler *code, const struct movable *movable)
{
    uint32_t word = movable->full, last;
    memcpy(&last, movable->bytes + (size_t)movable->bound * A64_SIZE, sizeof last);
    bool runs_on_to_store = movable->bound && a64_is_exclusive(last);
    uint32_t branch = add_opening(code);
    if (runs_on_to_store)
        emit(code, at_offset(STORE, SP, X17, NOTED_ADDRESS));
    else
        add_note(code, a64_field(word, 5, 5), NOTED_ADDRESS);
    add_closing(code, branch);
    emit(code, word);
    if (runs_on_to_store)
        return;
    stand_after(code, movable);
    branch = add_opening(code);
    add_note(code, a64_field(word, 0, 5), NOTED_VALUES);
    if (is_pair(word))
        add_note(code, a64_field(word, 10, 5), NOTED_VALUES + WORD);
    add_closing(code, branch);
}

static uint32_t add_branch_if_unequal(struct assembler *code, unsigned changed, unsigned other)
{
    emit(code, on_registers(EXCLUSIVE_OR, changed, changed, other));
    return emit(code, IF_NOT_ZERO | changed);
}

/* ldaxr or ldaxp of the store's size, from x15 into x17 and perhaps x15. */
static uint32_t load_for(uint32_t store)
{
    return (store & 0xffa00000) | 0x005f8000 | (is_pair(store) ? X15 : SP) << 10 | X15 << 5 | X17;
}

static void add_store(struct assembler *code, const struct movable *movable)
{
    uint32_t word = movable->full, refusals[3];
    size_t count = 0;
    emit(code, word);
    stand_after(code, movable);
    uint32_t if_stored = emit(code, (IF_ZERO & ~(1U << 31)) | a64_field(word, 16, 5));
    uint32_t branch = add_opening(code);
    emit(code, at_offset(LOAD, X16, X17, NOTED_ADDRESS));
    emit(code, at_offset(STORE, SP, X17, NOTED_ADDRESS));
    add_copy_of_program(code, X15, a64_field(word, 5, 5));
    refusals[count++] = add_branch_if_unequal(code, X16, X15);
    emit(code, on_pair(LOAD_PAIR, X16, X30, X17, NOTED_VALUES));
    emit(code, load_for(word));
    refusals[count++] = add_branch_if_unequal(code, X16, X17);
    if (is_pair(word))
        refusals[count++] = add_branch_if_unequal(code, X30, X15);
    emit_pop(code);
    emit_pop(code);
    emit(code, word);
    uint32_t if_tried = emit(code, JUMP);
    code->origin.stack = TWO_PAIRS;
    while (count)
        aim(code, refusals[--count], here(code));
    add_closing(code, branch);
    aim(code, if_stored, here(code));
    aim(code, if_tried, here(code));
}

void exclusive_add(struct assembler *code, const struct movable *movable)
{
    (a64_is_load_exclusive(movable->full) ? add_load : add_store)(code, movable);
}
