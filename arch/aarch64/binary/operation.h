/* What an arm64 instruction does to registers and memory. Every instruction has the sets of
   registers that it reads and writes. Those that move values or make addresses have a kind too. */
#ifndef PTAP_ARCH_AARCH64_BINARY_OPERATION_H
#define PTAP_ARCH_AARCH64_BINARY_OPERATION_H

#include "arch/aarch64/binary/registers.h"

#include <stdbool.h>

enum a64_kind {
    A64_OTHER,
    A64_CONSTANT, /* value = constant */
    A64_INSERT,   /* movk: the two bytes of value from `place` on become those of constant */
    /* `size` bytes of source, from `skip` on, go to those of value from `place` on. The other bytes
       stay if `keeps_rest` is set. */
    A64_MOVE,
    A64_ADD,            /* value = source + constant */
    A64_SUM,            /* value = source + index * constant */
    A64_MASK,           /* value = source & constant */
    A64_THREAD_POINTER, /* value = tpidr_el0 */
    /* `size` bytes for value, and as many again for second, at source + constant + index. The
       index may be scaled, and a literal's source is A64_PC. */
    A64_LOAD,
    A64_STORE,
};

enum a64_indexing {
    A64_OFFSET,
    A64_PRE_INDEX,  /* source becomes the address */
    A64_POST_INDEX, /* the address is source alone, to which constant is then added */
};

struct a64_operation {
    /* Sets of a64_bit(). A vector register that is only added to or partly kept may be missing from
       `reads`. A call writes x30 and no more. */
    uint64_t reads, writes;
    int64_t constant;
    uint8_t kind, indexing;
    uint8_t value, second, source, index; /* enum a64_register */
    uint8_t size, skip, place;            /* in bytes; `size` is also that of a sum */
    bool keeps_rest;
    bool is_signed; /* a load or a move extends the sign */
    bool reads_flags, sets_flags;
    bool accesses_memory;
    bool is_uncertain; /* as for SVE: `writes` has the general registers, but `reads` is a guess */
};

struct a64_operation a64_operation_of(uint32_t word);

/* Whether it copies the whole of one general register to another. */
static inline bool a64_is_copy(const struct a64_operation *operation)
{
    return operation->size == 8 && operation->value <= A64_SP && operation->source <= A64_SP &&
           (operation->kind == A64_MOVE || (operation->kind == A64_ADD && !operation->constant));
}

#endif
