/* Follows the code that no frame description covers, from every entry that can be found, and notes
   the shape of the frame at each instruction.

   Some starts are only likely: what follows a call that may never return, code whose address is
   taken, the cases of a switch. Those are tried after the certain ones, and all that one of them
   leads to is dropped again if it returns, or meets known code, with the wrong depth of stack. */
#include "binary/unwind/inference.h"

#include "binary/dwarf/variants.h"
#include "binary/elf/dynamic.h"
#include "binary/elf/go_table.h"
#include "binary/unwind/go_frames.h"
#include "machine/binary/frames.h"
#include "support/order.h"

#include <string.h>

enum {
    MOST_INSTRUCTIONS = 1 << 20,
    STRETCH = 256, /* in bytes of code */
};

enum likelihood {
    CERTAIN,
    ADDRESS_TAKEN,
    AFTER_CALL,
    AFTER_SWITCH,
    LIKELIHOODS
};

struct start {
    uint64_t address;
    struct frame_shape shape;
};

typedef VECTOR(struct start) start_list;

struct inference {
    struct binary *binary;
    const struct frame_entry *entry; /* if not NULL, only its code is followed */
    inferred_rows rows;
    struct arena arena;
    struct table stretches; /* by address / STRETCH: for each byte, its row's index plus one */
    struct table popped;    /* by a function's address: what it pops, plus one */
    struct table cases;     /* by a function's address */
    start_list starts[LIKELIHOODS];
};

static bool lacks_rules(struct binary *binary, uint64_t address)
{
    return binary_is_code(binary, address) && !binary_frame_entry(binary, address);
}

static bool is_wanted(const struct inference *inference, uint64_t address)
{
    const struct frame_entry *entry = inference->entry;
    return entry ? address >= entry->start && address < entry->end
                 : lacks_rules(inference->binary, address);
}

static void add_start(struct inference *inference, enum likelihood likelihood, uint64_t address,
                      const struct frame_shape *shape)
{
    if (is_wanted(inference, address))
        VECTOR_PUSH(&inference->starts[likelihood], {address, *shape});
}

static uint32_t *row_slot(struct inference *inference, uint64_t address)
{
    void **stretch =
        table_slot_bytes(&inference->stretches, &(uint64_t){address / STRETCH}, sizeof address);
    if (!*stretch)
        *stretch = arena_allocate(&inference->arena, STRETCH * sizeof(uint32_t));
    return (uint32_t *)*stretch + address % STRETCH;
}

static bool agree(const struct frame_shape *left, const struct frame_shape *right)
{
    return left->from_stack == right->from_stack || left->is_outermost || right->is_outermost ||
           (left->from_frame && left->from_frame == right->from_frame);
}

static bool starts_function(struct binary *binary, uint64_t address)
{
    const struct symbol *symbol = symbol_starting_at(binary_own_symbols(binary), address);
    return symbol && symbol->type != STT_NOTYPE && !name_part_suffix(symbol->name);
}

typedef VECTOR(uint64_t) case_list;

/* Any code of the function that nothing else reaches may be a case. */
static const case_list *cases_of(struct inference *inference, const struct symbol *function)
{
    void **known = table_slot_bytes(&inference->cases, &function->address, sizeof(uint64_t));
    if (*known)
        return *known;
    case_list *cases = *known = ARENA_NEW(&inference->arena, case_list);
    uint64_t end = function->address + function->size;
    INSTRUCTION_EACH (each, inference->binary, function->address, end)
        if (!instruction_goes_on(&each) && instruction_end(&each) < end)
            VECTOR_PUSH_IN(&inference->arena, cases, instruction_end(&each));
    return cases;
}

static void add_cases(struct inference *inference, const struct instruction *jump,
                      const struct frame_shape *shape)
{
    struct binary *binary = inference->binary;
    const struct symbol *function =
        symbol_covering(binary, binary_own_symbols(binary), jump->address);
    const case_list *cases =
        function && !instruction_reference(jump) ? cases_of(inference, function) : NULL;
    for (size_t index = 0; cases && index < cases->count; index++)
        add_start(inference, AFTER_SWITCH, cases->items[index], shape);
}

/* Code that follows no ABI may have the callee take its arguments off the stack. */
static struct frame_shape shape_after_call(struct inference *inference, uint64_t callee,
                                           struct frame_shape shape)
{
    struct binary *binary = inference->binary;
    void **known = table_slot_bytes(&inference->popped, &callee, sizeof callee);
    if (!*known) {
        const struct symbol *symbol = symbol_starting_at(binary_own_symbols(binary), callee);
        *known =
            (void *)(intptr_t)(1 + (symbol && lacks_rules(binary, callee)
                                        ? shape_popped_by(binary, callee, callee + symbol->size)
                                        : 0));
    }
    int32_t popped = (int32_t)(intptr_t)*known - 1;
    shape.from_stack = shape.from_stack > popped ? shape.from_stack - popped : 0;
    return shape;
}

static void add_successors(struct inference *inference, const struct instruction *instruction,
                           const struct frame_shape *shape, start_list *pending)
{
    bool may_go_on =
        inference->entry || !starts_function(inference->binary, instruction_end(instruction));
    if (instruction->flags & INSTRUCTION_ADDRESS && !inference->entry)
        add_start(inference, ADDRESS_TAKEN, instruction_reference(instruction), &shape_at_entry);
    if (instruction->flow == FLOW_CALL && instruction->target == instruction_end(instruction) &&
        may_go_on) {
        /* Code calls the next instruction to learn its own address; the call acts as a push. */
        struct start next = {instruction_end(instruction), *shape};
        next.shape.from_stack += shape->from_stack ? CALL_PUSHED_BYTES : 0;
        VECTOR_PUSH(pending, next);
        return;
    }
    if (instruction_is_call(instruction)) {
        add_start(inference, CERTAIN, instruction_destination(instruction), &shape_at_entry);
        struct frame_shape after =
            shape_after_call(inference, instruction_destination(instruction), *shape);
        if (may_go_on)
            add_start(inference, AFTER_CALL, instruction_end(instruction), &after);
        return;
    }
    if (instruction->flow == FLOW_INDIRECT_JUMP)
        add_cases(inference, instruction, shape);
    if (instruction_destination(instruction) &&
        !starts_function(inference->binary, instruction_destination(instruction)))
        VECTOR_PUSH(pending, {instruction_destination(instruction), *shape});
    if (may_go_on && instruction_goes_on(instruction))
        VECTOR_PUSH(pending, {instruction_end(instruction), *shape});
}

/* False if what it finds does not add up. */
static bool follow(struct inference *inference, const struct start *start)
{
    start_list pending = {0};
    bool adds_up = true;
    VECTOR_PUSH(&pending, *start);
    while (pending.count && adds_up) {
        struct start at = pending.items[--pending.count];
        if (!is_wanted(inference, at.address))
            continue;
        uint32_t *known = row_slot(inference, at.address);
        if (*known) {
            adds_up = agree(&inference->rows.items[*known - 1].shape, &at.shape);
            continue;
        }
        struct instruction instruction;
        struct frame_shape after = at.shape;
        adds_up = shape_after(inference->binary, at.address, &instruction, &after);
        if (adds_up) {
            VECTOR_PUSH(
                &inference->rows,
                {.start = at.address, .end = instruction_end(&instruction), .shape = at.shape});
            *known = inference->rows.count;
            add_successors(inference, &instruction, &after, &pending);
        }
    }
    VECTOR_RELEASE(&pending);
    return adds_up;
}

static void try_start(struct inference *inference, const struct start *start)
{
    size_t row_count = inference->rows.count, start_counts[LIKELIHOODS];
    for (int i = 0; i < LIKELIHOODS; i++)
        start_counts[i] = inference->starts[i].count;
    if (follow(inference, start))
        return;
    while (inference->rows.count > row_count)
        *row_slot(inference, inference->rows.items[--inference->rows.count].start) = 0;
    for (int i = 0; i < LIKELIHOODS; i++)
        inference->starts[i].count = start_counts[i];
}

static void add_known_entries(struct inference *inference)
{
    struct binary *binary = inference->binary;
    uint64_t first = elf64_getehdr(binary->file.elf)->e_entry;
    VECTOR_EACH (symbol, &binary_own_symbols(binary)->symbols)
        if (symbol->code && symbol->address != first && lacks_rules(binary, symbol->address) &&
            (symbol->exported || starts_function(binary, symbol->address)))
            add_start(inference, CERTAIN, symbol->address, &shape_at_entry);
    import_list stubs = {0};
    binary_plt_stubs(binary, &stubs);
    VECTOR_EACH (stub, &stubs)
        add_start(inference, CERTAIN, stub->start, &shape_at_entry);
    VECTOR_RELEASE(&stubs);
    add_start(inference, CERTAIN, dynamic_value(binary, DT_INIT), &shape_at_entry);
    add_start(inference, CERTAIN, dynamic_value(binary, DT_FINI), &shape_at_entry);
    if (binary_is_executable(binary) || !dynamic_value(binary, DT_NEEDED)) /* or the loader */
        add_start(inference, CERTAIN, first, &(struct frame_shape){.is_outermost = true});
}

static inferred_rows follow_all(struct inference *inference)
{
    for (int i = 0; i < LIKELIHOODS && inference->rows.count < MOST_INSTRUCTIONS;) {
        start_list *starts = &inference->starts[i++];
        if (starts->count) {
            struct start start = starts->items[--starts->count];
            try_start(inference, &start);
            i = 0;
        }
    }
    for (int i = 0; i < LIKELIHOODS; i++)
        VECTOR_RELEASE(&inference->starts[i]);
    table_release(&inference->stretches);
    arena_release(&inference->arena);
    table_release(&inference->popped);
    table_release(&inference->cases);
    VECTOR_SORT_BY_ADDRESS(&inference->rows);
    return inference->rows;
}

inferred_rows infer_frames(struct binary *binary)
{
    struct inference inference = {.binary = binary};
    go_table_add_frames(binary, &inference.rows);
    if (!inference.rows.count)
        add_known_entries(&inference);
    return follow_all(&inference);
}

static void set_step(struct frame_state *state, struct ptap_unwind_step step)
{
    state->steps[step.target] = step;
    state->changed |= 1ULL << step.target;
}

static struct frame_state state_of(const struct frame_shape *shape)
{
    struct frame_state state = {0};
    if (shape->is_outermost) {
        set_step(&state, (struct ptap_unwind_step){PTAP_UNWIND_PC, PTAP_STEP_UNDEFINED, {0}, 0});
    } else if (shape->from_frame || shape->from_stack) {
        /* Paths that join may differ in the stack pointer, after alloca(), but not in the other. */
        unsigned base = shape->from_frame ? PTAP_UNWIND_FRAME_POINTER : PTAP_UNWIND_STACK_POINTER;
        int32_t depth = (shape->from_frame ?: shape->from_stack) - shape_at_entry.from_stack;
        struct ptap_unwind_step caller = shape_return_address(shape);
        set_step(&state,
                 (struct ptap_unwind_step){
                     PTAP_UNWIND_CFA, PTAP_STEP_REGISTER, {base}, depth + CALL_PUSHED_BYTES});
        if (caller.kind != PTAP_STEP_UNDEFINED)
            set_step(&state, caller);
    }
    for (unsigned number = 0; state.changed && number < PTAP_UNWIND_LINK; number++)
        if (shape->saved[number] || shape->overwritten & 1U << number)
            set_step(&state, (struct ptap_unwind_step){number,
                                                       shape->saved[number] ? PTAP_STEP_SAVED
                                                                            : PTAP_STEP_UNDEFINED,
                                                       {0},
                                                       shape->saved[number]});
    return state;
}

void unwind_add_inferred(struct unwind_builder *builder, const struct inferred_row *row)
{
    struct frame_state state = state_of(&row->shape);
    state.is_inferred = true;
    if (row->detour)
        go_take_detour(builder, row, &state);
    unwind_add_row(builder, row->start, &state);
    unwind_add_gap(builder, row->end, false);
}

/* A frame that is not understood, or code that nothing is seen to reach, keeps the rule it had. */
void unwind_add_refined(struct binary *binary, const struct frame_entry *entry,
                        struct unwind_builder *builder, uint64_t address,
                        const struct frame_state *body)
{
    struct inference inference = {.binary = binary, .entry = entry};
    add_start(&inference, CERTAIN, entry->start, &shape_at_entry);
    inferred_rows rows = follow_all(&inference);
    if (rows.count)
        unwind_take_back(builder, entry->start);
    else
        unwind_add_row(builder, address, body);
    for (size_t first = 0, next = 1; first < rows.count; first = next++) {
        const struct inferred_row *row = rows.items;
        while (next < rows.count && row[next].start == row[next - 1].end &&
               !memcmp(&row[next].shape, &row[first].shape, sizeof row->shape))
            next++;
        struct frame_state state = state_of(&row[first].shape);
        bool is_understood = state.changed >> PTAP_UNWIND_PC & 1;
        unwind_add_row(builder, row[first].start, is_understood ? &state : body);
        if (row[next - 1].end < entry->end)
            unwind_add_row(builder, row[next - 1].end, body);
    }
    VECTOR_RELEASE(&rows);
}
