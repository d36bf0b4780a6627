/* Where calls put arguments and results on x86-64. C and C++ follow the System V ABI or
   Microsoft's. */
#include "arch/x86_64/binary/microsoft.h"
#include "arch/x86_64/binary/registers.h"
#include "binary/conventions/passing.h"
#include "binary/values/machine.h"
#include "binary/values/scope.h"

#include <dwarf.h>

static const unsigned c_arguments[] = {RDI, RSI, RDX, RCX, R8, R9};
static const unsigned c_results[] = {RAX, RDX};
static const unsigned go_registers[] = {RAX, RBX, RCX, RDI, RSI, R8, R9, R10, R11};

#define C_VECTOR_ARGUMENTS 8
#define GO_VECTORS 15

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

static enum word_class class_of(const struct leaf *leaf)
{
    if (datatype_is_long_double(leaf->type))
        return CLASS_X87;
    return passing_takes_vector(leaf) ? CLASS_SSE : CLASS_INTEGER;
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
    if (passing_is_by_reference(frame, type)) {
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
        else if (class && !passing_take_register(&trial, class == CLASS_SSE, &number))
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
        passing_demote(frame, location);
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
            stack = passing_round_up(stack, alignment);
            *location = location_in_memory(
                frame, term_offset(frame->terms, machine_entry_frame_address(frame->terms), stack));
            stack += classes.size;
        }
        if (is_reference)
            *location = location_in_memory(frame, location_read(frame, location, 0, 64));
        else if (scope_is_promoted(frame, parameters[i]))
            passing_demote(frame, location);
    }
    return !is_disputed ||
           frame_absent(frame, "versions of clang differ on where it is, after an __int128");
}

/* A result in memory is where the first argument pointed. The ABI has that returned in rax as well,
   but LLVM does not if it sees every call. */
struct location machine_result_in_memory(struct frame *frame)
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
    const struct go_convention go = {{.integers = go_registers,
                                      .integer_count = COUNT_OF(go_registers),
                                      .vector_count = GO_VECTORS},
                                     0};
    enum language language = scope_compilation(frame).language;
    if (language == LANGUAGE_GO)
        return passing_go_result(frame, results, count, &go, location);
    if (language == LANGUAGE_RUST)
        return passing_rust_result(frame, results[0], &supply, location);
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
        *location = machine_result_in_memory(frame);
    else if (classes.words[0] >= CLASS_X87)
        *location = location_whole(frame, (struct piece){.kind = PIECE_REGISTER, .number = ST0});
    else
        take_registers(frame, &supply, &classes, location);
    return true;
}
