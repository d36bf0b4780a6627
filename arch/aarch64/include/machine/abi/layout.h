/* The offsets that the trampoline and the code cache use, from a context's address. The headers of
   abi/user/ check them. A load takes only a small negative offset, so code keeps the address of the
   struct ptap_thread in a register, and adds PTAP_THREAD_SIZE to each of these. */
#ifndef PTAP_MACHINE_ABI_LAYOUT_H
#define PTAP_MACHINE_ABI_LAYOUT_H

#include "machine/abi/contexts.h"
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
#define PTAP_THREAD_TALLY (64 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_LENT (72 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_LINK (96 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_EXIT (140 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_OLD_FRAMES (144 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_OLD_FRAMES_END (152 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_STEP_NEXT (928 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_STEP_SPILL (936 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_OWED (944 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_OWED_SIGNAL (976 - PTAP_THREAD_SIZE)

#define PTAP_CONTEXT_SITE 272
#define PTAP_CONTEXT_BIAS 280

/* From the address of a struct ptap_callout. */
#define PTAP_CALLOUT_ADDRESS 0
#define PTAP_CALLOUT_BIAS 8
#define PTAP_CALLOUT_SHORTCUT 21
#define PTAP_CALLOUT_SITE 24
#define PTAP_ACTION_SIZE 16

#define PTAP_ONLY_RUN 1 /* PTAP_SHORTCUT_RUN */
#define PTAP_ENTER_AND_RUN 3

#define PTAP_RUNNING 1        /* PTAP_PHASE_RUNNING */
#define PTAP_GATE_CLOSED 0x40 /* the top byte of a robust futex whose owner has died */

#endif
