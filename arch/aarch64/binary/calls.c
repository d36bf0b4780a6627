/* Where calls put arguments and results on arm64. C and C++ follow the AAPCS64. */
#include "binary/conventions/passing.h"

#include "arch/aarch64/binary/instruction.h"
#include "arch/aarch64/binary/registers.h"
#include "binary/conventions/callers.h"
#include "binary/values/machine.h"
#include "binary/values/scope.h"

#include <dwarf.h>

enum {
    WORD = sizeof(uint64_t),
    C_REGISTERS = 8, /* of each kind */
    GO_REGISTERS = 16,
    MOST_CALLERS = 8,
    LONGEST_LOOK = 32, /* instructions */
    MOST_MEMBERS = 4,  /* of a homogeneous aggregate */
};

static const unsigned general[GO_REGISTERS] = {0, 1, 2,  3,  4,  5,  6,  7,
                                               8, 9, 10, 11, 12, 13, 14, 15};

static struct supply supply_of(unsigned count)
{
    return (struct supply){.integers = general, .integer_count = count, .vector_count = count};
}

bool machine_carries_arguments(const struct frame *frame, unsigned number)
{
    return frame->point->go || number <= A64_RESULT_ADDRESS || number == A64_SP ||
           number - A64_V0 < C_REGISTERS;
}

bool machine_has_second_convention(struct frame *frame)
{
    (void)frame;
    return false;
}

/* A value goes in `count` registers of one kind, with `bits` in each, or else on the stack. */
struct manner {
    uint64_t count, bits, alignment;
    bool takes_vectors;
    bool is_indirect; /* all this is said of its address */
};

/* The bits of each member if they are all floating-point numbers, or all vectors, of one size, and
   leave no gap; otherwise 0. A union may have several at one place. */
static uint64_t homogeneous_bits(struct frame *frame, struct datatype type, uint64_t size)
{
    struct leaves leaves;
    if (!datatype_leaves(frame, type, &leaves) || !leaves.count)
        return 0;
    uint64_t bits = leaves.items->bits, covered = 0;
    bool are_vectors = datatype_kind(leaves.items->type) == DATATYPE_ARRAY;
    if (!bits || bits > 128 || (are_vectors && bits < 64) || size * 8 % bits ||
        size * 8 / bits > MOST_MEMBERS)
        return 0;
    for (const struct leaf *leaf = leaves.items; leaf < leaves.items + leaves.count; leaf++) {
        if (!passing_takes_vector(leaf) || leaf->bits != bits || leaf->offset >= size * 8 ||
            (datatype_kind(leaf->type) == DATATYPE_ARRAY) != are_vectors)
            return 0;
        covered |= 1U << leaf->offset / bits;
    }
    return covered == (1U << size * 8 / bits) - 1 ? bits : 0;
}

/* An alignment that is asked for a record as a whole does not count. */
static uint64_t natural_alignment(struct datatype type)
{
    uint64_t whole = datatype_alignment(type), most = 1;
    type = datatype_strip(type);
    if (datatype_kind(type) != DATATYPE_RECORD)
        return whole;
    DIE_EACH_CHILD (child, &type.die) {
        struct member member;
        if (!member_describe(&child, &member) || member.is_static)
            continue;
        uint64_t alignment = datatype_alignment(member.type);
        die_constant(&child, DW_AT_alignment, &alignment);
        most = alignment > most ? alignment : most;
    }
    return most < whole ? most : whole;
}

static bool classify(struct frame *frame, struct datatype type, struct manner *manner)
{
    uint64_t size;
    *manner = (struct manner){.count = 1, .bits = 64, .alignment = WORD, .is_indirect = true};
    if (passing_is_by_reference(frame, type))
        return true;
    type = catalog_complete(frame->catalog, type);
    if (!datatype_size(type, &size))
        return frame_absent(frame, "how '%s' is passed is not known",
                            datatype_name(frame->arena, type));
    uint64_t bits = homogeneous_bits(frame, type, size);
    uint64_t alignment = natural_alignment(type) > WORD ? 2 * WORD : WORD;
    if (bits)
        *manner = (struct manner){size * 8 / bits, bits, alignment, .takes_vectors = true};
    else if (size <= 2 * (uint64_t)WORD)
        *manner = (struct manner){(size + WORD - 1) / WORD, 64, alignment, .takes_vectors = false};
    return true;
}

/* Once a value has not fitted, no later one gets a register of that kind. */
static bool take_registers(struct frame *frame, struct supply *supply, const struct manner *manner,
                           struct location *location)
{
    if (!manner->takes_vectors && manner->count == 2 && manner->alignment > WORD)
        supply->integers_used = passing_round_up(supply->integers_used, 2);
    *location = (struct location){0};
    for (unsigned i = 0, number; i < manner->count; i++) {
        if (!passing_take_register(supply, manner->takes_vectors, &number))
            return false;
        location_add(
            frame, location,
            (struct piece){.kind = PIECE_REGISTER,
                           .bits = manner->bits < 64 && manner->count == 1 ? 64 : manner->bits,
                           .number = number});
    }
    if (!manner->count)
        location_add(frame, location, (struct piece){.kind = PIECE_ABSENT, .bits = 64});
    return true;
}

bool machine_parameter(struct frame *frame, const struct datatype *parameters, size_t count,
                       struct location *location)
{
    struct supply supply = supply_of(C_REGISTERS);
    struct manner manner = {0};
    uint64_t stack = 0;
    for (size_t i = 0; i < count; i++) {
        if (!classify(frame, parameters[i], &manner))
            return false;
        if (take_registers(frame, &supply, &manner, location))
            continue;
        stack = passing_round_up(stack, manner.alignment);
        *location = location_in_memory(
            frame, term_offset(frame->terms, machine_entry_frame_address(frame->terms), stack));
        stack += manner.count * manner.bits / 8;
    }
    if (manner.is_indirect)
        *location = location_in_memory(frame, location_read(frame, location, 0, 64));
    else if (scope_is_promoted(frame, parameters[count - 1]))
        passing_demote(frame, location);
    return true;
}

/* What the straight run of code from `address` on, or back from it, shows of x8 there: USE_READ if
   it holds something, and USE_OVERWRITTEN if it cannot. */
static enum use look_for_address(const struct binary *binary, uint64_t address, bool looks_back)
{
    struct instruction each;
    for (unsigned count = 0; count < LONGEST_LOOK; count++) {
        uint64_t at = looks_back ? address - (count + 1) * (uint64_t)A64_SIZE
                                 : address + count * (uint64_t)A64_SIZE;
        enum use use = machine_use_at(binary, at, A64_RESULT_ADDRESS, &each);
        if (use != USE_NONE)
            return !looks_back ? use : use == USE_OVERWRITTEN ? USE_READ : USE_UNKNOWN;
        if (each.flow != FLOW_NEXT)
            return looks_back && instruction_is_call(&each) ? USE_OVERWRITTEN : USE_UNKNOWN;
    }
    return USE_UNKNOWN;
}

/* The register that has the address for a result at the entry, or A64_NO_REGISTER. Where they see
   every call, LLVM may make that address an ordinary first argument, and gcc may drop it. */
static unsigned address_register(struct frame *frame)
{
    struct compilation compilation = scope_compilation(frame);
    if ((compilation.keeps_convention && compilation.language != LANGUAGE_RUST) ||
        code_may_read_argument(frame, A64_RESULT_ADDRESS))
        return A64_RESULT_ADDRESS;
    uint64_t returns[MOST_CALLERS];
    size_t count = machine_return_addresses(frame, returns, MOST_CALLERS);
    enum use use = look_for_address(frame->point->binary, frame->point->entry, false);
    while (use == USE_UNKNOWN && count)
        use = look_for_address(frame->point->binary, returns[--count] - A64_SIZE, true);
    return use == USE_READ                                 ? A64_RESULT_ADDRESS
           : use == USE_OVERWRITTEN && !compilation.is_gcc ? A64_X0
                                                           : A64_NO_REGISTER;
}

/* A function need not keep the address, so a probe at its entry saves that. */
struct location machine_result_in_memory(struct frame *frame)
{
    struct terms *terms = frame->terms;
    unsigned number = address_register(frame);
    return location_in_memory(
        frame,
        number == A64_NO_REGISTER
            ? term_text(
                  terms, PTAP_OP_FAIL,
                  "the code does not show where the result is, so it may have been optimised out")
            : term_entry_register(terms, number, machine_register(terms, A64_SP, 0),
                                  frame->point->entry));
}

/* Rust's own convention returns in memory what C's has in three or four vector registers. */
static bool rust_result(struct frame *frame, struct datatype type, struct supply *supply,
                        struct location *location)
{
    uint64_t size;
    if (datatype_size(type, &size) && size > 2 * (uint64_t)WORD &&
        homogeneous_bits(frame, type, size) && !code_may_read_argument(frame, A64_RESULT_ADDRESS))
        return frame_absent(frame, "Rust does not specify where '%s' is returned",
                            datatype_name(frame->arena, type));
    return passing_rust_result(frame, type, supply, location);
}

bool machine_result(struct frame *frame, const struct datatype *results, size_t count,
                    struct location *location)
{
    struct compilation compilation = scope_compilation(frame);
    struct supply supply = supply_of(C_REGISTERS);
    struct manner manner;
    if (compilation.language == LANGUAGE_GO)
        return passing_go_result(frame, results, count,
                                 &(struct go_convention){supply_of(GO_REGISTERS), WORD}, location);
    if (compilation.language == LANGUAGE_RUST)
        return rust_result(frame, results[0], &supply, location);
    if (!classify(frame, results[0], &manner))
        return false;
    if (!manner.is_indirect)
        return take_registers(frame, &supply, &manner, location);
    *location = machine_result_in_memory(frame);
    return true;
}
