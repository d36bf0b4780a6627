/* Where a Rust function's result is. Rust's convention is not specified, so only what cannot be
 * otherwise is assumed. */
#include "binary/conventions/passing.h"

#include "binary/values/machine.h"
#include "binary/values/rust_layout.h"

static void spread_scalars(struct frame *frame, struct supply *supply,
                           const struct rust_layout *layout, struct location *location)
{
    uint64_t end = 0;
    *location = (struct location){0};
    for (size_t i = 0; i < (layout->form == RUST_PAIR ? 2U : 1U); i++) {
        const struct rust_scalar *scalar = &layout->scalars[i];
        unsigned number = 0;
        uint64_t bits = scalar->is_truth ? 1 : scalar->bits;
        passing_take_register(supply, scalar->is_float, &number);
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
        if (passing_takes_vector(&leaves.items[i]))
            return true;
    return false;
}

/* C returns the first eight bytes in one register, so it has no use for the pair's other one. */
static bool is_pair_spread(struct frame *frame, const struct supply *supply,
                           const struct rust_layout *layout)
{
    const struct rust_scalar *scalars = layout->scalars;
    unsigned floats = scalars[0].is_float + scalars[1].is_float;
    return (scalars[1].offset == 64 && !layout->may_be_bytes) ||
           machine_result_is_in(frame,
                                floats ? FIRST_VECTOR_REGISTER + floats - 1 : supply->integers[1]);
}

/* The debuginfo does not say whether a function is `extern "C"`. Where the two conventions differ,
   the code must show that Rust's own is in use. */
bool passing_rust_result(struct frame *frame, struct datatype type, struct supply *supply,
                         struct location *location)
{
    uint64_t size = 0;
    struct rust_layout layout = rust_layout_of(type);
    if (datatype_size(type, &size) && size > 16 && datatype_alignment(type) <= 8)
        *location = machine_result_in_memory(frame);
    else if (layout.form == RUST_SCALAR ||
             (layout.form == RUST_PAIR && is_pair_spread(frame, supply, &layout)))
        spread_scalars(frame, supply, &layout, location);
    else if (layout.form == RUST_BYTES && size <= 8 &&
             (!has_floats(frame, type) || machine_result_is_in(frame, supply->integers[0])))
        *location = location_whole(
            frame, (struct piece){.kind = PIECE_REGISTER, .number = supply->integers[0]});
    else
        return frame_absent(frame, "Rust does not specify where '%s' is returned",
                            datatype_name(frame->arena, type));
    return true;
}
