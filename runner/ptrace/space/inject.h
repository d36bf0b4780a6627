/* System calls that a stopped thread is made to run. */
#ifndef PTAP_RUNNER_PTRACE_SPACE_INJECT_H
#define PTAP_RUNNER_PTRACE_SPACE_INJECT_H

#include "runner/ptrace/threads/tracees.h"

struct injection {
    struct supervisor *supervisor;
    struct thread *thread; /* NULL if it has died meanwhile */
    bool begun, overdue;
    bool has_failed; /* some call has */
    bool is_barred;  /* the kernel has refused to write its code */
    uint64_t mask, code, frame;
    void *kept; /* see machine_begin_injection() */
    uint8_t saved_code[128];
    struct machine_frame saved_stack;
};

/* Nothing is done to the thread until the first call. Returns what the kernel does. */
long inject_call(struct injection *injection, long number,
                 const uint64_t arguments[MACHINE_CALL_ARGUMENTS]);
#define INJECT(injection, number, ...)                                                             \
    inject_call(injection, number, (const uint64_t[MACHINE_CALL_ARGUMENTS]){__VA_ARGS__})
/* The address of MACHINE_SCRATCH_SIZE bytes in the target, for a call's data; or 0. */
uint64_t inject_scratch(struct injection *injection);
void inject_end(struct injection *injection);
/* The last `size` bytes of the pages with the mapping's code, if they are unused; or 0. */
uint64_t inject_spare_code(const struct space *space, const struct mapping *mapping, size_t size);

#endif
