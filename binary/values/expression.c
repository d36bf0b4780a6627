/* Runs DWARF expressions on terms instead of numbers. At a branch on an unknown condition both ways
   are followed to the end of the piece, and joined by a choice. */
#include "binary/values/expression.h"

#include "binary/values/arithmetic.h"
#include "binary/values/machine.h"
#include "binary/values/value.h"

#include <dwarf.h>
#include <string.h>

#define STACK_MOST 24
#define STEPS_MOST 2000
#define NESTING_MOST 8
#define SKIP_MOST UINT32_MAX /* in bits; offsets are added to it */

struct evaluation {
    struct frame *frame;
    Dwarf_Attribute *attribute; /* NULL for a call frame rule */
    bool is_for_whole_function;
    const Dwarf_Op *operations;
    size_t count;
    unsigned steps;
};

/* One way through the expression. */
struct path {
    size_t next;
    struct operand stack[STACK_MOST];
    size_t height;
    struct piece piece; /* set by an operation that ends a piece's description */
};

static bool evaluate(struct evaluation *evaluation, const struct term *object,
                     struct location *location);

static bool unsupported(struct evaluation *evaluation, const Dwarf_Op *operation)
{
    return frame_absent(evaluation->frame,
                        "its DWARF expression cannot be followed (operation %#x)", operation->atom);
}

static bool push_operand(struct path *path, struct operand operand)
{
    if (!operand.term || path->height == STACK_MOST)
        return false;
    path->stack[path->height++] = operand;
    return true;
}

static bool push(struct path *path, const struct term *term)
{
    return push_operand(path, (struct operand){.term = term, .bits = 64});
}

/* A variable's only location counts from the stack and frame pointers as the prologue leaves them.
   A location list, like a call frame rule, says where it holds. */
static bool lacks_frame(const struct evaluation *evaluation, unsigned number)
{
    struct frame *frame = evaluation->frame;
    struct code_point *point = frame->point;
    return point && !point->go && evaluation->is_for_whole_function &&
           (machine_is_stack_pointer(number) || machine_is_frame_pointer(number)) &&
           (frame_is_at_entry(frame) ||
            binary_frame_at(point->binary, point->address) == BINARY_FRAME_EMPTY) &&
           point_has_frame(point);
}

static const struct term *register_value(const struct evaluation *evaluation, unsigned number)
{
    struct frame *frame = evaluation->frame;
    if (frame->prologue)
        return machine_prologue_register(frame, number);
    if (!lacks_frame(evaluation, number))
        return machine_register(frame->terms, number, 0);
    (void)frame_absent(frame, "its function's frame is not set up here");
    return NULL;
}

static const struct term *load(struct frame *frame, const struct term *address, uint64_t size)
{
    if (size < 1 || size > 8)
        return NULL;
    if (!frame->prologue)
        return term_load(frame->terms, address, size);
    struct location source = machine_prologue_source(frame, address, size);
    return location_read(frame, &source, 0, size * 8);
}

/* What an expression leaves as an address is, in a frame base or a bound, the value itself. */
static const struct term *number_of(const struct evaluation *evaluation,
                                    const struct location *location)
{
    const struct piece *piece = location->pieces.items;
    if (location->pieces.count != 1)
        return NULL;
    if (piece->kind == PIECE_REGISTER)
        return register_value(evaluation, piece->number);
    return piece->kind == PIECE_MEMORY || piece->kind == PIECE_VALUE ? piece->term : NULL;
}

const struct term *expression_frame_address(struct frame *frame)
{
    if (!frame->point)
        return NULL;
    if (frame_is_at_entry(frame))
        return machine_entry_frame_address(frame->terms);
    Dwarf_Frame *rules = binary_frame_rules(frame->point->binary, frame->point->address);
    struct evaluation evaluation = {.frame = frame};
    Dwarf_Op *operations;
    struct location location;
    const struct term *address = NULL;
    if (rules && dwarf_frame_cfa(rules, &operations, &evaluation.count) == 0) {
        evaluation.operations = operations;
        if (evaluate(&evaluation, NULL, &location))
            address = number_of(&evaluation, &location);
    }
    free(rules);
    return address;
}

/* A frame base in a register holds only between the prologue and the epilogue. */
static bool is_frame_made(struct frame *frame, const struct term *base)
{
    if (frame_is_at_entry(frame))
        return frame->prologue || base == machine_entry_frame_address(frame->terms);
    if (base->operation != PTAP_OP_REGISTER || !machine_is_frame_pointer(base->number))
        return true;
    const struct term *address = expression_frame_address(frame);
    int64_t offset;
    return !address || term_base(address, &offset) == base ||
           term_find(address, PTAP_OP_LOAD); /* a realigned frame */
}

static const struct term *frame_base(struct frame *frame)
{
    Dwarf_Attribute attribute;
    if (!frame->point || !dwarf_attr(&frame->point->subprogram, DW_AT_frame_base, &attribute))
        return NULL;
    const struct term *base = expression_value(frame, &attribute, NULL);
    if (!base || is_frame_made(frame, base))
        return base;
    (void)frame_absent(frame, "its function's frame is not set up here");
    return NULL;
}

static bool register_of(const Dwarf_Op *operation, unsigned *number)
{
    bool is_short = operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg31;
    *number = is_short ? (unsigned)(operation->atom - DW_OP_reg0) : operation->number;
    return is_short || operation->atom == DW_OP_regx;
}

static bool is_typed_register(const Dwarf_Op *operation)
{
    return operation->atom == DW_OP_regval_type || operation->atom == DW_OP_GNU_regval_type;
}

static bool push_typed(struct evaluation *evaluation, struct path *path, const Dwarf_Op *operation,
                       const struct term *term)
{
    Dwarf_Die type;
    struct operand operand = {.term = term};
    return term && dwarf_getlocation_die(evaluation->attribute, operation, &type) == 0 &&
           operand_reinterpret(evaluation->frame->terms, &operand, &type) &&
           push_operand(path, operand);
}

/* Away from the entry, the value comes from a probe there that saves it. */
static bool push_entry_value(struct evaluation *evaluation, struct path *path,
                             const Dwarf_Op *operation)
{
    struct frame *frame = evaluation->frame;
    Dwarf_Attribute attribute;
    Dwarf_Op *inner;
    size_t count;
    unsigned number;
    if (!frame->point ||
        dwarf_getlocation_attr(evaluation->attribute, operation, &attribute) != 0 ||
        dwarf_getlocation(&attribute, &inner, &count) != 0 || count != 1 ||
        !(register_of(inner, &number) || is_typed_register(inner)))
        return false;
    const struct term *value = machine_register(frame->terms, number, 0);
    if (value && !frame_is_at_entry(frame)) {
        const struct term *address = expression_frame_address(frame);
        if (!address)
            return false;
        value = term_entry_register(
            frame->terms, number, machine_entry_stack(frame->terms, address), frame->point->entry);
    }
    return is_typed_register(inner) ? push_typed(evaluation, path, inner, value)
                                    : push(path, value);
}

static bool push_dropped_parameter(struct evaluation *evaluation, struct path *path,
                                   const Dwarf_Op *operation)
{
    struct frame *frame = evaluation->frame;
    const struct term *address = expression_frame_address(frame);
    Dwarf_Die parameter;
    return (address && dwarf_getlocation_die(evaluation->attribute, operation, &parameter) == 0 &&
            push(path, call_site_value(frame, &parameter, address))) ||
           frame_absent(frame, "it was optimised out");
}

static bool is_thread_local(const struct evaluation *evaluation, size_t index)
{
    unsigned atom = index < evaluation->count ? evaluation->operations[index].atom : 0;
    return atom == DW_OP_form_tls_address || atom == DW_OP_GNU_push_tls_address;
}

static bool push_address(struct evaluation *evaluation, struct path *path, uint64_t address)
{
    struct frame *frame = evaluation->frame;
    if (is_thread_local(evaluation, path->next))
        return push(path, term_constant(frame->terms, address));
    if (address == 0 || address >= UINT64_MAX - 1)
        return frame_absent(frame, "the linker discarded it");
    const struct term *place = frame_relocate(frame, address);
    return place && push(path, place);
}

/* In split DWARF, gcc 12 gives a thread-local variable's address in the file for its offset. */
static bool mend_thread_offset(struct evaluation *evaluation, uint64_t *offset)
{
    GElf_Phdr block;
    Dwarf_Die unit;
    if (!dwarf_cu_die(evaluation->attribute->cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        strncmp(unit_producer(&unit), "GNU ", 4) != 0 ||
        !catalog_thread_block(evaluation->frame->catalog, &block) ||
        *offset - block.p_vaddr >= block.p_memsz)
        return true;
    if (*offset < block.p_memsz)
        return frame_absent(evaluation->frame, "its offset in split DWARF can be read in two ways");
    *offset -= block.p_vaddr;
    return true;
}

/* An operand that is kept outside the expression, in .debug_addr or in a block. */
static bool push_indirect(struct evaluation *evaluation, struct path *path,
                          const Dwarf_Op *operation)
{
    struct terms *terms = evaluation->frame->terms;
    Dwarf_Attribute attribute;
    Dwarf_Block block;
    uint64_t number = 0;
    if (dwarf_getlocation_attr(evaluation->attribute, operation, &attribute) != 0)
        return false;
    if (operation->atom == DW_OP_addrx || operation->atom == DW_OP_GNU_addr_index)
        return dwarf_formaddr(&attribute, &number) == 0 && push_address(evaluation, path, number);
    if (operation->atom == DW_OP_constx || operation->atom == DW_OP_GNU_const_index)
        return dwarf_formudata(&attribute, &number) == 0 &&
               (!is_thread_local(evaluation, path->next) ||
                mend_thread_offset(evaluation, &number)) &&
               push(path, term_constant(terms, number));
    if (dwarf_formblock(&attribute, &block) != 0 || block.length > 8)
        return false;
    for (size_t i = block.length; i--;)
        number = number << 8 | block.data[i];
    return push_typed(evaluation, path, operation, term_constant(terms, number));
}

static bool push_sum(struct frame *frame, struct path *path, const struct term *base,
                     uint64_t offset)
{
    return base && push(path, term_offset(frame->terms, base, (int64_t)offset));
}

static bool push_variable(struct evaluation *evaluation, struct path *path,
                          const Dwarf_Op *operation)
{
    Dwarf_Die variable;
    struct value value;
    return dwarf_getlocation_die(evaluation->attribute, operation, &variable) == 0 &&
           value_of_variable(evaluation->frame, &variable, &value) &&
           push(path, value_read(evaluation->frame, &value));
}

static bool describe_piece(struct evaluation *evaluation, struct path *path,
                           const Dwarf_Op *operation)
{
    Dwarf_Block block;
    if (operation->atom == DW_OP_implicit_value) {
        if (dwarf_getlocation_implicit_value(evaluation->attribute, operation, &block) != 0)
            return false;
        path->piece =
            (struct piece){.kind = PIECE_BYTES, .bytes = block.data, .number = block.length};
        return true;
    }
    path->piece = (struct piece){.kind = PIECE_POINTER, .number = operation->number2};
    return dwarf_getlocation_die(evaluation->attribute, operation, &path->piece.target) == 0;
}

static bool pick(struct path *path, uint64_t depth)
{
    return depth < path->height && push_operand(path, path->stack[path->height - 1 - depth]);
}

/* Moves the top of the stack below the next `depth`. */
static bool sink(struct path *path, size_t depth)
{
    if (depth >= path->height)
        return false;
    struct operand *slot = &path->stack[path->height - 1], top = *slot;
    for (; depth--; slot--)
        slot[0] = slot[-1];
    *slot = top;
    return true;
}

static bool convert(struct evaluation *evaluation, struct operand *top, const Dwarf_Op *operation)
{
    Dwarf_Die die, *type = operation->number ? &die : NULL;
    if (type && dwarf_getlocation_die(evaluation->attribute, operation, type) != 0)
        return false;
    if (operation->atom == DW_OP_convert || operation->atom == DW_OP_GNU_convert)
        return operand_convert(evaluation->frame->terms, top, type);
    return operand_reinterpret(evaluation->frame->terms, top, type);
}

/* The operations that need at least one operand. */
static bool step_on_stack(struct evaluation *evaluation, struct path *path,
                          const Dwarf_Op *operation)
{
    struct frame *frame = evaluation->frame;
    if (!path->height)
        return false;
    struct operand *top = &path->stack[path->height - 1];
    switch (operation->atom) {
    case DW_OP_dup:
    case DW_OP_over:
        return pick(path, operation->atom == DW_OP_over);
    case DW_OP_pick:
        return pick(path, operation->number);
    case DW_OP_drop:
        path->height--;
        return true;
    case DW_OP_swap:
    case DW_OP_rot:
        return sink(path, operation->atom == DW_OP_swap ? 1 : 2);
    case DW_OP_stack_value:
        path->piece = (struct piece){.kind = PIECE_VALUE, .term = top->term};
        return true;
    case DW_OP_deref:
    case DW_OP_deref_size:
        path->height--;
        return push(path,
                    load(frame, top->term, operation->atom == DW_OP_deref ? 8 : operation->number));
    case DW_OP_deref_type:
    case DW_OP_GNU_deref_type:
        path->height--;
        return push_typed(evaluation, path, operation, load(frame, top->term, operation->number));
    case DW_OP_form_tls_address:
    case DW_OP_GNU_push_tls_address:
        path->height--;
        return push(path, machine_thread_local(frame, top->term));
    case DW_OP_convert:
    case DW_OP_GNU_convert:
    case DW_OP_reinterpret:
    case DW_OP_GNU_reinterpret:
        return convert(evaluation, top, operation);
    case DW_OP_abs:
    case DW_OP_neg:
    case DW_OP_not:
    case DW_OP_plus_uconst:
        return operand_unary(frame->terms, top, operation);
    default:
        return --path->height && operand_binary(frame->terms, top - 1, top, operation->atom);
    }
}

static bool step(struct evaluation *evaluation, struct path *path, const Dwarf_Op *operation)
{
    struct frame *frame = evaluation->frame;
    unsigned number;
    if (register_of(operation, &number)) {
        path->piece = (struct piece){.kind = PIECE_REGISTER, .number = number};
        return true;
    }
    switch (operation->atom) {
    case DW_OP_nop:
        return true;
    case DW_OP_lit0 ... DW_OP_lit31:
        return push(path, term_constant(frame->terms, operation->atom - DW_OP_lit0));
    case DW_OP_const1u ... DW_OP_consts:
        return push(path, term_constant(frame->terms, operation->number));
    case DW_OP_addr:
        return push_address(evaluation, path, operation->number);
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index:
    case DW_OP_constx:
    case DW_OP_GNU_const_index:
    case DW_OP_const_type:
    case DW_OP_GNU_const_type:
        return push_indirect(evaluation, path, operation);
    case DW_OP_breg0 ... DW_OP_breg31:
        return push_sum(frame, path, register_value(evaluation, operation->atom - DW_OP_breg0),
                        operation->number);
    case DW_OP_bregx:
        return push_sum(frame, path, register_value(evaluation, operation->number),
                        operation->number2);
    case DW_OP_fbreg:
        return push_sum(frame, path, frame_base(frame), operation->number);
    case DW_OP_call_frame_cfa:
        return evaluation->attribute && push(path, expression_frame_address(frame));
    case DW_OP_regval_type:
    case DW_OP_GNU_regval_type:
        return push_typed(evaluation, path, operation,
                          register_value(evaluation, operation->number));
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value:
        return push_entry_value(evaluation, path, operation);
    case DW_OP_GNU_variable_value:
        return push_variable(evaluation, path, operation);
    case DW_OP_implicit_value:
    case DW_OP_implicit_pointer:
    case DW_OP_GNU_implicit_pointer:
        return describe_piece(evaluation, path, operation);
    case DW_OP_GNU_parameter_ref:
        return push_dropped_parameter(evaluation, path, operation);
    case DW_OP_GNU_uninit:
        return frame_absent(frame, "it has not been given a value yet");
    default:
        return step_on_stack(evaluation, path, operation);
    }
}

static bool jump(const struct evaluation *evaluation, struct path *path, const Dwarf_Op *operation)
{
    uint64_t target = operation->offset + 3 + (int16_t)operation->number;
    for (path->next = 0; path->next < evaluation->count; path->next++)
        if (evaluation->operations[path->next].offset >= target)
            return evaluation->operations[path->next].offset == target;
    return true;
}

static bool follow(struct evaluation *evaluation, struct path *path);

static bool branch(struct evaluation *evaluation, struct path *path, const Dwarf_Op *operation)
{
    if (!path->height)
        return unsupported(evaluation, operation);
    const struct term *condition = path->stack[--path->height].term;
    struct path taken = *path;
    if (!jump(evaluation, &taken, operation))
        return unsupported(evaluation, operation);
    if (condition->operation == PTAP_OP_CONSTANT) {
        if (condition->number)
            *path = taken;
        return follow(evaluation, path);
    }
    if (!follow(evaluation, &taken) || !follow(evaluation, path))
        return false;
    if (!taken.piece.term || taken.piece.kind != path->piece.kind || taken.next != path->next)
        return unsupported(evaluation, operation);
    path->piece.term =
        term_choice(evaluation->frame->terms, condition, taken.piece.term, path->piece.term);
    return true;
}

static bool ends_piece(const Dwarf_Op *operation)
{
    return operation->atom == DW_OP_piece || operation->atom == DW_OP_bit_piece;
}

/* Goes on to the end of the current piece, which it leaves in `path->piece`. */
static bool follow(struct evaluation *evaluation, struct path *path)
{
    while (path->next < evaluation->count && !ends_piece(&evaluation->operations[path->next])) {
        const Dwarf_Op *operation = &evaluation->operations[path->next++];
        if (++evaluation->steps > STEPS_MOST)
            return unsupported(evaluation, operation);
        if (operation->atom == DW_OP_bra)
            return branch(evaluation, path, operation);
        evaluation->frame->is_absent = false;
        if (operation->atom == DW_OP_skip ? !jump(evaluation, path, operation)
                                          : !step(evaluation, path, operation))
            return evaluation->frame->is_absent ? false : unsupported(evaluation, operation);
        /* Operands are shared, so a few operations can make a tree that nothing could walk. */
        if (path->height && term_is_too_large(path->stack[path->height - 1].term))
            return unsupported(evaluation, operation);
    }
    if (path->piece.kind == PIECE_ABSENT && path->height)
        path->piece =
            (struct piece){.kind = PIECE_MEMORY, .term = path->stack[path->height - 1].term};
    return true;
}

/* A piece that cannot be worked out is absent, and the others still serve. */
static bool evaluate(struct evaluation *evaluation, const struct term *object,
                     struct location *location)
{
    struct frame *frame = evaluation->frame;
    *location = (struct location){0};
    for (size_t next = 0; next < evaluation->count; next++) {
        struct path path = {.next = next};
        push(&path, object);
        bool is_known = follow(evaluation, &path);
        while (next < evaluation->count && !ends_piece(&evaluation->operations[next]))
            next++;
        if (next == evaluation->count) {
            *location = location_whole(frame, path.piece);
            return is_known;
        }
        const Dwarf_Op *end = &evaluation->operations[next];
        uint64_t skip = end->atom == DW_OP_piece ? 0 : end->number2;
        struct piece piece = is_known && skip <= SKIP_MOST ? path.piece : (struct piece){0};
        piece.bits = end->atom == DW_OP_piece ? end->number * 8 : end->number;
        piece.skip = skip;
        location_add(frame, location, piece);
    }
    frame->is_absent = false;
    return !location_is_absent(location) || frame_absent(frame, "it was optimised out");
}

static struct evaluation evaluation_of(struct frame *frame, Dwarf_Attribute *attribute)
{
    unsigned name = dwarf_whatattr(attribute);
    return (struct evaluation){
        .frame = frame,
        .attribute = attribute,
        .is_for_whole_function =
            (name == DW_AT_location || name == DW_AT_frame_base) && !attribute_is_list(attribute),
    };
}

bool expression_location(struct frame *frame, Dwarf_Attribute *attribute, const struct term *object,
                         struct location *location)
{
    struct evaluation evaluation = evaluation_of(frame, attribute);
    Dwarf_Op *operations;
    if (frame->nesting == NESTING_MOST ||
        !expression_find(frame, attribute, &operations, &evaluation.count))
        return frame_absent(frame, "it was optimised out");
    evaluation.operations = operations;
    frame->nesting++;
    bool is_known = evaluate(&evaluation, object, location);
    frame->nesting--;
    return is_known;
}

const struct term *expression_value(struct frame *frame, Dwarf_Attribute *attribute,
                                    const struct term *object)
{
    struct evaluation evaluation = evaluation_of(frame, attribute);
    struct location location;
    return expression_location(frame, attribute, object, &location)
               ? number_of(&evaluation, &location)
               : NULL;
}
