/* The registers that a host saves for a handler. Portable code uses the names of their roles. */
#ifndef PTAP_MACHINE_ABI_REGISTERS_H
#define PTAP_MACHINE_ABI_REGISTERS_H

#include "abi/types.h"

/* In DWARF's numbering. */
enum ptap_register {
    PTAP_RAX,
    PTAP_RDX,
    PTAP_RCX,
    PTAP_RBX,
    PTAP_RSI,
    PTAP_RDI,
    PTAP_RBP,
    PTAP_RSP,
    PTAP_R8,
    PTAP_R9,
    PTAP_R10,
    PTAP_R11,
    PTAP_R12,
    PTAP_R13,
    PTAP_R14,
    PTAP_R15,
    PTAP_RIP,
    PTAP_REGISTERS,
    PTAP_SP = PTAP_RSP,
    PTAP_FP = PTAP_RBP,
    PTAP_PC = PTAP_RIP,
    PTAP_GOROUTINE = PTAP_R14, /* in Go code */
    /* Where a system call has its number and its first arguments. */
    PTAP_CALL_NUMBER = PTAP_RAX,
    PTAP_CALL_RESULT = PTAP_RAX,
    PTAP_CALL_FIRST_ARGUMENT = PTAP_RDI,
    PTAP_CALL_SECOND_ARGUMENT = PTAP_RSI,
    PTAP_CALL_THIRD_ARGUMENT = PTAP_RDX,
    PTAP_CALL_FOURTH_ARGUMENT = PTAP_R10,
    PTAP_CALL_FIFTH_ARGUMENT = PTAP_R8,
    PTAP_CALL_KEPT_ARGUMENT = PTAP_RDI, /* the first, at the return */
};

/* A goroutine has the top of its stack in its second word. */
#define PTAP_GOROUTINE_STACK_TOP 8

#define PTAP_VECTOR_STATE_SIZE 512 /* what fxsave writes */

/* Where fxsave puts the register with that DWARF number: xmm0 to xmm15, or st0 to st7. 0 for any
   other. */
static inline unsigned ptap_machine_vector_offset(unsigned number)
{
    enum {
        FIRST_XMM = 17,
        FIRST_X87 = 33,
        END_OF_X87 = 41,
        FXSAVE_X87 = 32,
        FXSAVE_XMM = 160
    };
    if (number < FIRST_XMM || number >= END_OF_X87)
        return 0;
    return number < FIRST_X87 ? FXSAVE_XMM + 16 * (number - FIRST_XMM)
                              : FXSAVE_X87 + 16 * (number - FIRST_X87);
}

#define PTAP_ARITHMETIC_FLAGS 0x8d5
#define PTAP_DIRECTION_FLAG 0x400

/* The arithmetic flags, from what lahf and seto left. */
static inline uint64_t ptap_machine_flags(uint32_t saved)
{
    return (saved >> 8 & 0xff) | (saved & 1) << 11;
}

#endif
