/* Compiles call frame information into a struct ptap_unwind_table: rows sorted by address, each
   naming one of a few hundred distinct rules. */
#include "binary/unwind/unwind_table.h"
#include "binary/unwind/inference.h"

#include <string.h>

enum {
    RULE_NONE, /* the first two rules of every table */
    RULE_LOST,
};

static void add_rule_row(struct unwind_builder *builder, uint64_t address, uint32_t rule)
{
    uint64_t offset = address - builder->base;
    if (offset > UINT32_MAX)
        return;
    if (builder->rows.count && VECTOR_LAST(&builder->rows).offset == offset)
        builder->rows.count--;
    if (!builder->rows.count || VECTOR_LAST(&builder->rows).rule != rule)
        VECTOR_PUSH(&builder->rows, {offset, rule});
}

static const struct ptap_unwind_step *step_of(const struct frame_state *state, unsigned target)
{
    return state->changed & 1ULL << target ? &state->steps[target] : NULL;
}

static union ptap_quick_rule quick_rule(const struct frame_state *state)
{
    const struct ptap_unwind_step *cfa = step_of(state, PTAP_UNWIND_CFA);
    const struct ptap_unwind_step *pc = step_of(state, PTAP_UNWIND_PC);
    const struct ptap_unwind_step *frame = step_of(state, PTAP_UNWIND_FRAME_POINTER);
    const struct ptap_unwind_step *stack = step_of(state, PTAP_UNWIND_STACK_POINTER);
    if (pc && pc->kind == PTAP_STEP_UNDEFINED)
        return (union ptap_quick_rule){.kind = PTAP_RULE_OUTERMOST};
    if (!cfa || !pc)
        return (union ptap_quick_rule){.kind = PTAP_RULE_LOST};
    if (state->is_signal_frame)
        return (union ptap_quick_rule){.kind = PTAP_RULE_SIGNAL};
    bool from_stack = cfa->source == PTAP_UNWIND_STACK_POINTER;
    bool usual_frame = !frame || (frame->kind == PTAP_STEP_SAVED && frame->operand &&
                                  frame->operand == (int16_t)frame->operand);
    bool usual_stack = !stack || (stack->kind == PTAP_STEP_OFFSET && !stack->operand);
    bool is_in_link = PTAP_HAS_LINK_REGISTER && from_stack && !frame &&
                      pc->kind == PTAP_STEP_REGISTER && pc->source == PTAP_UNWIND_LINK;
    union ptap_quick_rule quick = {.frame_size = cfa->operand,
                                   .saved_frame_pointer = frame ? frame->operand : 0,
                                   .kind = is_in_link   ? PTAP_RULE_IN_LINK
                                           : from_stack ? PTAP_RULE_FROM_STACK
                                                        : PTAP_RULE_FROM_FRAME};
    ptap_quick_set_return_address(&quick, pc->operand);
    bool usual_return = is_in_link || (pc->kind == PTAP_STEP_SAVED && cfa->operand > 0 &&
                                       ptap_quick_return_address(quick) == pc->operand);
    if (cfa->kind != PTAP_STEP_REGISTER || !usual_frame || !usual_stack || !usual_return ||
        quick.frame_size != cfa->operand ||
        (!from_stack && cfa->source != PTAP_UNWIND_FRAME_POINTER))
        return (union ptap_quick_rule){.kind = PTAP_RULE_GENERAL};
    return quick;
}

static void add_rule(struct unwind_builder *builder, const struct frame_state *state)
{
    struct ptap_unwind_rule rule = {quick_rule(state), builder->steps.count, 0, state->is_inferred};
    for (int target = PTAP_UNWIND_CFA; target >= 0; target--)
        if (step_of(state, target))
            VECTOR_PUSH(&builder->steps, state->steps[target]);
    rule.step_count = builder->steps.count - rule.first_step;
    VECTOR_PUSH(&builder->rules, rule);
}

void unwind_add_row(struct unwind_builder *builder, uint64_t address,
                    const struct frame_state *state)
{
    void **rule = table_slot_bytes(&builder->known_rules, state, sizeof *state);
    if (!*rule) {
        *rule = (void *)builder->rules.count;
        add_rule(builder, state);
    }
    add_rule_row(builder, address, (uintptr_t)*rule);
}

void unwind_take_back(struct unwind_builder *builder, uint64_t address)
{
    while (builder->rows.count && VECTOR_LAST(&builder->rows).offset >= address - builder->base)
        builder->rows.count--;
}

void unwind_add_gap(struct unwind_builder *builder, uint64_t address, bool lost)
{
    add_rule_row(builder, address, lost ? RULE_LOST : RULE_NONE);
}

int32_t unwind_add_expression(struct unwind_builder *builder, const uint8_t *bytes, size_t size)
{
    void **end = table_slot_bytes(&builder->known_expressions, bytes, size);
    if (!*end) {
        text_add_bytes(&builder->expressions, bytes, size);
        *end = (void *)builder->expressions.length;
    }
    return (uintptr_t)*end - size;
}

static void write_table(const struct unwind_builder *builder, struct text *table)
{
    if (!builder->steps.count)
        return;
    struct ptap_unwind_table header = {builder->base, builder->rows.count, builder->rules.count,
                                       builder->steps.count, builder->expressions.length};
    text_add_bytes(table, &header, sizeof header);
    text_add_bytes(table, builder->rows.items, header.row_count * sizeof *builder->rows.items);
    text_add_bytes(table, builder->rules.items, header.rule_count * sizeof *builder->rules.items);
    text_add_bytes(table, builder->steps.items, header.step_count * sizeof *builder->steps.items);
    text_add_bytes(table, text_string(&builder->expressions), header.expression_size);
}

static void add_rows(struct binary *binary, struct unwind_builder *builder)
{
    inferred_rows inferred = infer_frames(binary);
    uint64_t done = 0;
    for (size_t next = 0, i = 0; i <= binary->frames.count; i++) {
        const struct frame_entry *entry =
            i < binary->frames.count ? &binary->frames.items[i] : NULL;
        uint64_t limit = entry ? entry->start : UINT64_MAX;
        if (i)
            done = unwind_add_clone(binary, builder, done, limit);
        for (; next < inferred.count && inferred.items[next].start < limit; next++) {
            const struct inferred_row *row = &inferred.items[next];
            if (row->start >= done && row->end <= limit) {
                unwind_add_inferred(builder, row);
                done = row->end;
            }
        }
        if (entry) {
            frame_run_program(binary, entry, builder);
            unwind_add_gap(builder, entry->end, false);
            done = entry->end;
        }
    }
    VECTOR_RELEASE(&inferred);
}

static struct unwind_builder builder_start(uint64_t base)
{
    struct unwind_builder builder = {.base = base};
    VECTOR_PUSH(&builder.rules, {.quick.kind = PTAP_RULE_NONE});
    VECTOR_PUSH(&builder.rules, {.quick.kind = PTAP_RULE_LOST});
    return builder;
}

static void builder_release(struct unwind_builder *builder)
{
    VECTOR_RELEASE(&builder->rows);
    VECTOR_RELEASE(&builder->rules);
    VECTOR_RELEASE(&builder->steps);
    text_release(&builder->expressions);
    table_release(&builder->known_rules);
    table_release(&builder->known_expressions);
}

void compile_unwind_table(struct binary *binary, struct text *table)
{
    struct unwind_builder builder = builder_start(binary->segments.items->address);
    binary_read_frames(binary);
    add_rows(binary, &builder);
    write_table(&builder, table);
    builder_release(&builder);
}

void compile_unwind_entry(struct binary *binary, const struct frame_entry *entry,
                          struct text *table)
{
    struct unwind_builder builder = builder_start(entry->start);
    frame_run_program(binary, entry, &builder);
    write_table(&builder, table);
    builder_release(&builder);
}

uint32_t binary_saved_registers(struct binary *binary, uint64_t address)
{
    const struct frame_entry *entry = binary_frame_entry(binary, address);
    if (!entry)
        return 0;
    struct unwind_builder builder = builder_start(entry->start);
    uint32_t saved = 0;
    frame_run_program(binary, entry, &builder);
    VECTOR_EACH (step, &builder.steps)
        if (step->kind == PTAP_STEP_SAVED || step->kind == PTAP_STEP_SAVED_EXPRESSION)
            saved |= 1ULL << step->target;
    builder_release(&builder);
    return saved;
}
