/* Where a system call or a function has its arguments, and the constants and layouts that differ by
 * machine. */
#ifndef PTAP_MACHINE_RUNTIME_ARGUMENTS_H
#define PTAP_MACHINE_RUNTIME_ARGUMENTS_H

#include "machine/abi/registers.h"

#define PTAP_ARGUMENT_REGISTERS 6 /* of a system call, and of a C function */
#define PTAP_FUNCTION_ARGUMENTS                                                                    \
    {                                                                                              \
        PTAP_RDI, PTAP_RSI, PTAP_RDX, PTAP_RCX, PTAP_R8, PTAP_R9                                   \
    }

/* In both of these, `index` counts from 0. */
static inline unsigned ptap_machine_function_argument_register(unsigned index)
{
    static const uint8_t registers[] = PTAP_FUNCTION_ARGUMENTS;
    return registers[index];
}

static inline unsigned ptap_machine_argument_register(unsigned index)
{
    static const uint8_t registers[] = {PTAP_RDI, PTAP_RSI, PTAP_RDX, PTAP_R10, PTAP_R8, PTAP_R9};
    return registers[index];
}

enum {
    PTAP_O_DIRECT = 040000,
    PTAP_O_LARGEFILE = 0100000,
    PTAP_O_DIRECTORY = 0200000,
    PTAP_O_NOFOLLOW = 0400000,

    PTAP_STAT_MODE = 24, /* offsets in struct stat */
    PTAP_STAT_DEVICE = 40,
    PTAP_STAT_SIZE = 48,
    PTAP_EPOLL_DATA = 4, /* the offset in struct epoll_event, of which it is the last member */
};

/* Rows for runtime/system_calls/constants.c. */
#define PTAP_MACHINE_MAP_FLAGS BIT(MAP_32BIT, 0x40),
#define PTAP_MACHINE_PRCTLS                                                                        \
    IS(ARCH_SET_GS, 0x1001), IS(ARCH_SET_FS, 0x1002), IS(ARCH_GET_FS, 0x1003),                     \
        IS(ARCH_GET_GS, 0x1004), IS(ARCH_GET_CPUID, 0x1011), IS(ARCH_SET_CPUID, 0x1012),           \
        IS(ARCH_GET_XCOMP_SUPP, 0x1021), IS(ARCH_GET_XCOMP_PERM, 0x1022),                          \
        IS(ARCH_REQ_XCOMP_PERM, 0x1023), IS(ARCH_SHSTK_ENABLE, 0x5001),                            \
        IS(ARCH_SHSTK_DISABLE, 0x5002), IS(ARCH_SHSTK_LOCK, 0x5003), IS(ARCH_SHSTK_STATUS, 0x5005)

#endif
