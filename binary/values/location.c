/* Reads and writes runs of bits in a location, whichever pieces they fall in. */
#include "binary/values/location.h"

#include "binary/elf/instruction.h"
#include "binary/values/machine.h"

#include <string.h>

const struct term *frame_relocate(struct frame *frame, uint64_t address)
{
    const struct term *bias = frame->bias_at ? frame->bias_at(frame, address) : frame->bias;
    return bias ? term_offset(frame->terms, bias, (int64_t)address) : NULL;
}

bool frame_is_at_entry(const struct frame *frame)
{
    const struct code_point *point = frame->point;
    return point && (point->kind == POINT_ENTRY || point->kind == POINT_RETURN ||
                     point->address == point->entry);
}

bool point_has_frame(struct code_point *point)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&point->subprogram, at, &base, &start, &end)) > 0;)
        INSTRUCTION_EACH (each, point->binary, start, end)
            if (binary_frame_at(point->binary, each.address) != BINARY_FRAME_EMPTY)
                return true;
    return false;
}

void location_add(struct frame *frame, struct location *location, struct piece piece)
{
    VECTOR_PUSH_IN(frame->arena, &location->pieces, piece);
}

struct location location_whole(struct frame *frame, struct piece piece)
{
    piece.bits = PIECE_WHOLE;
    return (struct location){{arena_copy(frame->arena, &piece, sizeof piece), 1, 1}};
}

struct location location_in_memory(struct frame *frame, const struct term *address)
{
    return location_whole(frame, (struct piece){.kind = PIECE_MEMORY, .term = address});
}

struct location location_slice(struct frame *frame, const struct location *location,
                               uint64_t offset, uint64_t bits)
{
    struct location slice = {0};
    VECTOR_EACH (piece, &location->pieces) {
        if (offset >= piece->bits) {
            offset -= piece->bits;
            continue;
        }
        struct piece part = *piece;
        part.skip += offset;
        part.bits = piece->bits - offset < bits ? piece->bits - offset : bits;
        location_add(frame, &slice, part);
        offset = 0;
        bits -= part.bits;
        if (!bits)
            return slice;
    }
    location_add(frame, &slice, (struct piece){.kind = PIECE_ABSENT, .bits = bits});
    return slice;
}

bool location_is_absent(const struct location *location)
{
    VECTOR_EACH (piece, &location->pieces)
        if (piece->kind != PIECE_ABSENT)
            return false;
    return true;
}

static const struct term *shift(struct frame *frame, enum ptap_operation direction,
                                const struct term *term, uint64_t count)
{
    return term_with_number(frame->terms, direction, term, count);
}

/* The piece's bits start in the 64 at `index`; the next 64 are asked for only if needed. */
static const struct term *read_word(struct frame *frame, const struct piece *piece, uint64_t index)
{
    struct terms *terms = frame->terms;
    uint64_t word = 0;
    switch (piece->kind) {
    case PIECE_REGISTER:
        return machine_register(terms, piece->number, index);
    case PIECE_VALUE:
        return index ? NULL : piece->term;
    case PIECE_BYTES:
        if (index * 8 >= piece->number)
            return NULL;
        memcpy(&word, piece->bytes + index * 8,
               piece->number - index * 8 < 8 ? piece->number - index * 8 : 8);
        return term_constant(terms, word);
    default:
        return NULL;
    }
}

static const struct term *read_piece(struct frame *frame, const struct piece *piece)
{
    struct terms *terms = frame->terms;
    const struct term *low, *high = NULL;
    unsigned skip = piece->skip % (piece->kind == PIECE_MEMORY ? 8 : 64);
    bool straddles = skip + piece->bits > 64;
    if (piece->kind == PIECE_MEMORY) {
        const struct term *address = term_offset(terms, piece->term, piece->skip / 8);
        low = term_load(terms, address, straddles ? 8 : (skip + piece->bits + 7) / 8);
        if (straddles)
            high = term_load(terms, term_offset(terms, address, 8), 1);
    } else {
        low = read_word(frame, piece, piece->skip / 64);
        if (straddles)
            high = read_word(frame, piece, piece->skip / 64 + 1);
    }
    if (!low || (straddles && !high))
        return NULL;
    low = shift(frame, PTAP_OP_SHIFT_RIGHT, low, skip);
    if (high)
        low =
            term_binary(terms, PTAP_OP_OR, low, shift(frame, PTAP_OP_SHIFT_LEFT, high, 64 - skip));
    return term_extend(terms, low, piece->bits, false);
}

static bool explain_absence(struct frame *frame, const struct piece *piece)
{
    if (piece->kind == PIECE_POINTER)
        return frame_absent(frame, "the pointer was optimised out, though -> can still follow it");
    return frame_absent(frame, "it was optimised out");
}

const struct term *location_read(struct frame *frame, const struct location *location,
                                 uint64_t offset, unsigned bits)
{
    struct location slice = location_slice(frame, location, offset, bits);
    const struct term *result = term_constant(frame->terms, 0);
    unsigned done = 0;
    VECTOR_EACH (piece, &slice.pieces) {
        const struct term *part = read_piece(frame, piece);
        if (!part) {
            explain_absence(frame, piece);
            return NULL;
        }
        result = term_binary(frame->terms, PTAP_OP_OR, result,
                             shift(frame, PTAP_OP_SHIFT_LEFT, part, done));
        done += piece->bits;
    }
    return result;
}

static const struct term *piece_address(struct frame *frame, const struct piece *piece)
{
    if (piece->kind != PIECE_MEMORY || piece->skip % 8)
        return NULL;
    return term_offset(frame->terms, piece->term, piece->skip / 8);
}

const struct term *location_address(struct frame *frame, const struct location *location,
                                    uint64_t offset, uint64_t bits)
{
    struct location slice = location_slice(frame, location, offset, bits ? bits : 8);
    const struct term *address = piece_address(frame, slice.pieces.items);
    uint64_t done = 0;
    VECTOR_EACH (piece, &slice.pieces) {
        if (address &&
            piece_address(frame, piece) == term_offset(frame->terms, address, done / 8)) {
            done += piece->bits;
            continue;
        }
        if (piece->kind == PIECE_ABSENT)
            explain_absence(frame, piece);
        else
            (void)frame_absent(frame, "it has no address here, since it is %s",
                               piece->kind == PIECE_REGISTER ? "in a register" : "not in memory");
        return NULL;
    }
    return address;
}

/* `old` with `bits` bits from `skip` on taken from `value`. */
static const struct term *merge(struct frame *frame, const struct term *old,
                                const struct term *value, unsigned skip, unsigned bits)
{
    struct terms *terms = frame->terms;
    if (bits == 64)
        return value;
    uint64_t mask = ptap_zero_extend(UINT64_MAX, bits) << skip;
    value = shift(frame, PTAP_OP_SHIFT_LEFT, term_extend(terms, value, bits, false), skip);
    return term_binary(terms, PTAP_OP_OR, term_with_number(terms, PTAP_OP_AND, old, ~mask), value);
}

static const struct term *write_memory(struct frame *frame, const struct piece *piece,
                                       const struct term *value)
{
    struct terms *terms = frame->terms;
    const struct term *address = term_offset(terms, piece->term, piece->skip / 8);
    unsigned skip = piece->skip % 8, bits = skip + piece->bits > 64 ? 64 - skip : piece->bits;
    unsigned size = (skip + bits + 7) / 8;
    const struct term *stored =
        skip || bits % 8 ? merge(frame, term_load(terms, address, size), value, skip, bits) : value;
    const struct term *store = term_store(terms, address, stored, size);
    if (bits == piece->bits)
        return store;
    struct piece rest = *piece;
    rest.skip += bits;
    rest.bits -= bits;
    return term_binary(terms, PTAP_OP_OR, store,
                       write_memory(frame, &rest, shift(frame, PTAP_OP_SHIFT_RIGHT, value, bits)));
}

static const struct term *write_piece(struct frame *frame, const struct piece *piece,
                                      const struct term *value)
{
    if (piece->kind == PIECE_MEMORY)
        return write_memory(frame, piece, value);
    const struct term *old = piece->kind == PIECE_REGISTER ? read_word(frame, piece, 0) : NULL;
    if (old && old->operation == PTAP_OP_REGISTER && piece->skip + piece->bits <= 64)
        return term_unary(frame->terms, PTAP_OP_SET_REGISTER,
                          merge(frame, old, value, piece->skip, piece->bits), piece->number);
    if (piece->kind == PIECE_ABSENT)
        explain_absence(frame, piece);
    else
        (void)frame_fail(frame, "it cannot be changed, since it is %s",
                         old ? "in a floating-point register"
                             : "a constant or computed value here, with no storage");
    return NULL;
}

const struct term *location_write(struct frame *frame, const struct location *location,
                                  uint64_t offset, unsigned bits, const struct term *value)
{
    struct location slice = location_slice(frame, location, offset, bits);
    const struct term *result = term_constant(frame->terms, 0);
    unsigned done = 0;
    VECTOR_EACH (piece, &slice.pieces) {
        const struct term *store =
            write_piece(frame, piece, shift(frame, PTAP_OP_SHIFT_RIGHT, value, done));
        if (!store)
            return NULL;
        result = term_binary(frame->terms, PTAP_OP_OR, result, store);
        done += piece->bits;
    }
    return result;
}
