/* A thread's registers. Portable code does not look inside. */
#ifndef PTAP_MACHINE_SESSION_REGISTERS_H
#define PTAP_MACHINE_SESSION_REGISTERS_H

#include <sys/user.h>

struct machine {
    struct user_regs_struct registers;
};

#endif
