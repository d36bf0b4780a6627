/* What injected code finds on a thread's stack: see arch/aarch64/ptrace/inject.S. */
#ifndef PTAP_MACHINE_PTRACE_FRAMES_H
#define PTAP_MACHINE_PTRACE_FRAMES_H

#include <stdint.h>
#include <sys/user.h>

enum {
    MACHINE_SCRATCH_SIZE = 256,
};

struct machine_frame {
    struct user_regs_struct registers;
    uint64_t mask, vector_header;
    uint8_t scratch[MACHINE_SCRATCH_SIZE];
};

struct machine_remainder {
    uint64_t done, arguments[4], pc, sp;
};

#endif
