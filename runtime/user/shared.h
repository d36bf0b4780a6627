/* What the user host and the runner share, beyond runtime/abi.h. The target can write all of it:
   the runner checks what it reads here, and keeps its own copy of what it wrote. */
#ifndef PTAP_RUNTIME_USER_SHARED_H
#define PTAP_RUNTIME_USER_SHARED_H

#include "runtime/user/host.h"
#include "runtime/user/layout.h"
#include "runtime/user/tracing.h"

/* After the host's header. */
#include "runtime/core/tail_calls.h"

/* What happens at a patched instruction, in the order in which it happens. */
enum ptap_action_kind {
    PTAP_ACTION_RETURNED, /* a call has come back here: run the returns that tail jumps left */
    PTAP_ACTION_ENTERED,  /* the function of a RETURN site begins */
    PTAP_ACTION_ENTRY,
    PTAP_ACTION_STATEMENT,
    PTAP_ACTION_LOADER,  /* the loader has changed its list of objects */
    PTAP_ACTION_CALL,    /* a system call follows that may have to be watched: see calls.h */
    PTAP_ACTION_TRACE,   /* btrace and itrace, if they are on */
    PTAP_ACTION_CALLING, /* the call before a RETURNED: what is noted for its slot is stale */
    PTAP_ACTION_TAIL,    /* this jump may leave the function for good */
    PTAP_ACTION_RETURN,
};

enum ptap_action_flag {
    PTAP_ACTION_HAS_TAILS = 1, /* the site's function has a TAIL action */
    PTAP_ACTION_GO = 2,
    PTAP_ACTION_LOOP_HEAD = 4, /* an ENTRY in the midst of a unit, which jumps bypass */
};

struct ptap_action {
    const struct ptap_site *site;
    uint16_t kind, flags;
    int32_t pid; /* the only process in which it applies, or 0 */
};

/* Why the trampoline is called. All but the first come from the code cache. */
enum ptap_role {
    PTAP_ROLE_SITE,  /* a patched instruction */
    PTAP_ROLE_BLOCK, /* the actions at a block's first instruction */
    PTAP_ROLE_STEP,  /* an instruction, `detail` bytes long */
    PTAP_ROLE_EXIT,  /* to `address`, or if that is 0 to the thread's `next`; `detail` is how */
    PTAP_ROLE_SYSTEM_CALL, /* at `source`, going on at `address` */
    PTAP_ROLE_ENTRANCE,    /* after a system call, or from the supervisor */
};

/* It lies near the code that calls the trampoline. */
struct ptap_placement {
    uint64_t address;
    union {
        uint64_t bias, source;
        const char *text;
    };
    uint32_t action_count;
    uint8_t backward; /* the direction flag may be set here */
    uint8_t simple;   /* it is not, and there is one action: an ENTRY or STATEMENT, for any pid */
    uint8_t role, detail;
    struct ptap_action actions[];
};

/* A block in the code cache. Blocks are named by their offsets there. */
struct ptap_block {
    uint64_t body;        /* where to go on, once the probes at its first instruction have run, */
    uint64_t native_body; /* and where to do so in the program's own code */
    const struct ptap_placement *step, *hooks;
    struct ptap_range unit; /* a jump from in here bypasses the first `arrival_count` hooks */
    uint32_t arrival_count;
    uint32_t generation;
    uint32_t made_with; /* another block that the same request brought, or 0 */
    uint32_t checked_size;
    uint8_t checked[]; /* the bytes that it was made from */
};

#define PTAP_ANSWER_LATER 1 /* to a request for a block */

enum ptap_request {
    PTAP_REQUEST_NONE,
    PTAP_REQUEST_ARM,
    PTAP_REQUEST_LOADER,
    PTAP_REQUEST_RETURN_SITE,
    PTAP_REQUEST_RETURN_SITE_GO,
    PTAP_REQUEST_BLOCK,
    PTAP_REQUEST_CHANGED_BLOCK,
    PTAP_REQUEST_SIGRETURN, /* the next system call is one, and leads out of the cache */
    PTAP_REQUEST_CALL,      /* a system call is coming that is to be watched */
    PTAP_REQUEST_GS,        /* the program is about to use the GS register */
    PTAP_REQUEST_USAGE, /* the address is a task's id times PTAP_USAGES, plus an enum ptap_usage */
    PTAP_REQUEST_CLONE, /* the next system call makes a child, which must not start in the cache */
    PTAP_REQUEST_NAME,  /* of the task whose id is the address, for the thread's `other_name` */
    PTAP_REQUEST_RAISE, /* the address is a signal, for the thread of a remote handler */
};

/* The signals that a probe can raise: SIGILL, SIGTRAP, SIGBUS and SIGSEGV. */
#define PTAP_FORCED_SIGNALS                                                                        \
    {                                                                                              \
        4, 5, 7, 11                                                                                \
    }
#define PTAP_FORCED_SIGNAL_COUNT 4

#define PTAP_TASK_NAME_SIZE 16
#define PTAP_PATH_SIZE 512

struct ptap_process {
    const struct ptap_image *image;
    int (*clock_gettime)(int clock, void *time); /* the vDSO's, or NULL */
    int (*getcpu)(unsigned *cpu, unsigned *node, void *unused);
    uint64_t address_space;
    uint64_t arguments, arguments_end, environment, environment_end;
    int32_t pid, ppid, pgrp, sid;
    uint32_t uid, euid, gid, egid;
    uint32_t may_ask_kernel; /* no filter or namespace comes between it and the true facts */
    uint32_t unloads;        /* how many times code has been unmapped */
    uint32_t leaving;        /* the runner is detaching: wait for nothing */
    uint32_t in_target_set;
    uint32_t cache_generation;                   /* blocks of any other have been forgotten */
    const struct ptap_site *const *trace_sites;  /* ending with NULL */
    uint64_t handlers[PTAP_FORCED_SIGNAL_COUNT]; /* as last seen */
    char parent_name[PTAP_TASK_NAME_SIZE];
    char executable[PTAP_PATH_SIZE];
};

/* Where a context's handlers run. */
enum ptap_place {
    PTAP_PLACE_TARGET,
    PTAP_PLACE_HELPER, /* for no thread: begin, end and timers */
    PTAP_PLACE_REMOTE, /* in the helper, for a thread that the runner holds stopped */
};

/* What a thread knows of one clock: see clock.c. */
struct ptap_clock_reading {
    uint64_t cycles;
    int64_t nanoseconds;
};

struct ptap_thread_clock {
    struct ptap_clock_reading anchor, reference;
    uint64_t span;  /* of cycles after the anchor, in which it serves; or 0 */
    uint64_t rate;  /* nanoseconds in 2^32 cycles */
    int64_t latest; /* the last answer */
    bool is_steady; /* the last two rates agreed */
};

/* It lies just below its context, and the handler's stack just below it. */
struct ptap_thread {
    struct ptap_context *self; /* NULL: pass through every site */
    uint64_t resume;           /* where the trampoline returns to */
    uint32_t flags;            /* as lahf and seto leave them */
    uint32_t attention;        /* on leaving the handler, set the signal mask to `mask` */
    uint64_t mask;
    void (*finish)(void); /* called instead, when the helper finishes a dead thread's handler */
    /* The code cache's: where to go on, where to after a system call, and a borrowed register. */
    uint64_t next, after_call, spill;
    const struct ptap_block *block;
    const struct ptap_placement *step;
    uint64_t source;
    uint8_t arrival, in_cache, chosen;
    uint32_t survey_due; /* `blocked` and the process's `handlers` may be out of date */
    int32_t pid;
    /* Frames in this stretch of stack were there before the probes were: their returns are not
       reported, since their entries were not. */
    uint64_t old_frames, old_frames_end;
    struct ptap_process *process;
    int32_t tid;
    uint32_t place;
    uint32_t request;
    uint32_t answer;
    uint64_t request_address;
    uint64_t backward;
    /* Kept so that the runner can undo what the kernel does when a blocked signal is forced. */
    uint64_t blocked;
    char name[PTAP_TASK_NAME_SIZE];
    struct ptap_thread_clock clocks[PTAP_CLOCK_MONOTONIC + 1];
    /* For PTAP_PLACE_REMOTE. */
    int32_t memory; /* the helper's descriptor for the process's memory, or -1 */
    int64_t syscall_number;
    uint64_t remote_flags, remote_thread_pointer;
    char other_name[PTAP_TASK_NAME_SIZE]; /* ptap_host_name_of()'s, outside a target */
    uint8_t vectors[512] __attribute__((aligned(16)));
    uint8_t unused[48];
    /* A step's: where to go on, and a borrowed register. */
    uint64_t step_next, step_spill;
    /* If the first word is not 0, the supervisor has kept this signal from the thread. Both are the
       start of a siginfo_t, as far as the kernel uses it. */
    uint32_t owed[8];
    uint32_t owed_signal[12];
} __attribute__((aligned(PTAP_THREAD_SIZE)));

#define PTAP_CHECK_OFFSET(field, offset)                                                           \
    _Static_assert((long)offsetof(struct ptap_thread, field) - PTAP_THREAD_SIZE == (offset), #field)
_Static_assert(sizeof(struct ptap_thread) == PTAP_THREAD_SIZE, "size");
PTAP_CHECK_OFFSET(self, PTAP_THREAD_SELF);
PTAP_CHECK_OFFSET(resume, PTAP_THREAD_RESUME);
PTAP_CHECK_OFFSET(flags, PTAP_THREAD_FLAGS);
PTAP_CHECK_OFFSET(attention, PTAP_THREAD_ATTENTION);
PTAP_CHECK_OFFSET(mask, PTAP_THREAD_MASK);
PTAP_CHECK_OFFSET(finish, PTAP_THREAD_FINISH);
PTAP_CHECK_OFFSET(next, PTAP_THREAD_NEXT);
PTAP_CHECK_OFFSET(after_call, PTAP_THREAD_AFTER_CALL);
PTAP_CHECK_OFFSET(spill, PTAP_THREAD_SPILL);
PTAP_CHECK_OFFSET(step_next, PTAP_THREAD_STEP_NEXT);
PTAP_CHECK_OFFSET(step_spill, PTAP_THREAD_STEP_SPILL);
PTAP_CHECK_OFFSET(owed, PTAP_THREAD_OWED);
PTAP_CHECK_OFFSET(owed_signal, PTAP_THREAD_OWED_SIGNAL);
_Static_assert(offsetof(struct ptap_host_context, site) == PTAP_CONTEXT_SITE &&
                   offsetof(struct ptap_host_context, bias) == PTAP_CONTEXT_BIAS,
               "context");
_Static_assert(offsetof(struct ptap_placement, address) == PTAP_PLACEMENT_ADDRESS &&
                   offsetof(struct ptap_placement, bias) == PTAP_PLACEMENT_BIAS &&
                   offsetof(struct ptap_placement, simple) == PTAP_PLACEMENT_SIMPLE &&
                   offsetof(struct ptap_placement, actions[0].site) == PTAP_PLACEMENT_SITE,
               "placement");
_Static_assert(!offsetof(struct ptap_site, handler) && !offsetof(struct ptap_status, phase) &&
                   PTAP_PHASE_RUNNING == PTAP_RUNNING,
               "the trampoline calls a simple placement's handler");

static inline struct ptap_thread *ptap_thread(struct ptap_context *context)
{
    return (struct ptap_thread *)context - 1;
}

/* Output. Writers take turns under the lock; a writer that dies leaves `head` as it was. */
struct ptap_ring {
    uint64_t before[8]; /* the writers' fields have cache lines to themselves */
    uint32_t writer;    /* the lock: its owner's id, or 0 */
    uint32_t waits;     /* a writer that finds no room waits for it */
    uint64_t head;
    uint8_t *bytes;
    uint64_t size; /* a power of two */
    uint32_t gap;  /* the outline of what was lost since the last write: see core/gaps.h */
    uint32_t is_relay_behind; /* under the kernel runtime: records wait in the module's own ring */
    uint64_t lost_records, lost_bytes;
    uint64_t after[8];
    uint64_t tail;
    uint32_t reader_asleep, writers_asleep; /* futexes */
};

/* What `writers_asleep` holds, unless it is 0. */
enum ptap_sleepers {
    PTAP_ASLEEP_AFTER_HANDLER = 1,
    PTAP_ASLEEP_IN_HANDLER, /* one at least, which may hold locks */
};

/* The last bytes of the ring are kept for warnings and errors. */
#define PTAP_RING_RESERVE (64 * 1024)

#define PTAP_TAIL_FRAMES (1 << 17)
#define PTAP_CACHED_BLOCKS (1 << 17)
#define PTAP_RETURN_SITES (1 << 16)

/* Each process's own memory, which fork copies. Only a module with RETURN sites maps all of it.
   The code cache follows it. */
struct ptap_private {
    uint64_t readable[PTAP_READABLE_PAGES];
    uint64_t blocks[PTAP_CACHED_BLOCKS]; /* a generation above an offset */
    uint64_t return_sites[PTAP_RETURN_SITES];
    uint64_t tail_keys[PTAP_TAIL_FRAMES];
    struct ptap_tail_frame tail_frames[PTAP_TAIL_FRAMES];
};

/* For telling what a stopped thread was doing: places in the trampoline, and reads that may fault.
 */
struct ptap_landmarks {
    const char *step_end, *stepped, *first, *enter, *committed, *leave, *attended, *end;
    const struct ptap_fixup *fixups, *fixups_end;
};

/* A module has one, named ptap_user_host. */
struct ptap_user_host {
    /* A robust futex that the supervisor holds. When it dies the kernel sets a bit of the top byte,
       and from then on every site passes straight through. */
    uint32_t gate;

    struct ptap_landmarks marks;

    struct ptap_private *private_memory;
    const uint8_t *cache;
    uint64_t cache_system_call, cache_entrance, cache_way_on;
    uint8_t *heap;
    uint64_t heap_size;
    uint8_t *threads; /* the first context, and the distance between two */
    uint64_t thread_stride;
    struct ptap_process *processes;
    int32_t target, tracer;
    uint32_t tracer_uid, cpu_count;
    uint32_t reads_segment_base; /* the kernel allows rdfsbase */
    uint32_t has_steady_cycles;  /* its clocks go by the cycle counter */
    int64_t seed, zone_offset;
    char zone[16], module_name[64];

    struct ptap_ring ring;

    uint32_t thread_count; /* the slots that have ever been used */
    uint32_t process_count;
    uint32_t bell;       /* a futex: the supervisor has something to look at */
    uint32_t timer_bell; /* a futex: the helper's timers have */
    uint32_t arm_wanted; /* by a handler that could not wait for it */
    uint64_t heap_used;
    uint64_t lost_returns; /* through tail calls that could not be followed */
};

#endif
