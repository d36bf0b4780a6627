/* A thread's registers. Portable code does not look inside. */
#ifndef PTAP_MACHINE_SESSION_REGISTERS_H
#define PTAP_MACHINE_SESSION_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

/* The end of a system call that a signal's handler has cut short. */
struct machine_cut {
    uint64_t pc, sp, first_argument, result;
};

/* See arch/aarch64/ptrace/watchpoints.c. */
struct machine_watch {
    uint64_t stopped_pc; /* before the supervisor took it out of an inlay, say */
    uint64_t stepped_pc; /* where the thread last went on by a step; or 0 */
    bool is_off, has_moved;
};

/* arch/aarch64/session/stops.c says how this differs from what ptrace has. */
struct machine {
    struct user_regs_struct registers;
    uint64_t thread_pointer;
    long call;                  /* the number of the system call that it is in, or -1 */
    uint64_t first_argument;    /* of that call, once x0 has the result */
    long kernels_restart;       /* a result on which the kernel is yet to act itself; or 0 */
    struct machine_cut cut;     /* the last; it outlasts a stop */
    struct machine_watch watch; /* so does this */
    pid_t tid;
    bool is_foreign;
    bool lacks_result; /* x0 is still the call's first argument */
    bool hides_x7;     /* the kernel has put a value of its own there, for the length of the stop */
    bool may_have_waited; /* it is before a call that the kernel may have interrupted */
};

#endif
