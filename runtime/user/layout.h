/* The offsets that the trampoline and the code cache use, from a context's address. shared.h checks
 * them. */
#ifndef PTAP_RUNTIME_USER_LAYOUT_H
#define PTAP_RUNTIME_USER_LAYOUT_H

#define PTAP_THREAD_SIZE 1024
#define PTAP_THREAD_SELF (0 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_RESUME (8 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_FLAGS (16 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_ATTENTION (20 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_MASK (24 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_FINISH (32 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_NEXT (40 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_AFTER_CALL (48 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_SPILL (56 - PTAP_THREAD_SIZE)

#define PTAP_CONTEXT_SITE 136
#define PTAP_CONTEXT_BIAS 144

/* From a placement's address. */
#define PTAP_PLACEMENT_ADDRESS 0
#define PTAP_PLACEMENT_BIAS 8
#define PTAP_PLACEMENT_SIMPLE 21
#define PTAP_PLACEMENT_SITE 24

#define PTAP_RUNNING 1        /* PTAP_PHASE_RUNNING */
#define PTAP_GATE_CLOSED 0x40 /* the top byte of a robust futex whose owner has died */
#define PTAP_RED_ZONE 128

#endif
