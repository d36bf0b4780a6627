/* How rustc sees a type when it passes one: as one scalar, as two, or as mere bytes. */
#ifndef PTAP_BINARY_VALUES_RUST_LAYOUT_H
#define PTAP_BINARY_VALUES_RUST_LAYOUT_H

#include "binary/dwarf/datatype.h"

enum rust_form {
    RUST_EMPTY,
    RUST_SCALAR,
    RUST_PAIR,
    RUST_BYTES,
    RUST_UNKNOWN, /* versions of rustc differ, or the debuginfo does not tell */
};

struct rust_scalar {
    uint64_t offset, bits;
    bool is_float;
    bool is_truth; /* in a register only its lowest bit is defined */
};

struct rust_layout {
    enum rust_form form;
    bool may_be_bytes;             /* a later rustc takes this pair for bytes if it is #[repr(C)] */
    struct rust_scalar scalars[2]; /* in the order of their offsets */
};

struct rust_layout rust_layout_of(struct datatype type);

#endif
