/* arm64's registers in DWARF's numbering. */
#ifndef PTAP_ARCH_AARCH64_BINARY_REGISTERS_H
#define PTAP_ARCH_AARCH64_BINARY_REGISTERS_H

#include <stdint.h>

enum a64_register {
    A64_X0,
    A64_RESULT_ADDRESS = 8, /* where a result in memory goes */
    A64_IP0 = 16,           /* a PLT entry or a linker's veneer may change these two */
    A64_IP1,
    A64_FIRST_PRESERVED = 19,
    A64_FP = 29,
    A64_LINK,
    A64_SP,
    A64_PC,
    A64_V0 = 64,
    A64_NO_REGISTER = A64_V0 + 32,
    A64_ZERO, /* xzr, which has no number in DWARF */
};

/* A set of registers has bits 0 to 30 for x0 to x30, 31 for sp, and 32 to 63 for v0 to v31. */
static inline uint64_t a64_bit(unsigned number)
{
    return number <= A64_SP                               ? UINT64_C(1) << number
           : number >= A64_V0 && number < A64_NO_REGISTER ? UINT64_C(1) << (number - 32)
                                                          : 0;
}

#endif
