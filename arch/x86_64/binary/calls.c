/* Where calls put arguments and results on x86-64. C and C++ follow the System V ABI or
   Microsoft's, and Go its own. Rust's is not specified, so only what cannot be otherwise is
   assumed. */
#include "arch/x86_64/binary/microsoft.h"
#include "arch/x86_64/binary/registers.h"
#include "binary/elf/go_table.h"
#include "binary/values/machine.h"
#include "binary/values/rust_layout.h"
#include "binary/values/scope.h"

#include <dwarf.h>
#include <string.h>

static const unsigned c_arguments[] = {RDI, RSI, RDX, RCX, R8, R9};
static const unsigned c_results[] = {RAX, RDX};
static const unsigned go_registers[] = {RAX, RBX, RCX, RDI, RSI, R8, R9, R10, R11};

#define C_VECTOR_ARGUMENTS 8
#define GO_VECTORS 15
#define NESTING_MOST 32

bool machine_carries_arguments(const struct frame *frame, unsigned number)
{
    return frame->point->go ||
           (number != RBX && number != RBP && number != RAX && (number < R10 || number > R15) &&
            (number < XMM0 + C_VECTOR_ARGUMENTS));
}

/* In the order in which the classes of two fields in one eightbyte yield to each other. */
enum word_class {
    CLASS_NONE,
    CLASS_SSE_UPPER,
    CLASS_SSE,
    CLASS_INTEGER,
    CLASS_X87,
    CLASS_MEMORY,
    CLASS_REFERENCE, /* a C++ object that must stay where it is */
};

struct classes {
    enum word_class words[2];
    uint64_t size;
};

static bool is_same_record(struct datatype first, struct datatype second)
{
    first = datatype_strip(first);
    const char *name = first.die.addr ? dwarf_diename(&first.die) : NULL;
    return first.die.addr == second.die.addr ||
           (name && dwarf_diename(&second.die) && strcmp(name, dwarf_diename(&second.die)) == 0);
}

/* A destructor, or a copy or move constructor, that the programmer wrote. */
static bool is_special_method(Dwarf_Die *method, struct datatype record)
{
    const char *name = dwarf_diename(method), *own = dwarf_diename(&record.die);
    uint64_t defaulted = DW_DEFAULTED_no;
    die_constant(method, DW_AT_defaulted, &defaulted);
    if (!name || defaulted == DW_DEFAULTED_in_class || die_flag(method, DW_AT_artificial) ||
        die_flag(method, DW_AT_deleted))
        return false;
    if (name[0] == '~')
        return true;
    size_t length = strlen(name);
    if (!own || strncmp(name, own, length) != 0 || (own[length] && own[length] != '<'))
        return false;
    unsigned count = 0;
    bool takes_own = false;
    DIE_EACH_CHILD (parameter, method) {
        struct datatype type = datatype_of(&parameter);
        if (dwarf_tag(&parameter) == DW_TAG_formal_parameter && ++count == 2)
            takes_own = datatype_kind(type) == DATATYPE_REFERENCE &&
                        is_same_record(datatype_target(type), record);
    }
    return takes_own && count == 2;
}

/* clang says so; for gcc it must be worked out. */
static bool is_passed_by_reference(struct frame *frame, struct datatype type, unsigned depth)
{
    if (depth == NESTING_MOST)
        return false;
    if (datatype_kind(type) == DATATYPE_ARRAY)
        return is_passed_by_reference(frame, datatype_target(type), depth + 1);
    type = datatype_strip(catalog_complete(frame->catalog, type));
    if (datatype_kind(type) != DATATYPE_RECORD)
        return false;
    uint64_t number;
    if (die_constant(&type.die, DW_AT_calling_convention, &number))
        return number == DW_CC_pass_by_reference;
    DIE_EACH_CHILD (child, &type.die) {
        struct member member;
        if (die_constant(&child, DW_AT_virtuality, &number) && number != DW_VIRTUALITY_none)
            return true;
        if (dwarf_tag(&child) == DW_TAG_subprogram && is_special_method(&child, type))
            return true;
        if (member_describe(&child, &member) && !member.is_static &&
            is_passed_by_reference(frame, member.type, depth + 1))
            return true;
    }
    return false;
}

static enum word_class class_of(const struct leaf *leaf)
{
    enum datatype_kind kind = datatype_kind(leaf->type);
    if (datatype_is_long_double(leaf->type))
        return CLASS_X87;
    bool is_vector =
        kind == DATATYPE_ARRAY || datatype_encoding(leaf->type) == DW_ATE_decimal_float;
    return kind == DATATYPE_FLOAT || kind == DATATYPE_COMPLEX || is_vector ? CLASS_SSE
                                                                           : CLASS_INTEGER;
}

static void merge_leaf(struct classes *classes, const struct leaf *leaf)
{
    enum word_class class = class_of(leaf);
    uint64_t size = 0, first = leaf->offset / 64, last = (leaf->offset + leaf->bits - 1) / 64;
    datatype_size(leaf->type, &size);
    bool is_misplaced =
        leaf->bits == size * 8 && leaf->offset % (datatype_alignment(leaf->type) * 8);
    for (uint64_t i = first; i <= last && i < 2; i++) {
        enum word_class *word = &classes->words[i];
        enum word_class own = class == CLASS_SSE && i > first ? CLASS_SSE_UPPER : class;
        if (is_misplaced || (*word && *word != own && (*word == CLASS_X87 || own == CLASS_X87)))
            own = CLASS_MEMORY;
        *word = own > *word ? own : *word;
    }
}

/* In a packed struct gcc minds only where the scalars lie, but clang minds inner structs too. */
static bool has_misplaced_member(struct datatype type, uint64_t offset, unsigned depth)
{
    type = datatype_strip(type);
    if (datatype_kind(type) != DATATYPE_RECORD || depth == NESTING_MOST)
        return false;
    DIE_EACH_CHILD (child, &type.die) {
        struct member member;
        if (!member_describe(&child, &member) || member.is_static || member.bit_size)
            continue;
        uint64_t start = offset + member.bit_offset / 8;
        if (start % datatype_alignment(member.type) ||
            has_misplaced_member(member.type, start, depth + 1))
            return true;
    }
    return false;
}

static bool classify(struct frame *frame, struct datatype type, struct classes *classes)
{
    *classes = (struct classes){0};
    struct leaves leaves;
    if (is_passed_by_reference(frame, type, 0)) {
        classes->words[0] = CLASS_REFERENCE;
        return true;
    }
    type = catalog_complete(frame->catalog, type);
    bool is_known = datatype_size(type, &classes->size);
    bool has_leaves = is_known && datatype_leaves(frame, type, &leaves);
    /* Whether a wide vector is in a register depends on options that DWARF does not record. */
    if (!is_known || (classes->size <= 16 && !has_leaves) ||
        (has_leaves && leaves.count == 1 && leaves.items[0].bits > 128))
        return frame_absent(frame, "how '%s' is passed is not known",
                            datatype_name(frame->arena, type));
    for (size_t i = 0; classes->size <= 16 && i < leaves.count; i++)
        if (leaves.items[i].bits)
            merge_leaf(classes, &leaves.items[i]);
    if (classes->size > 16 || classes->words[1] == CLASS_MEMORY ||
        (!scope_compilation(frame).is_gcc && has_misplaced_member(type, 0, 0)))
        classes->words[0] = CLASS_MEMORY;
    if (classes->words[1] == CLASS_SSE_UPPER && classes->words[0] != CLASS_SSE)
        classes->words[1] = CLASS_SSE;
    return true;
}

struct supply {
    const unsigned *integers;
    unsigned integer_count, vector_count;
    unsigned integers_used, vectors_used;
};

static bool take_register(struct supply *supply, bool is_vector, unsigned *number)
{
    if (is_vector ? supply->vectors_used == supply->vector_count
                  : supply->integers_used == supply->integer_count)
        return false;
    *number = is_vector ? XMM0 + supply->vectors_used++ : supply->integers[supply->integers_used++];
    return true;
}

/* Takes all the registers that a value needs, or none. */
static bool take_registers(struct frame *frame, struct supply *supply,
                           const struct classes *classes, struct location *location)
{
    struct supply trial = *supply;
    unsigned number = 0;
    *location = (struct location){0};
    for (size_t i = 0; i < 2; i++) {
        enum word_class class = classes->words[i];
        struct piece piece = {.kind = class ? PIECE_REGISTER : PIECE_ABSENT, .bits = 64};
        if (class == CLASS_SSE_UPPER)
            piece.skip = 64;
        else if (class && !take_register(&trial, class == CLASS_SSE, &number))
            return false;
        piece.number = number;
        location_add(frame, location, piece);
    }
    *supply = trial;
    return true;
}

static bool is_returned_in_memory(const struct classes *classes, struct datatype type)
{
    return classes->words[0] >= CLASS_MEMORY && !datatype_is_long_double(type);
}

static void demote(struct frame *frame, struct location *location)
{
    const struct term *wide = location_read(frame, location, 0, 64);
    *location = location_whole(
        frame, (struct piece){.kind = PIECE_VALUE,
                              .term = term_unary(frame->terms, PTAP_OP_NARROW, wide, 0)});
}

static uint64_t round_up(uint64_t size, uint64_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static bool is_in_doubt(struct frame *frame)
{
    return frame_absent(frame, "the function may have Microsoft's calling convention");
}

static bool is_microsoft_indirect(const struct classes *classes)
{
    return classes->words[0] == CLASS_REFERENCE || microsoft_is_indirect(classes->size);
}

/* Compilers disagree on where a long double, a vector or an __int128 is returned. */
static bool classify_microsoft_result(struct frame *frame, struct datatype type,
                                      struct classes *classes)
{
    return classify(frame, type, classes) &&
           (datatype_kind(type) == DATATYPE_RECORD || !is_microsoft_indirect(classes) ||
            frame_absent(frame, "how '%s' is returned in Microsoft's convention is not known",
                         datatype_name(frame->arena, type)));
}

static bool microsoft_parameter(struct frame *frame, struct datatype type, size_t position,
                                struct location *location)
{
    struct datatype result = datatype_of(&frame->point->subprogram);
    struct classes classes = {0};
    if (datatype_kind(result) != DATATYPE_VOID &&
        !classify_microsoft_result(frame, result, &classes))
        return false;
    position += is_microsoft_indirect(&classes);
    if (!classify(frame, type, &classes))
        return false;
    bool is_indirect = is_microsoft_indirect(&classes);
    *location =
        microsoft_argument(frame, position, !is_indirect && datatype_kind(type) == DATATYPE_FLOAT);
    if (is_indirect)
        *location = location_in_memory(frame, location_read(frame, location, 0, 64));
    else if (scope_is_promoted(frame, type))
        demote(frame, location);
    return true;
}

bool machine_parameter(struct frame *frame, const struct datatype *parameters, size_t count,
                       struct location *location)
{
    if (machine_has_second_convention(frame))
        return microsoft_parameter(frame, parameters[count - 1], count - 1, location);
    if (microsoft_is_likely(frame))
        return is_in_doubt(frame);
    struct supply supply = {.integers = c_arguments,
                            .integer_count = COUNT_OF(c_arguments),
                            .vector_count = C_VECTOR_ARGUMENTS};
    struct datatype result = datatype_of(&frame->point->subprogram);
    struct classes classes = {0};
    if (datatype_kind(result) != DATATYPE_VOID && !classify(frame, result, &classes))
        return false;
    supply.integers_used = is_returned_in_memory(&classes, result);
    uint64_t stack = 0;
    /* For an __int128 that does not fit, clang uses up the last register, and may put half in it.
     */
    bool is_disputed = false;
    for (size_t i = 0; i < count; i++) {
        if (!classify(frame, parameters[i], &classes))
            return false;
        bool is_reference = classes.words[0] == CLASS_REFERENCE;
        if (is_reference)
            classes = (struct classes){{CLASS_INTEGER}, 8};
        if (classes.words[0] >= CLASS_X87 || !take_registers(frame, &supply, &classes, location)) {
            uint64_t alignment = is_reference ? 8 : datatype_alignment(parameters[i]);
            is_disputed |= alignment == 16 && datatype_kind(parameters[i]) == DATATYPE_INTEGER &&
                           !scope_compilation(frame).is_gcc;
            alignment = alignment < 8 ? 8 : alignment;
            stack = round_up(stack, alignment);
            *location = location_in_memory(
                frame, term_offset(frame->terms, machine_entry_frame_address(frame->terms), stack));
            stack += classes.size;
        }
        if (is_reference)
            *location = location_in_memory(frame, location_read(frame, location, 0, 64));
        else if (scope_is_promoted(frame, parameters[i]))
            demote(frame, location);
    }
    return !is_disputed ||
           frame_absent(frame, "versions of clang differ on where it is, after an __int128");
}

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
            !take_register(&trial, class_of(leaf) == CLASS_SSE, &number))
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

static struct supply go_supply(void)
{
    return (struct supply){.integers = go_registers,
                           .integer_count = COUNT_OF(go_registers),
                           .vector_count = GO_VECTORS};
}

static bool go_takes_registers(struct frame *frame, struct supply *supply, struct datatype type,
                               struct location *location)
{
    struct leaves leaves;
    return !has_long_array(type, 0) && datatype_leaves(frame, type, &leaves) &&
           spread(frame, supply, &leaves, location);
}

/* Above the return address lie the arguments that are on the stack, such results, and room for the
   other arguments. The debuginfo leaves out blank parameters, so the sum is checked against the
   size that Go's own table has. */
static bool go_stack_result(struct frame *frame, size_t number, struct location *location)
{
    enum {
        ARGUMENTS,
        RESULTS,
        SPILLED,
        AREAS
    };
    uint64_t sizes[AREAS] = {0}, offset = 0, recorded, total = 0;
    struct supply supplies[] = {go_supply(), go_supply()};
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
            *area = round_up(*area, datatype_alignment(type)) + size;
        if (is_result && results++ == number)
            offset = *area - size;
    }
    for (size_t i = 0; i < AREAS; i++)
        total += round_up(sizes[i], 8);
    if (!go_table_argument_size(frame->point->binary, frame->point->entry, &recorded) ||
        recorded != total)
        return frame_absent(frame,
                            "it is returned on the stack, at a place that Go does not record");
    *location = location_in_memory(
        frame, term_offset(frame->terms, machine_entry_frame_address(frame->terms),
                           (int64_t)(round_up(sizes[ARGUMENTS], 8) + offset)));
    return true;
}

static bool go_result(struct frame *frame, const struct datatype *results, size_t count,
                      struct location *location)
{
    if (!strstr(unit_producer(&frame->point->unit), "regabi"))
        return frame_absent(frame, "results can be read from Go 1.17 on");
    struct supply supply = go_supply();
    bool is_in_registers = false;
    for (size_t i = 0; i < count; i++)
        is_in_registers = go_takes_registers(frame, &supply, results[i], location);
    return is_in_registers || go_stack_result(frame, count - 1, location);
}

/* A result in memory is where the first argument pointed. The ABI has that returned in rax as well,
   but LLVM does not if it sees every call. */
static struct location result_in_memory(struct frame *frame)
{
    struct compilation compilation = scope_compilation(frame);
    struct terms *terms = frame->terms;
    const struct term *returned = machine_register(terms, RAX, 0);
    if (compilation.keeps_convention && compilation.language != LANGUAGE_RUST)
        return location_in_memory(frame, returned);
    const struct term *passed =
        term_entry_register(terms, RDI, machine_register(terms, RSP, 0), frame->point->entry);
    if (!compilation.is_gcc)
        return location_in_memory(frame, passed);
    /* gcc always returns the address, unless it has dropped the result from a clone. */
    return location_in_memory(
        frame, term_choice(terms, term_binary(terms, PTAP_OP_EQUAL, returned, passed), returned,
                           term_text(terms, PTAP_OP_FAIL, "the result was optimised out")));
}

static void spread_scalars(struct frame *frame, struct supply *supply,
                           const struct rust_layout *layout, struct location *location)
{
    uint64_t end = 0;
    *location = (struct location){0};
    for (size_t i = 0; i < (layout->form == RUST_PAIR ? 2U : 1U); i++) {
        const struct rust_scalar *scalar = &layout->scalars[i];
        unsigned number = 0;
        uint64_t bits = scalar->is_truth ? 1 : scalar->bits;
        take_register(supply, scalar->is_float, &number);
        if (scalar->offset > end)
            location_add(frame, location, (struct piece){.bits = scalar->offset - end});
        location_add(frame, location,
                     (struct piece){.kind = PIECE_REGISTER, .bits = bits, .number = number});
        if (bits < scalar->bits)
            location_add(frame, location,
                         (struct piece){.kind = PIECE_VALUE,
                                        .bits = scalar->bits - bits,
                                        .term = term_constant(frame->terms, 0)});
        end = scalar->offset + scalar->bits;
    }
}

static bool has_floats(struct frame *frame, struct datatype type)
{
    struct leaves leaves;
    if (!datatype_leaves(frame, type, &leaves))
        return true;
    for (size_t i = 0; i < leaves.count; i++)
        if (class_of(&leaves.items[i]) != CLASS_INTEGER)
            return true;
    return false;
}

/* C returns the first eight bytes in one register, so it has no use for the pair's other one. */
static bool is_pair_spread(struct frame *frame, const struct rust_layout *layout)
{
    const struct rust_scalar *scalars = layout->scalars;
    unsigned floats = scalars[0].is_float + scalars[1].is_float;
    return (scalars[1].offset == 64 && !layout->may_be_bytes) ||
           machine_result_is_in(frame, floats ? XMM0 + floats - 1 : RDX);
}

/* The debuginfo does not say whether a function is `extern "C"`. Where the two conventions differ,
   the code must show that Rust's own is in use. */
static bool rust_result(struct frame *frame, struct datatype type, struct supply *supply,
                        struct location *location)
{
    uint64_t size = 0;
    struct rust_layout layout = rust_layout_of(type);
    if (datatype_size(type, &size) && size > 16 && datatype_alignment(type) <= 8)
        *location = result_in_memory(frame);
    else if (layout.form == RUST_SCALAR ||
             (layout.form == RUST_PAIR && is_pair_spread(frame, &layout)))
        spread_scalars(frame, supply, &layout, location);
    else if (layout.form == RUST_BYTES && size <= 8 &&
             (!has_floats(frame, type) || machine_result_is_in(frame, RAX)))
        *location = location_whole(frame, (struct piece){.kind = PIECE_REGISTER, .number = RAX});
    else
        return frame_absent(frame, "Rust does not specify where '%s' is returned",
                            datatype_name(frame->arena, type));
    return true;
}

static bool microsoft_result(struct frame *frame, struct datatype type, struct location *location)
{
    struct classes classes;
    if (!classify_microsoft_result(frame, type, &classes))
        return false;
    unsigned number = datatype_kind(type) == DATATYPE_FLOAT ? XMM0 : RAX;
    *location = location_whole(frame, (struct piece){.kind = PIECE_REGISTER, .number = number});
    if (is_microsoft_indirect(&classes))
        *location = location_in_memory(frame, location_read(frame, location, 0, 64));
    return true;
}

bool machine_result(struct frame *frame, const struct datatype *results, size_t count,
                    struct location *location)
{
    struct supply supply = {
        .integers = c_results, .integer_count = COUNT_OF(c_results), .vector_count = 2};
    enum language language = scope_compilation(frame).language;
    if (language == LANGUAGE_GO)
        return go_result(frame, results, count, location);
    if (language == LANGUAGE_RUST)
        return rust_result(frame, results[0], &supply, location);
    /* The two conventions return a scalar of up to a word alike. */
    struct classes classes;
    if (!classify(frame, results[0], &classes))
        return false;
    if (datatype_kind(results[0]) == DATATYPE_RECORD ||
        datatype_kind(results[0]) == DATATYPE_COMPLEX || classes.size > sizeof(uint64_t)) {
        if (machine_has_second_convention(frame))
            return microsoft_result(frame, results[0], location);
        if (!is_returned_in_memory(&classes, results[0]) && microsoft_is_likely(frame))
            return is_in_doubt(frame);
    }
    if (is_returned_in_memory(&classes, results[0]))
        *location = result_in_memory(frame);
    else if (classes.words[0] >= CLASS_X87)
        *location = location_whole(frame, (struct piece){.kind = PIECE_REGISTER, .number = ST0});
    else
        take_registers(frame, &supply, &classes, location);
    return true;
}
