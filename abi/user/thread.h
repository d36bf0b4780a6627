/* What the user host and the runner share about one thread, and the requests that it can make. */
#ifndef PTAP_ABI_USER_THREAD_H
#define PTAP_ABI_USER_THREAD_H

#include "abi/usage.h"
#include "abi/user/callout.h"
#include "abi/user/context.h"
#include "abi/user/process.h"
#include "machine/abi/layout.h"

#define PTAP_ANSWER_LATER 1 /* to a request for a block */

/* What a handler asks of the supervisor. */
enum ptap_request {
    PTAP_REQUEST_NONE,
    PTAP_REQUEST_ARM,
    PTAP_REQUEST_LOADER,
    PTAP_REQUEST_RETURN_SITE,
    PTAP_REQUEST_RETURN_SITE_GO,
    PTAP_REQUEST_BLOCK,
    PTAP_REQUEST_CHANGED_BLOCK,
    PTAP_REQUEST_DISTRUST,      /* the program is about to change the trusted code at the address */
    PTAP_REQUEST_SIGRETURN,     /* an rt_sigreturn is about to lead out of the code cache */
    PTAP_REQUEST_CALL,          /* a system call is coming that is to be watched */
    PTAP_REQUEST_ESCAPE,        /* an escape that the supervisor minds is coming: see process.h */
    PTAP_REQUEST_CALL_END,      /* the supervisor is to see the end of the next system call */
    PTAP_REQUEST_SLOT_REGISTER, /* the program is about to use the register that finds its slot */
    /* The address is a task's id times PTAP_USAGES, plus an enum ptap_usage. If the answer is not
       0, the value has taken its place. */
    PTAP_REQUEST_USAGE,
    PTAP_REQUEST_CLONE, /* a child is about to be made, and must not start in the code cache */
    PTAP_REQUEST_NAME,  /* of the task whose id is the address, for the thread's `other_name` */
    PTAP_REQUEST_RAISE, /* the address is a signal, for the thread of a remote handler */
    /* The address has a descriptor in its low half, and in its high half the offset in the context
       of a struct ptap_descriptor to fill. */
    PTAP_REQUEST_DESCRIPTOR,
};

/* Where a context's handlers run. */
enum ptap_mode {
    PTAP_MODE_TARGET,
    PTAP_MODE_HELPER, /* for no thread: begin, end and timers */
    PTAP_MODE_REMOTE, /* in the helper, for a thread that the runner holds stopped */
};

/* What a thread knows of one clock: see runtime/user/clock.c. */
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

/* A thread's state lies just below its context, and the handler's stack just below that. */
struct ptap_thread {
    struct ptap_context *self; /* NULL: pass through every site */
    uint64_t resume;           /* where the trampoline returns to */
    uint32_t flags;            /* the condition flags, as the trampoline saves them */
    uint32_t attention;        /* on leaving the handler, set the signal mask to `mask` */
    uint64_t mask;
    void (*finish)(void); /* called instead, when the helper finishes a dead thread's handler */
    /* For the code cache: where to go on, where to after a system call, and a borrowed register. */
    uint64_t next, after_call, spill;
    /* For a tallied block: its tally, more borrowed registers, and the link that led to it. */
    struct ptap_tally *tally;
    uint64_t lent[3];
    struct ptap_link *link;
    const struct ptap_block *block;
    const struct ptap_callout *step;
    uint64_t source;
    uint8_t arrival, in_code_cache, chosen;
    uint32_t survey_due; /* `blocked` and the process's `handlers` may be out of date */
    int32_t pid;
    uint32_t exit; /* the offset of the one at which it has left a tallied block, or 0 */
    /* Frames in this stretch of stack were there before the probes were: their returns are not
       reported, since their entries were not. */
    uint64_t old_frames, old_frames_end;
    struct ptap_process *process;
    int32_t tid;
    uint32_t mode;
    uint32_t request;
    uint32_t answer;
    uint64_t request_address;
    uint64_t unconventional_flags; /* what ptap_machine_follow_convention() has cleared */
    /* Kept so that the runner can undo what the kernel does when a blocked signal is forced. */
    uint64_t blocked;
    char name[PTAP_TASK_NAME_SIZE];
    struct ptap_thread_clock clocks[2]; /* real time, and monotonic time */
    /* For PTAP_MODE_REMOTE. */
    int32_t memory; /* the helper's descriptor for the process's memory, or -1 */
    int32_t inner_tid;
    int64_t syscall_number; /* this one also for a probe on system calls in the target */
    uint64_t remote_flags, remote_thread_pointer;
    char other_name[PTAP_TASK_NAME_SIZE]; /* the answer to PTAP_REQUEST_NAME */
    uint8_t vectors[PTAP_VECTOR_STATE_SIZE] __attribute__((aligned(16)));
    /* In the primary's module: a bit for each run whose probes fire in the thread, and the number
       of the secondary that it is visiting, or 0. */
    uint8_t tenants, visiting;
    int32_t own_tid; /* once `tid` has had to stand for another thread's: see tally.c */
    /* For a step: where to go on, and a borrowed register. For an exit from an inlay: where to go
       on, and with which stack pointer. */
    uint64_t step_next __attribute__((aligned(32))), step_spill;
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
PTAP_CHECK_OFFSET(tally, PTAP_THREAD_TALLY);
PTAP_CHECK_OFFSET(lent, PTAP_THREAD_LENT);
PTAP_CHECK_OFFSET(link, PTAP_THREAD_LINK);
PTAP_CHECK_OFFSET(exit, PTAP_THREAD_EXIT);
PTAP_CHECK_OFFSET(old_frames, PTAP_THREAD_OLD_FRAMES);
PTAP_CHECK_OFFSET(old_frames_end, PTAP_THREAD_OLD_FRAMES_END);
PTAP_CHECK_OFFSET(step_next, PTAP_THREAD_STEP_NEXT);
PTAP_CHECK_OFFSET(step_spill, PTAP_THREAD_STEP_SPILL);
PTAP_CHECK_OFFSET(owed, PTAP_THREAD_OWED);
PTAP_CHECK_OFFSET(owed_signal, PTAP_THREAD_OWED_SIGNAL);
_Static_assert(offsetof(struct ptap_host_context, site) == PTAP_CONTEXT_SITE &&
                   offsetof(struct ptap_host_context, bias) == PTAP_CONTEXT_BIAS,
               "context");
static inline struct ptap_thread *ptap_thread(struct ptap_context *context)
{
    return (struct ptap_thread *)context - 1;
}

#endif
