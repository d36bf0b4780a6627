/* All that the supervisor knows: the traced threads, their processes, the address spaces that they
   run in, and the objects that those have mapped. */
#ifndef PTAP_RUNNER_PTRACE_THREADS_TRACEES_H
#define PTAP_RUNNER_PTRACE_THREADS_TRACEES_H

#include "binary/elf/loaded.h"
#include "runner/codecache/block.h"
#include "runner/patch/objects.h"
#include "runner/session/machine.h"
#include "runner/session/run.h"
#include "support/clock.h"
#include "support/table.h"

#define BIT(signal) (1ULL << ((signal)-1))
/* The signals that instructions raise. Raised while it is blocked, one costs the program its
   handler. */
#define FORCED (BIT(SIGILL) | BIT(SIGTRAP) | BIT(SIGBUS) | BIT(SIGFPE) | BIT(SIGSEGV))

#define REFUSAL_OF_GS "it uses the GS segment register, which ptap needs"
/* The supervisor takes threads out of calls without their returning. */
#define REFUSAL_OF_SHADOW_STACK "it has a hardware shadow stack, which ptap would upset"

struct code_cache {
    struct table blocks; /* offsets, by the address in the program */
    struct origins origins[2];
    unsigned half;
    uint32_t used; /* of that half */
    uint32_t generation;
};

struct space {
    struct code_cache cache;
    pid_t owner;
    int memory;
    uint64_t id;
    VECTOR(struct thread *) threads;
    struct loaded_map map;
    VECTOR(struct mapping) mappings;
    struct stub_memory stub_memory;
    addresses
        ways_in; /* within windows, at which threads are about to go on or have: see ways_in.c */
    const struct ptap_image *image;
    uint32_t executable; /* its index among the module's objects, or PTAP_NONE */
    bool map_changed;    /* or may have */
    bool update_due;     /* its patches may not be what they should be */
    bool update_waits;   /* for a thread that can be parked */
    bool updated;        /* at least once */
    bool release_due;    /* it is to be let go */
    bool attached;       /* it was running before ptap came */
    bool launching;      /* it is the command, before its exec */
    bool is_bystander;   /* nothing is probed there: see loans.c */
    bool loaded;         /* the commons is mapped there */
    bool pausing;        /* its threads are to be parked */
    bool draining;       /* and outside ptap's code */
    bool released;       /* each thread is detached when it next stops */
    bool traces_syscalls;
    bool filters_changed;
    bool is_stranger;   /* it has become another user's */
    bool has_rest_code; /* that this run has put there */
};

enum seccomp_purpose {
    SECCOMP_TRACING,
    SECCOMP_LOCKING, /* keeping the commons out of locked memory */
    SECCOMP_RESTARTING,
    SECCOMP_RESENDING,  /* a held signal, by the thread itself */
    SECCOMP_CONNECTING, /* see handover.c */
    SECCOMP_ASKING,     /* see sockets.c */
    SECCOMP_PURPOSES
};

/* A process's seccomp filters, as far as they were seen on their way in. */
struct filtering {
    bool any;              /* seen or not */
    bool is_accounted_for; /* any that was not seen is inherited from ptap */
    unsigned seen;
    bool forbids[SECCOMP_PURPOSES];
};

struct process {
    pid_t pid;
    struct space *space;
    uint32_t slot;                        /* or PTAP_NONE */
    unsigned thread_count, running_count; /* all; and those that have not begun to exit */
    bool in_target_set;
    bool end_due; /* some thread of its present program has begun */
    struct filtering filtering;
    uint64_t caught_signals; /* as last seen */
    uint64_t watched_until;  /* see wakeups.c */
};

enum leaving_stage {
    LEAVING_HANDLER,
    LEAVING_STEP,
    LEAVING_AWAITS_TOKEN, /* see holding.c */
};

/* A thread on its way out of ptap's code, with its signals blocked. */
struct leaving {
    bool active;
    bool overdue;  /* its handler is to be cut short */
    bool requeued; /* it has sent itself the held signal */
    enum leaving_stage stage;
    unsigned steps;
    uint64_t mask;
    uint64_t resend;     /* signals that came while one was held */
    siginfo_t held;      /* si_signo is 0 if there is none */
    struct machine goal; /* where it is to be put when the token comes */
};

/* A system call with a time limit that has been made to start again. */
struct restart {
    uint64_t deadline; /* or 0 */
    long call;
    uint64_t entered;  /* when it entered the call that it is in, if that was seen; or 0 */
    bool needs_asking; /* only the thread can tell its socket's limit: see sockets.c */
    uint64_t start;    /* of the wait, if that is known */
};

/* Where a thread was asleep before a pause: since when, and its context switches so far. */
struct sleep {
    uint64_t since, switches;
};

/* A write, or the like, that has been cut short. */
struct transfer_state {
    bool unfinished; /* the thread is stopped at its end */
    bool under_way;  /* it is moving the rest */
    bool is_broken;  /* that has found no reader, and so raised SIGPIPE */
    bool is_over;    /* it has ended by itself or run out of time, and no call has come since */
};

enum call_stage {
    CALL_NOT_ENTERED,
    CALL_ENTERED,
    CALL_PUT_OFF,
    CALL_LOCKING,
    CALL_BORROWING, /* a ptrace that waits for ptap to let a thread go */
    CALL_REVEALING, /* a clone that has had CLONE_UNTRACED taken out */
    CALL_REVEALED,  /* its child, until it first goes on */
};

/* System calls that hooks have announced. */
struct watched_call {
    unsigned due, patience;
    enum call_stage stage;
    struct machine entered; /* one that has been put off */
};

/* For timer.profile, in nanoseconds of the thread's CPU time. */
struct sampling {
    uint64_t paid_until;   /* what it uses beyond this earns a sample */
    uint64_t sampled_time; /* that its samples stand for */
    bool is_due;           /* it has been interrupted for one */
};

enum exit_stage {
    EXIT_NOT_YET,
    EXIT_SEEN, /* a handler that it was in is still to be finished */
    EXIT_FINISHED,
    EXIT_REPORTED,
};

struct thread {
    pid_t tid;
    pid_t inner_pid, inner_tid; /* in its own pid namespace; 0 until they are needed */
    struct process *process;
    uint32_t slot; /* or SLOT_PASS_THROUGH */
    struct machine machine;
    bool machine_known, machine_changed;
    bool stopped;       /* by ptrace, now */
    bool parked;        /* and for a pause, in a state in which it can make system calls */
    bool group_stopped; /* and by job control */
    bool stop_again;    /* it must be interrupted when it goes on */
    bool interrupted;   /* its system call may have been cut short by the supervisor */
    bool repeats_call;  /* and was: the next entry is no new one */
    bool awaits_signal; /* it runs only to take a signal that is pending */
    bool is_watched;    /* it stops at its system calls: see wakeups.c */
    bool in_vfork;
    bool borrows_from_within; /* it traces the process whose memory it shares: see loans.c */
    bool was_lent;            /* to another tracer, and keeps its `old_frames` */
    bool missed_writing;      /* it has not stopped since its space was written to */
    bool
        has_no_frames; /* of signal handlers: none was on its stack, and no signal has come since */
    bool sigreturn_due, in_sigreturn;
    bool clone_due, in_clone; /* see tracing.c */
    bool stackless;           /* it has no stack on which to call the trampoline */
    uint8_t arrival; /* how it has come to where it is, for when it enters the code cache */
    uint64_t source;
    uint64_t context; /* in its register: its own, its creator's until it first goes on, or 0 */
    bool begin_due, exec_due;
    bool resume_due, gone;
    bool spoilt; /* its context was left in the middle of a handler */
    bool last;   /* of its process, to exit */
    enum exit_stage exit_stage;
    unsigned jobs; /* that the helper has not answered */
    int due_signal;
    struct leaving leaving;
    struct origins step_origins; /* of its last step */
    bool astray; /* it will not come out of ptap's code, and is no longer expected to */
    bool filtered;
    bool is_muted;            /* in a vfork's child, by a filter that forbids ptap's calls */
    unsigned filters;         /* grows with each change to its seccomp mode */
    unsigned resending_asked; /* for which filters `may_resend` holds, plus one */
    bool may_resend;
    struct restart restart;
    struct sleep sleep;
    struct transfer_state transfer;
    struct watched_call call;
    struct sampling sampling;
};

struct lent_thread {
    pid_t tid;
    uint64_t old_frames, old_frames_end;
    bool chosen;
};

/* A process that has been let go so that another can trace it, and what was known of it. */
struct loan {
    struct process was;
    struct ptap_process facts;
    char name[PTAP_TASK_NAME_SIZE];
    uint64_t space_id; /* under which @entry has its values */
    uint32_t executable;
    VECTOR(struct lent_thread) threads; /* that had begun */
    pid_t borrower;
    bool holds_borrower; /* at its exit */
    bool misses_events;  /* it may run its own code meanwhile */
    uint64_t start, next_look;
};

struct report {
    pid_t tid;
    int status;
    uint64_t time;
};

struct watched {
    const char *path;
    uint64_t device, inode;
};

struct supervisor {
    struct run run;
    uint64_t patience;               /* with a handler, once something waits for it */
    int signals, doorbell, openings; /* descriptors to poll */

    pid_t helper;
    int helper_events, helper_finishing;
    int helper_status; /* from wait(), once it has been reaped */
    bool helper_busy;
    unsigned helper_debts;     /* messages that it has not answered */
    uint64_t helper_deadline;  /* for the next answer */
    struct custody *custody;   /* see runner/ptrace/remote/custody.h */
    struct credentials served; /* of the only processes that may share the commons */

    bool target_ended; /* the command has, and the handlers for that have run */
    VECTOR(struct watched) watched;
    struct pids seen;
    uint64_t eager_until;

    VECTOR(struct thread *) threads; /* by tid */
    VECTOR(struct thread *) by_slot;
    VECTOR(struct space *) spaces;
    VECTOR(struct loan) loans;
    VECTOR(struct report) postponed; /* heard of in the middle of something else */
    VECTOR(struct report) strays;    /* new threads whose creator has not reported them yet */
    uint64_t creator_lost;           /* when a thread last died that may have had one to report */
    size_t turn;                     /* among `threads`, when all keep reporting */
    numbers free_slots, free_process_slots;
    uint32_t process_slots; /* that have ever been used */
    uint64_t last_space_id;

    VECTOR(struct object *) objects;
    struct table objects_by_file;
    uint32_t last_image_id;
    int own_image_rank; /* how good a claim the image has that the helper sees */

    numbers trace_sites;
    struct table trace_site_lists;
    struct cache_prologue prologue;
    struct origins prologue_origins;
    struct text prologue_bytes;

    bool *armed;     /* by probe */
    uint64_t arming; /* counts the changes to `armed`, from 1 */
    bool rung;       /* a handler may have asked for something */

    VECTOR(struct message) controls; /* requests of live control, for the main loop */
    struct text switches;            /* the body of the last MESSAGE_SWITCH */
    uint64_t pauses;
    uint64_t sample_period, next_sampling;
};

static inline struct ptap_thread *shared_thread(const struct supervisor *supervisor,
                                                const struct thread *thread)
{
    return ptap_thread(commons_context(supervisor->run.commons, thread->slot));
}

static inline struct ptap_process *shared_process(const struct supervisor *supervisor,
                                                  const struct process *process)
{
    return &supervisor->run.commons
                ->processes[process->slot == PTAP_NONE ? SLOT_PASS_THROUGH : process->slot];
}

static inline uint64_t patience_with_clones(const struct supervisor *supervisor)
{
    return supervisor->patience / 5;
}

#endif
