/* The registers that a host saves for a handler. Portable code uses the names of their roles. */
#ifndef PTAP_MACHINE_ABI_REGISTERS_H
#define PTAP_MACHINE_ABI_REGISTERS_H

#include "abi/types.h"

/* In DWARF's numbering. */
enum ptap_register {
    PTAP_X0,
    PTAP_X1,
    PTAP_X2,
    PTAP_X3,
    PTAP_X4,
    PTAP_X5,
    PTAP_X6,
    PTAP_X7,
    PTAP_X8,
    PTAP_X9,
    PTAP_X10,
    PTAP_X11,
    PTAP_X12,
    PTAP_X13,
    PTAP_X14,
    PTAP_X15,
    PTAP_X16,
    PTAP_X17,
    PTAP_X18,
    PTAP_X19,
    PTAP_X20,
    PTAP_X21,
    PTAP_X22,
    PTAP_X23,
    PTAP_X24,
    PTAP_X25,
    PTAP_X26,
    PTAP_X27,
    PTAP_X28,
    PTAP_X29,
    PTAP_X30,
    PTAP_SP,
    PTAP_PC,
    /* At the return of a system call, whose result is in x0: its first argument. */
    PTAP_CALL_KEPT_ARGUMENT,
    PTAP_REGISTERS,
    PTAP_FP = PTAP_X29,
    PTAP_LR = PTAP_X30,
    PTAP_GOROUTINE = PTAP_X28, /* in Go code */
    /* Where a system call has its number and its first arguments. */
    PTAP_CALL_NUMBER = PTAP_X8,
    PTAP_CALL_RESULT = PTAP_X0,
    PTAP_CALL_FIRST_ARGUMENT = PTAP_X0,
    PTAP_CALL_SECOND_ARGUMENT = PTAP_X1,
    PTAP_CALL_THIRD_ARGUMENT = PTAP_X2,
    PTAP_CALL_FOURTH_ARGUMENT = PTAP_X3,
    PTAP_CALL_FIFTH_ARGUMENT = PTAP_X4,
};

/* A goroutine has the top of its stack in its second word. */
#define PTAP_GOROUTINE_STACK_TOP 8

#define PTAP_VECTOR_STATE_SIZE 512 /* v0 to v31 */
#define PTAP_FIRST_VECTOR 64       /* DWARF's number for v0 */

#define PTAP_ARITHMETIC_FLAGS 0xf0000000U /* N, Z, C and V */

/* The arithmetic flags, from what the trampoline has read of the register NZCV. */
static inline uint64_t ptap_machine_flags(uint32_t saved)
{
    return saved & PTAP_ARITHMETIC_FLAGS;
}

#endif
