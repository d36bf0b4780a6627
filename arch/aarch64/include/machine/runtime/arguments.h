/* Where a system call or a function has its arguments, and the constants and layouts that differ by
   machine. */
#ifndef PTAP_MACHINE_RUNTIME_ARGUMENTS_H
#define PTAP_MACHINE_RUNTIME_ARGUMENTS_H

#include "machine/abi/registers.h"

#define PTAP_ARGUMENT_REGISTERS 6 /* of a system call; a C function has two more */

/* In both of these, `index` counts from 0. */
static inline unsigned ptap_machine_function_argument_register(unsigned index)
{
    return PTAP_X0 + index;
}

static inline unsigned ptap_machine_argument_register(unsigned index)
{
    return PTAP_X0 + index;
}

enum {
    PTAP_O_DIRECTORY = 040000,
    PTAP_O_NOFOLLOW = 0100000,
    PTAP_O_DIRECT = 0200000,
    PTAP_O_LARGEFILE = 0400000,

    PTAP_STAT_MODE = 16, /* offsets in struct stat */
    PTAP_STAT_DEVICE = 32,
    PTAP_STAT_SIZE = 48,
    PTAP_EPOLL_DATA = 8, /* the offset in struct epoll_event, of which it is the last member */
};

/* Rows for runtime/system_calls/constants.c. There is no arch_prctl, so nothing shows the second.
 */
#define PTAP_MACHINE_MAP_FLAGS
#define PTAP_MACHINE_PRCTLS IS(0, 0)

#endif
