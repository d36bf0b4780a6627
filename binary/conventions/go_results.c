/* Where Go's own convention puts a function's results. */
#include "binary/conventions/passing.h"

#include "binary/elf/go_table.h"
#include "binary/values/machine.h"
#include "binary/values/scope.h"

#include <string.h>

/* Gives each scalar a register of its own, or else takes none. */
static bool spread(struct frame *frame, struct supply *supply, const struct leaves *leaves,
                   struct location *location)
{
    struct supply trial = *supply;
    uint64_t end = 0;
    *location = (struct location){0};
    for (const struct leaf *leaf = leaves->items; leaf < leaves->items + leaves->count; leaf++) {
        unsigned number;
        if (leaf->offset < end || leaf->bits > 64 ||
            !passing_take_register(&trial, passing_takes_vector(leaf), &number))
            return false;
        if (leaf->offset > end)
            location_add(frame, location, (struct piece){.bits = leaf->offset - end});
        location_add(frame, location,
                     (struct piece){.kind = PIECE_REGISTER, .bits = leaf->bits, .number = number});
        end = leaf->offset + leaf->bits;
    }
    *supply = trial;
    return true;
}

static bool has_long_array(struct datatype type, unsigned depth)
{
    uint64_t length;
    type = datatype_strip(type);
    if (datatype_kind(type) == DATATYPE_ARRAY)
        return !datatype_length(type, &length) || length > 1 ||
               (length && depth < NESTING_MOST && has_long_array(datatype_target(type), depth + 1));
    if (datatype_kind(type) != DATATYPE_RECORD || depth == NESTING_MOST)
        return false;
    DIE_EACH_CHILD (member, &type.die)
        if (has_long_array(datatype_of(&member), depth + 1))
            return true;
    return false;
}

static bool go_takes_registers(struct frame *frame, struct supply *supply, struct datatype type,
                               struct location *location)
{
    struct leaves leaves;
    return !has_long_array(type, 0) && datatype_leaves(frame, type, &leaves) &&
           spread(frame, supply, &leaves, location);
}

/* In the caller's frame lie the arguments that are on the stack, such results, and room for the
   other arguments. The debuginfo leaves out blank parameters, so the sum is checked against the
   size that Go's own table has. */
static bool go_stack_result(struct frame *frame, size_t number,
                            const struct go_convention *convention, struct location *location)
{
    enum {
        ARGUMENTS,
        RESULTS,
        SPILLED,
        AREAS
    };
    uint64_t sizes[AREAS] = {0}, offset = 0, recorded, total = 0;
    struct supply supplies[] = {convention->registers, convention->registers};
    local_list locals = scope_locals(frame);
    size_t results = 0;
    VECTOR_EACH (local, &locals) {
        bool is_result = local->kind == LOCAL_RESULT;
        if (is_result ? local->is_hidden : local->kind != LOCAL_PARAMETER)
            continue;
        struct datatype type = datatype_of(&local->die);
        type = local->is_escaped ? datatype_target(type) : type;
        bool in_registers = go_takes_registers(frame, &supplies[is_result], type, location);
        uint64_t size = 0, *area = &sizes[is_result ? RESULTS : in_registers ? SPILLED : ARGUMENTS];
        if (datatype_size(type, &size) && !(is_result && in_registers))
            *area = passing_round_up(*area, datatype_alignment(type)) + size;
        if (is_result && results++ == number)
            offset = *area - size;
    }
    for (size_t i = 0; i < AREAS; i++)
        total += passing_round_up(sizes[i], 8);
    if (!go_table_argument_size(frame->point->binary, frame->point->entry, &recorded) ||
        recorded != total)
        return frame_absent(frame,
                            "it is returned on the stack, at a place that Go does not record");
    *location = location_in_memory(
        frame, term_offset(frame->terms, machine_entry_frame_address(frame->terms),
                           (int64_t)(convention->stack_start +
                                     passing_round_up(sizes[ARGUMENTS], 8) + offset)));
    return true;
}

bool passing_go_result(struct frame *frame, const struct datatype *results, size_t count,
                       const struct go_convention *convention, struct location *location)
{
    if (!strstr(unit_producer(&frame->point->unit), "regabi"))
        return frame_absent(frame, "results can be read from Go 1.17 on");
    struct supply supply = convention->registers;
    bool is_in_registers = false;
    for (size_t i = 0; i < count; i++)
        is_in_registers = go_takes_registers(frame, &supply, results[i], location);
    return is_in_registers || go_stack_result(frame, count - 1, convention, location);
}
