/* Probes on system calls. A hook on the way into the call instruction runs the entry's handlers,
   and one on the next instruction those of the return. A call with no hooks is reported by the
   supervisor. docs/architecture/system-calls.md has the whole story. */
#ifndef PTAP_ABI_USER_PROBED_CALLS_H
#define PTAP_ABI_USER_PROBED_CALLS_H

#include "abi/module.h"
#include "machine/abi/registers.h"

#define PTAP_CALL_NUMBERS 1024 /* all others share one place in a table by number */
#define PTAP_MOST_OPEN_CALLS 8

/* The flags of a PTAP_HOOK_SYSCALL. */
enum {
    PTAP_SYSCALL_AWAITS_RETURN = 1,
    PTAP_SYSCALL_UNMAPS_STACK = 2, /* so no hook can run after it */
    PTAP_SYSCALL_CONCERNS_CODE = 8,
    PTAP_SYSCALL_IN_LOADER = 16,
};

enum ptap_call_side {
    PTAP_CALL_ENTRY,
    PTAP_CALL_RETURN,
    PTAP_CALL_SIDES
};

static inline uint32_t ptap_call_place(int64_t number)
{
    return (uint64_t)number < PTAP_CALL_NUMBERS ? (uint32_t)number : PTAP_CALL_NUMBERS;
}

/* The sites that fire in one process. Each list ends with NULL. */
struct ptap_call_sites {
    uint32_t lists[PTAP_CALL_SIDES][PTAP_CALL_NUMBERS + 1]; /* where each starts in `sites` */
    const struct ptap_site *sites[];
};

/* A call is *open* from its entry to its return, and is known by where it returns to and by the
   stack pointer. Whoever closes it reports the return. So a clone's child reports none, and neither
   does a jump to the instruction after a call. */
struct ptap_open_call {
    uint64_t sp;
    uint32_t pc;
    int32_t number;
    uint64_t argument[PTAP_CALL_RESULT == PTAP_CALL_FIRST_ARGUMENT]; /* if the result replaces it */
};

/* A thread has several while it is in signal handlers. It is a ring, since a handler that never
   returns leaves a call open for good. */
struct ptap_open_calls {
    uint32_t top;
    struct ptap_open_call ring[PTAP_MOST_OPEN_CALLS];
};

static inline void ptap_call_open(struct ptap_open_calls *open, uint64_t pc, uint64_t sp,
                                  int32_t number)
{
    const struct ptap_open_call *last = &open->ring[open->top % PTAP_MOST_OPEN_CALLS];
    /* One that is open in the same frame has been left for good. */
    open->top += last->sp != sp;
    open->ring[open->top % PTAP_MOST_OPEN_CALLS] =
        (struct ptap_open_call){.sp = sp, .pc = (uint32_t)pc, .number = number};
}

/* For the call that was opened last. */
static inline void ptap_call_keep_argument(struct ptap_open_calls *open, uint64_t argument)
{
    if (sizeof open->ring->argument)
        *open->ring[open->top % PTAP_MOST_OPEN_CALLS].argument = argument;
}

static inline struct ptap_open_call *ptap_call_find(struct ptap_open_calls *open, uint64_t pc,
                                                    uint64_t sp)
{
    for (uint32_t depth = 0; depth < PTAP_MOST_OPEN_CALLS; depth++) {
        struct ptap_open_call *call = &open->ring[(open->top - depth) % PTAP_MOST_OPEN_CALLS];
        if (call->sp == sp && call->pc == (uint32_t)pc)
            return call;
    }
    return NULL;
}

/* Returns the call's number. */
static inline int32_t ptap_call_close(struct ptap_open_calls *open, struct ptap_open_call *call)
{
    open->top -= call == &open->ring[open->top % PTAP_MOST_OPEN_CALLS];
    call->sp = call->pc = 0;
    return call->number;
}

/* What a script under -g has asked to be done with the call that is about to be made. */
struct ptap_call_orders {
    uint64_t delay;   /* in nanoseconds */
    bool skips;       /* the result is in its register */
    bool cannot_skip; /* the program's filter may forbid the call that would stand in */
    bool come_late;   /* the supervisor has fired the probe for a call that is under way */
};

#endif
