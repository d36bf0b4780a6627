/* A thread's registers. Portable code does not look inside. */
#ifndef PTAP_MACHINE_SESSION_REGISTERS_H
#define PTAP_MACHINE_SESSION_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/user.h>

struct machine {
    struct user_regs_struct registers;
    uint64_t thread_pointer;
    /* In a system call the registers are kept as they are at its end: see session/machine.c. */
    long call; /* its number, or -1 */
    uint64_t first_argument;
};

#endif
