/* Follows the tables of the architecture's manual, group by group. The fields for registers lie at
   the same bits in nearly all instructions. */
#include "arch/aarch64/binary/operation.h"

#include "arch/aarch64/binary/instruction.h"

enum field {
    RD = 0, /* also Rt */
    RN = 5,
    RA = 10, /* also Rt2 */
    RM = 16, /* also Rs */
};

/* What a field's number stands for. */
enum bank {
    GENERAL, /* 31 is xzr */
    ADDRESS, /* 31 is sp */
    VECTOR,
};

struct decoder {
    uint32_t word;
    struct a64_operation operation;
};

static unsigned bits(const struct decoder *decoder, unsigned lowest, unsigned count)
{
    return a64_field(decoder->word, lowest, count);
}

static bool bit(const struct decoder *decoder, unsigned number)
{
    return bits(decoder, number, 1);
}

static bool matches(const struct decoder *decoder, uint32_t mask, uint32_t value)
{
    return (decoder->word & mask) == value;
}

static unsigned register_at(const struct decoder *decoder, enum field field, enum bank bank)
{
    unsigned number = bits(decoder, field, 5);
    return bank == VECTOR ? A64_V0 + number : bank == GENERAL && number == 31 ? A64_ZERO : number;
}

static unsigned reads(struct decoder *decoder, enum field field, enum bank bank)
{
    unsigned number = register_at(decoder, field, bank);
    decoder->operation.reads |= a64_bit(number);
    return number;
}

static unsigned writes(struct decoder *decoder, enum field field, enum bank bank)
{
    unsigned number = register_at(decoder, field, bank);
    decoder->operation.writes |= a64_bit(number);
    return number;
}

static void computes(struct decoder *decoder, enum a64_kind kind, enum bank to, enum bank from)
{
    decoder->operation.kind = kind;
    decoder->operation.value = writes(decoder, RD, to);
    decoder->operation.source = reads(decoder, RN, from);
}

static void is_constant(struct a64_operation *operation, uint64_t constant)
{
    operation->kind = A64_CONSTANT;
    operation->constant = operation->size == 4 ? (uint32_t)constant : constant;
}

static void keeps_rest(struct a64_operation *operation)
{
    operation->keeps_rest = true;
    operation->reads |= a64_bit(operation->value);
}

/* A run of ones, rotated within an element that is repeated to fill the register. */
static uint64_t logical_constant(const struct decoder *decoder)
{
    unsigned pattern = bit(decoder, 22) << 6 | (~bits(decoder, 10, 6) & 63);
    unsigned width = 1U << (31 - __builtin_clz(pattern | 1));
    unsigned rotation = bits(decoder, 16, 6) & (width - 1);
    uint64_t run = UINT64_MAX >> (63 - (bits(decoder, 10, 6) & (width - 1))), all = 0;
    for (unsigned at = 0; at < 64; at += width)
        all |= run << at;
    all = rotation ? all >> rotation | all << (64 - rotation) : all;
    return bit(decoder, 31) ? all : (uint32_t)all;
}

static void decode_logical_constant(struct decoder *decoder)
{
    struct a64_operation *operation = &decoder->operation;
    unsigned code = bits(decoder, 29, 2);
    operation->sets_flags = code == 3;
    computes(decoder, code == 0 || code == 3 ? A64_MASK : A64_OTHER, code == 3 ? GENERAL : ADDRESS,
             GENERAL);
    operation->constant = logical_constant(decoder);
    if (code == 1 && operation->source == A64_ZERO)
        is_constant(operation, operation->constant);
}

static void decode_wide_move(struct decoder *decoder)
{
    struct a64_operation *operation = &decoder->operation;
    unsigned code = bits(decoder, 29, 2), shift = 16 * bits(decoder, 21, 2);
    uint64_t constant = (uint64_t)bits(decoder, 5, 16) << shift;
    operation->value = writes(decoder, RD, GENERAL);
    is_constant(operation, code ? constant : ~constant);
    if (code == 3) {
        operation->kind = A64_INSERT;
        operation->place = shift / 8;
        keeps_rest(operation);
    }
}

/* Shifts by a constant and extensions are bit fields too. One of whole bytes is a move. */
static void decode_bit_field(struct decoder *decoder)
{
    struct a64_operation *operation = &decoder->operation;
    unsigned rotation = bits(decoder, 16, 6), top = bits(decoder, 10, 6) + 1;
    unsigned width = operation->size * 8;
    computes(decoder, A64_OTHER, GENERAL, GENERAL);
    if (bits(decoder, 29, 2) == 1)
        keeps_rest(operation);
    if (rotation % 8 || top % 8 || rotation >= width || top > width)
        return;
    operation->kind = A64_MOVE;
    operation->is_signed = !bits(decoder, 29, 2);
    operation->skip = top > rotation ? rotation / 8 : 0;
    operation->place = top > rotation ? 0 : (width - rotation) / 8;
    operation->size = top / 8 - operation->skip;
}

static void decode_immediate(struct decoder *decoder)
{
    struct a64_operation *operation = &decoder->operation;
    switch (bits(decoder, 23, 3)) {
    case 0:
    case 1: /* adr, adrp */
        operation->value = writes(decoder, RD, GENERAL);
        break;
    case 2:
        operation->sets_flags = bit(decoder, 29);
        computes(decoder, A64_ADD, operation->sets_flags ? GENERAL : ADDRESS, ADDRESS);
        operation->constant =
            (int64_t)(bits(decoder, 10, 12) << 12 * bit(decoder, 22)) * (bit(decoder, 30) ? -1 : 1);
        break;
    case 3: /* addg; or smax and its kin */
        computes(decoder, A64_OTHER, bit(decoder, 22) ? GENERAL : ADDRESS,
                 bit(decoder, 22) ? GENERAL : ADDRESS);
        break;
    case 4:
        decode_logical_constant(decoder);
        break;
    case 5:
        decode_wide_move(decoder);
        break;
    case 6:
        decode_bit_field(decoder);
        break;
    default: /* extr */
        computes(decoder, A64_OTHER, GENERAL, GENERAL);
        reads(decoder, RM, GENERAL);
    }
}

static void decode_sum(struct decoder *decoder)
{
    struct a64_operation *operation = &decoder->operation;
    bool is_extended = bit(decoder, 21);
    bool is_plain = is_extended ? bits(decoder, 13, 2) == 3 : !bits(decoder, 22, 2);
    operation->sets_flags = bit(decoder, 29);
    computes(decoder, is_plain ? A64_SUM : A64_OTHER,
             is_extended && !operation->sets_flags ? ADDRESS : GENERAL,
             is_extended ? ADDRESS : GENERAL);
    operation->index = reads(decoder, RM, GENERAL);
    operation->constant = (bit(decoder, 30) ? UINT64_MAX : 1)
                          << bits(decoder, 10, is_extended ? 3 : 6);
}

static void decode_one_source(struct decoder *decoder)
{
    bool authenticates = bits(decoder, 16, 5) == 1;
    writes(decoder, RD, GENERAL);
    if (authenticates)
        reads(decoder, RD, GENERAL);
    if (!authenticates || bits(decoder, 13, 3) == 0)
        reads(decoder, RN, authenticates ? ADDRESS : GENERAL);
}

static void decode_registers(struct decoder *decoder)
{
    struct a64_operation *operation = &decoder->operation;
    unsigned row = bits(decoder, 21, 4);
    if (!bit(decoder, 28) && bit(decoder, 24)) {
        decode_sum(decoder);
    } else if (matches(decoder, 0x7fe0ffe0, 0x2a0003e0)) { /* mov */
        operation->value = writes(decoder, RD, GENERAL);
        operation->source = reads(decoder, RM, GENERAL);
        operation->kind = operation->source == A64_ZERO ? A64_CONSTANT : A64_MOVE;
    } else if (matches(decoder, 0x5fe00000, 0x5ac00000)) {
        decode_one_source(decoder);
    } else if (bit(decoder, 28) && (row == 2 || (row == 0 && bits(decoder, 10, 6)))) {
        /* ccmp, rmif, setf8 */
        operation->reads_flags = operation->sets_flags = true;
        reads(decoder, RN, GENERAL);
        if (row == 2 && !bit(decoder, 11))
            reads(decoder, RM, GENERAL);
    } else {
        computes(decoder, A64_OTHER, GENERAL, GENERAL);
        reads(decoder, RM, GENERAL);
        if (bit(decoder, 28) && bit(decoder, 24) && bits(decoder, 21, 2) != 2)
            reads(decoder, RA, GENERAL);
        operation->reads_flags = bit(decoder, 28) && (row == 0 || row == 4);
        operation->sets_flags = bit(decoder, 28) ? bit(decoder, 29) : bits(decoder, 29, 2) == 3;
    }
}

static void decode_hint(struct decoder *decoder)
{
    struct a64_operation *operation = &decoder->operation;
    unsigned number = bits(decoder, 5, 7);
    if (number == 7 || (number >= 24 && number < 32)) { /* xpaclri, paciaz to autibsp */
        operation->writes = a64_bit(A64_LINK);
        operation->reads = operation->writes | (number > 7 && number % 2 ? a64_bit(A64_SP) : 0);
    } else if (number >= 8 && number < 16) { /* pacia1716 to autib1716 */
        operation->writes = a64_bit(A64_IP1);
        operation->reads = operation->writes | a64_bit(A64_IP0);
    } else if (number == 40) { /* chkfeat */
        operation->reads = operation->writes = a64_bit(A64_IP0);
    }
}

static void decode_system(struct decoder *decoder)
{
    struct a64_operation *operation = &decoder->operation;
    bool is_about_flags = bits(decoder, 5, 16) == 0xda10;
    if (matches(decoder, 0xfffff01f, 0xd503201f)) {
        decode_hint(decoder);
    } else if (matches(decoder, 0xffffff9f, 0xd500401f)) { /* cfinv and its kin */
        operation->reads_flags = operation->sets_flags = true;
    } else if (bit(decoder, 21)) {
        operation->value = writes(decoder, RD, GENERAL);
        operation->kind = bits(decoder, 5, 16) == 0xde82 ? A64_THREAD_POINTER : A64_OTHER;
        operation->reads_flags = is_about_flags;
        operation->sets_flags = bits(decoder, 6, 15) == 0x6c90; /* rndr */
    } else {
        reads(decoder, RD, GENERAL);
        operation->sets_flags = is_about_flags;
        operation->accesses_memory = bits(decoder, 19, 2) == 1; /* dc zva, for one */
    }
}

static void decode_control(struct decoder *decoder)
{
    struct a64_operation *operation = &decoder->operation;
    struct instruction instruction = a64_summarize(decoder->word, 0);
    if (instruction_is_call(&instruction))
        operation->writes = a64_bit(A64_LINK);
    if (instruction.flags & INSTRUCTION_SYSTEM_CALL) {
        operation->reads = 0x13f; /* x0 to x5, and x8 */
        operation->writes = a64_bit(A64_X0);
    } else if (matches(decoder, 0xffc00000, 0xd5000000)) {
        decode_system(decoder);
    } else if (matches(decoder, 0xfe000000, 0xd6000000)) {
        operation->reads = a64_bit(a64_goal_register(decoder->word));
        if (bit(decoder, 24) || (instruction.flow == FLOW_RETURN && bit(decoder, 11)))
            reads(decoder, RD, ADDRESS);
    } else if (matches(decoder, 0xff000000, 0x54000000)) {
        operation->reads_flags = true;
    } else if (instruction.flow == FLOW_BRANCH) {
        reads(decoder, RD, GENERAL);
        if (matches(decoder, 0x7f000000, 0x74000000))
            reads(decoder, RM, GENERAL);
    }
}

static unsigned transfers(struct decoder *decoder, enum field field, bool loads)
{
    enum bank bank = bit(decoder, 26) ? VECTOR : GENERAL;
    return loads ? writes(decoder, field, bank) : reads(decoder, field, bank);
}

static void accesses(struct decoder *decoder, bool loads, unsigned size)
{
    decoder->operation.kind = loads ? A64_LOAD : A64_STORE;
    decoder->operation.value = transfers(decoder, RD, loads);
    decoder->operation.size = size;
}

/* Pairs and single registers use the same two bits for it, in different places. */
static void take_indexing(struct decoder *decoder, unsigned code)
{
    if (code % 2 == 0)
        return;
    decoder->operation.indexing = code == 1 ? A64_POST_INDEX : A64_PRE_INDEX;
    writes(decoder, RN, ADDRESS);
}

static void decode_pair(struct decoder *decoder)
{
    struct a64_operation *operation = &decoder->operation;
    unsigned code = bits(decoder, 30, 2);
    bool loads = bit(decoder, 22), is_odd = !bit(decoder, 26) && code == 1;
    accesses(decoder, loads, 4U << (bit(decoder, 26) ? code : is_odd ? !loads : code / 2));
    operation->second = transfers(decoder, RA, loads);
    operation->is_signed = is_odd && loads;
    /* stgp counts in the granules that have a tag. */
    operation->constant =
        a64_signed_field(decoder->word, 15, 7) * (is_odd && !loads ? 16 : operation->size);
    take_indexing(decoder, bits(decoder, 23, 2));
}

/* ldadd and its kin, swp and ldapr; or ldraa. */
static void decode_atomic(struct decoder *decoder)
{
    writes(decoder, RD, GENERAL);
    if (!bit(decoder, 10))
        reads(decoder, RM, GENERAL);
    else if (bit(decoder, 11))
        writes(decoder, RN, ADDRESS);
}

static void decode_single(struct decoder *decoder)
{
    struct a64_operation *operation = &decoder->operation;
    unsigned scale = bits(decoder, 30, 2), code = bits(decoder, 22, 2);
    bool is_vector = bit(decoder, 26), has_register = !bit(decoder, 24) && bit(decoder, 21);
    if (has_register && bits(decoder, 10, 2) != 2) {
        decode_atomic(decoder);
        return;
    }
    scale += is_vector && code >= 2 ? 4 : 0;
    if (is_vector || scale != 3 || code != 2) /* not prfm */
        accesses(decoder, is_vector ? code % 2 : code, 1U << scale);
    operation->is_signed = !is_vector && code >= 2;
    if (bit(decoder, 24)) {
        operation->constant = bits(decoder, 10, 12) << scale;
    } else if (has_register) {
        operation->index = reads(decoder, RM, GENERAL);
    } else {
        operation->constant = a64_signed_field(decoder->word, 12, 9);
        take_indexing(decoder, bits(decoder, 10, 2));
    }
}

static void decode_ordered(struct decoder *decoder)
{
    struct a64_operation *operation = &decoder->operation;
    bool loads = bit(decoder, 22), has_two = bit(decoder, 21);
    if (a64_is_exclusive(decoder->word)) {
        transfers(decoder, RD, loads);
        if (has_two)
            transfers(decoder, RA, loads);
        if (!loads)
            writes(decoder, RM, GENERAL);
    } else if (has_two) { /* cas; or casp, whose pairs start at even registers */
        uint64_t width = bit(decoder, 23) ? 1 : 3, general = a64_bit(A64_SP) - 1;
        operation->writes |= width << bits(decoder, RM, 5) & general;
        operation->reads |= operation->writes | (width << bits(decoder, RD, 5) & general);
    } else {
        accesses(decoder, loads, 1U << bits(decoder, 30, 2));
    }
}

/* ld1 to st4, of whole registers or of one lane in each. */
static void decode_structures(struct decoder *decoder)
{
    static const uint8_t counts[16] = {
        [0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2};
    struct a64_operation *operation = &decoder->operation;
    unsigned count = bit(decoder, 24) ? 1U + 2 * bit(decoder, 13) + bit(decoder, 21)
                                      : counts[bits(decoder, 12, 4)];
    for (unsigned i = 0; i < count; i++)
        *(bit(decoder, 22) ? &operation->writes : &operation->reads) |=
            a64_bit(A64_V0 + (bits(decoder, RD, 5) + i) % 32);
    if (bit(decoder, 23)) {
        writes(decoder, RN, ADDRESS);
        reads(decoder, RM, GENERAL);
    }
}

/* The extensions for tags, for copying and filling, and for weaker ordering. */
static void decode_later_access(struct decoder *decoder)
{
    struct a64_operation *operation = &decoder->operation;
    if (matches(decoder, 0x3f200c00, 0x19000000)) { /* ldapur, stlur */
        accesses(decoder, bits(decoder, 22, 2), 1U << bits(decoder, 30, 2));
        operation->constant = a64_signed_field(decoder->word, 12, 9);
        operation->is_signed = bit(decoder, 23);
    } else if (matches(decoder, 0xff200000, 0xd9200000)) { /* stg, ldg */
        reads(decoder, RD, ADDRESS);
        if (!bits(decoder, 10, 2) && bit(decoder, 22))
            writes(decoder, RD, GENERAL);
        take_indexing(decoder, bits(decoder, 10, 2));
    } else {
        operation->is_uncertain = operation->reads_flags = operation->sets_flags = true;
        writes(decoder, RD, GENERAL);
        writes(decoder, RN, GENERAL);
        writes(decoder, RM, GENERAL);
        operation->reads |= operation->writes;
    }
}

static void decode_access(struct decoder *decoder)
{
    struct a64_operation *operation = &decoder->operation;
    operation->accesses_memory = true;
    if (a64_relative_form(decoder->word) == A64_RELATIVE_LITERAL) {
        unsigned code = bits(decoder, 30, 2);
        if (code != 3)
            accesses(decoder, true, 4U << (bit(decoder, 26) ? code : code % 2));
        operation->is_signed = !bit(decoder, 26) && code == 2;
        operation->source = A64_PC;
        operation->constant = a64_relative_target(decoder->word, 0);
        return;
    }
    operation->source = reads(decoder, RN, ADDRESS);
    if (bits(decoder, 28, 2) == 3)
        decode_single(decoder);
    else if (bits(decoder, 28, 2) == 2)
        decode_pair(decoder);
    else if (bits(decoder, 28, 2) == 1)
        decode_later_access(decoder);
    else if (bit(decoder, 26))
        decode_structures(decoder);
    else
        decode_ordered(decoder);
}

static unsigned float_size(const struct decoder *decoder)
{
    return bits(decoder, 22, 2) == 3 ? 2 : bits(decoder, 22, 2) ? 8 : 4;
}

static void decode_conversion(struct decoder *decoder)
{
    struct a64_operation *operation = &decoder->operation;
    unsigned code = bits(decoder, 16, 3);
    bool to_vector = code == 2 || code == 3 || code == 7;
    bool moves = code >= 6 && bits(decoder, 19, 2) < 2;
    computes(decoder, moves ? A64_MOVE : A64_OTHER, to_vector ? VECTOR : GENERAL,
             to_vector ? GENERAL : VECTOR);
    operation->size = float_size(decoder);
    operation->sets_flags = code == 6 && !moves; /* fjcvtzs */
    if (moves && bit(decoder, 19)) {             /* the upper half */
        *(to_vector ? &operation->place : &operation->skip) = 8;
        if (to_vector)
            keeps_rest(operation);
    }
}

static void decode_float(struct decoder *decoder)
{
    struct a64_operation *operation = &decoder->operation;
    unsigned form = bit(decoder, 24) ? 2 : bits(decoder, 10, 2);
    if (!bit(decoder, 24) && (!bit(decoder, 21) || !bits(decoder, 10, 6))) {
        decode_conversion(decoder);
    } else if (!form && bit(decoder, 12)) { /* fmov of a constant */
        operation->value = writes(decoder, RD, VECTOR);
    } else if (form == 1 || (!form && bit(decoder, 13))) { /* fccmp, fcmp */
        operation->sets_flags = true;
        operation->reads_flags = form;
        reads(decoder, RN, VECTOR);
        if (form || !bit(decoder, 3))
            reads(decoder, RM, VECTOR);
    } else {
        computes(decoder, form || bits(decoder, 15, 6) ? A64_OTHER : A64_MOVE, VECTOR, VECTOR);
        operation->size = float_size(decoder);
        operation->reads_flags = form == 3;
        if (form)
            reads(decoder, RM, VECTOR);
        if (bit(decoder, 24))
            reads(decoder, RA, VECTOR);
    }
}

/* dup, ins, smov and umov. The lowest bit that is set in one field gives the size of a lane. */
static void decode_lane_copy(struct decoder *decoder)
{
    struct a64_operation *operation = &decoder->operation;
    unsigned lanes = bits(decoder, 16, 5), code = bits(decoder, 11, 4);
    unsigned size = lanes & -lanes, offset = (lanes - size) / 2;
    bool between_lanes = bit(decoder, 29), inserts = between_lanes || code == 3;
    bool extracts = !between_lanes && (code == 5 || code == 7 || bit(decoder, 28));
    computes(decoder, (inserts || extracts) && size && size <= 8 ? A64_MOVE : A64_OTHER,
             extracts && !bit(decoder, 28) ? GENERAL : VECTOR,
             !between_lanes && (code == 1 || code == 3) ? GENERAL : VECTOR);
    operation->size = size;
    operation->is_signed = extracts && code == 5;
    operation->skip = between_lanes ? code & -size : extracts ? offset : 0;
    operation->place = inserts ? offset : 0;
    if (inserts)
        keeps_rest(operation);
}

static void decode_vector(struct decoder *decoder)
{
    struct a64_operation *operation = &decoder->operation;
    if (matches(decoder, 0x5e000000, 0x1e000000)) {
        decode_float(decoder);
    } else if (matches(decoder, 0x8fe08400, 0x0e000400)) {
        decode_lane_copy(decoder);
    } else if (matches(decoder, 0x9ff80400, 0x0f000400)) { /* movi */
        operation->value = writes(decoder, RD, VECTOR);
    } else {
        computes(decoder, A64_OTHER, VECTOR, VECTOR);
        if (bit(decoder, 24) ? !bit(decoder, 10) : !bit(decoder, 21) || bits(decoder, 10, 2) != 2)
            reads(decoder, RM, VECTOR);
        if (matches(decoder, 0xbfe0fc00, 0x0ea01c00) &&
            bits(decoder, RN, 5) == bits(decoder, RM, 5)) {
            operation->kind = A64_MOVE;
            operation->size = 8 << bit(decoder, 30);
        }
    }
}

static void decode_scalable(struct decoder *decoder)
{
    struct a64_operation *operation = &decoder->operation;
    operation->is_uncertain = operation->sets_flags = operation->accesses_memory = true;
    if (matches(decoder, 0xffa0f000, 0x04205000)) { /* addvl, addpl */
        writes(decoder, RD, ADDRESS);
        reads(decoder, RM, ADDRESS);
    } else if (matches(decoder, 0xffbff000, 0x04bf5000) || /* rdvl */
               matches(decoder, 0xff20e000, 0x0420e000) || /* cntb, incb */
               matches(decoder, 0xff38c000, 0x25208000) || /* cntp */
               matches(decoder, 0xff38f800, 0x25288800) || /* incp */
               matches(decoder, 0xff2ee000, 0x0520a000)) { /* lasta */
        writes(decoder, RD, GENERAL);
    } else {
        writes(decoder, RD, VECTOR);
    }
}

struct a64_operation a64_operation_of(uint32_t word)
{
    struct decoder decoder = {word,
                              {.value = A64_NO_REGISTER,
                               .second = A64_NO_REGISTER,
                               .source = A64_NO_REGISTER,
                               .index = A64_NO_REGISTER,
                               .size = word >> 31 ? 8 : 4}};
    unsigned group = bits(&decoder, 25, 4);
    if (group >> 1 == 4)
        decode_immediate(&decoder);
    else if (group >> 1 == 5)
        decode_control(&decoder);
    else if ((group & 5) == 4)
        decode_access(&decoder);
    else if ((group & 7) == 5)
        decode_registers(&decoder);
    else if ((group & 7) == 7)
        decode_vector(&decoder);
    else if (group == 2 || word >> 31)
        decode_scalable(&decoder);
    return decoder.operation;
}
