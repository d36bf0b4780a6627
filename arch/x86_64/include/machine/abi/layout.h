/* The offsets that the trampoline and the code cache use, from a context's address. The headers of
   abi/user/ check them. */
#ifndef PTAP_MACHINE_ABI_LAYOUT_H
#define PTAP_MACHINE_ABI_LAYOUT_H

#include "machine/abi/stack.h"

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
#define PTAP_THREAD_STEP_NEXT (928 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_STEP_SPILL (936 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_OWED (944 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_OWED_SIGNAL (976 - PTAP_THREAD_SIZE)

#define PTAP_CONTEXT_SITE 136
#define PTAP_CONTEXT_BIAS 144

/* From the address of a struct ptap_callout. */
#define PTAP_CALLOUT_ADDRESS 0
#define PTAP_CALLOUT_BIAS 8
#define PTAP_CALLOUT_SIMPLE 21
#define PTAP_CALLOUT_SITE 24

#define PTAP_RUNNING 1        /* PTAP_PHASE_RUNNING */
#define PTAP_GATE_CLOSED 0x40 /* the top byte of a robust futex whose owner has died */

#endif
