/* The root of what the user host and the runner share. The target can write all that abi/user/
   describes: the runner checks what it reads there, and keeps its own copy of what it wrote. */
#ifndef PTAP_ABI_USER_SHARED_H
#define PTAP_ABI_USER_SHARED_H

#include "abi/control.h"
#include "abi/tail_calls.h"
#include "abi/user/callout.h"
#include "abi/user/process.h"
#include "abi/user/ring.h"
#include "abi/user/secondary.h"
#include "abi/user/tally.h"
#include "abi/user/thread.h"

#define PTAP_MOST_SLOTS 16384
#define PTAP_TAIL_FRAMES (1 << 17)
#define PTAP_KNOWN_BLOCKS (1 << 19)
#define PTAP_RETURN_SITES (1 << 16)

/* Each process's own memory, which fork copies. Only a module with RETURN sites maps all of it.
   The code cache follows it. */
struct ptap_private {
    uint64_t readable[PTAP_READABLE_PAGES];
    uint64_t space_key[PTAP_SPACE_KEY_ROOM / sizeof(uint64_t)]; /* see machine/abi/contexts.h */
    uint64_t blocks[PTAP_KNOWN_BLOCKS];                         /* a generation above an offset */
    uint64_t return_sites[PTAP_RETURN_SITES];
    uint64_t tail_keys[PTAP_TAIL_FRAMES];
    struct ptap_tail_frame tail_frames[PTAP_TAIL_FRAMES];
};

/* A fault at `instruction` goes on at `recovery`. Each is relative to its own field. */
struct ptap_fixup {
    int32_t instruction, recovery;
};

/* For telling what a stopped thread was doing: addresses in the trampoline, and the reads that
   may fault. */
struct ptap_landmarks {
    const char *step_end, *stepped, *first, *enter, *committed, *leave, *attended, *end;
    const struct ptap_fixup *fixups, *fixups_end;
    ptap_action_runner *run_as_secondary;
    const char *midway_first, *midway, *midway_end; /* from an inlay into its handler */
    /* On a machine where no jump can go far without a register: the code that does it instead. */
    const char *leap;
};

/* A module has one, named ptap_user_host. */
struct ptap_user_host {
    /* A robust futex that the supervisor holds. When it dies the kernel sets a bit of the top byte,
       and from then on every site passes straight through. */
    uint32_t gate;
    uint32_t net_switch; /* see runner/ptrace/signals/net.c */
    /* On a machine with no register to spare for the context: see machine/abi/contexts.h. */
    const uint64_t *space_key;
    uint64_t *key_table;
    uint64_t has_wide_vectors; /* which a system call would clear */

    struct ptap_landmarks marks;

    struct ptap_private *private_memory;
    uint8_t *heap;
    uint64_t heap_size;
    uint8_t *threads; /* the first context, and the distance between two */
    uint64_t thread_stride;
    struct ptap_process *processes;
    struct ptap_tallies tallies;
    int32_t target, tracer;
    uint32_t tracer_uid, cpu_count, page_size;
    uint32_t reads_thread_pointer; /* the kernel lets a thread read that register itself */
    uint32_t has_steady_cycles;    /* the kernel's clocks go by the cycle counter */
    int64_t seed, zone_offset;
    char zone[16], module_name[64];

    struct ptap_secondary secondaries[PTAP_MOST_TENANTS]; /* by number */
    uint32_t has_secondaries; /* so requests are answered though this module's run has ended */

    struct ptap_ring ring;

    uint32_t thread_count; /* the slots that have ever been used */
    uint32_t process_count;
    uint32_t bell;       /* a futex: the supervisor has something to look at */
    uint32_t timer_bell; /* a futex: the helper's timers have something to look at */
    uint32_t arm_wanted; /* by a handler that could not wait for it */
    uint64_t heap_used;
    uint64_t lost_returns;                 /* through tail calls that could not be followed */
    uint64_t askers[PTAP_MOST_SLOTS / 64]; /* a bit for each slot that may have a request */
};

#endif
