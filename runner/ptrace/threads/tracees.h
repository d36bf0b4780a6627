/* All that the supervisor knows: the traced threads, their processes, and the address spaces that
   they run in. A space has several processes if they share memory, as after a vfork. */
#ifndef PTAP_RUNNER_PTRACE_THREADS_TRACEES_H
#define PTAP_RUNNER_PTRACE_THREADS_TRACEES_H

#include "binary/elf/loaded.h"
#include "runner/codecache/block.h"
#include "runner/patch/mapping/mapping.h"
#include "runner/ptrace/threads/machine_frames.h"
#include "runner/ptrace/threads/states.h"
#include "runner/ptrace/threads/stops.h"
#include "runner/roster/execs.h"
#include "runner/session/run.h"
#include "support/clock.h"
#include "support/digest.h"
#include "support/table.h"

#define BIT(signal) (1ULL << ((signal)-1))
/* The signals that instructions raise. Raised while it is blocked, one costs the program its
   handler. */
#define FORCED (BIT(SIGILL) | BIT(SIGTRAP) | BIT(SIGBUS) | BIT(SIGFPE) | BIT(SIGSEGV))
/* What a stop at a system call has in place of a signal. */
#define SYSCALL_STOP (SIGTRAP | 0x80)

struct code_cache {
    struct table blocks; /* offsets, by the address in the program */
    struct origins origins[2];
    unsigned half;
    uint32_t used; /* of that half */
    uint32_t generation;
};

/* How a space came to be traced. */
enum space_kind {
    SPACE_BORN,      /* by a fork or an exec of a traced thread */
    SPACE_ATTACHED,  /* it was running before ptap came */
    SPACE_COMMAND,   /* it is the command of -c, before its exec */
    SPACE_BYSTANDER, /* nothing is probed there: see loans.h */
    SPACE_ESCORTED,  /* it is another user's, and has no slots: see users.h */
};

/* See bindings.h. */
enum space_binding {
    BINDING_DONE,
    BINDING_AWAITED,
    BINDING_OVERDUE, /* nothing waits for it any longer */
};

struct space {
    pid_t owner; /* the process that it was made for */
    enum space_kind kind;
    enum space_life life;
    int memory; /* /proc/TID/mem, or -1 */
    uint64_t id;
    struct digest user_seen; /* see users_may_have_changed() */
    uint64_t start;          /* when it came to be traced */
    VECTOR(struct thread *) threads;
    struct loaded_map map;
    VECTOR(struct mapping) mappings;
    /* What the program has done to its code since the last update: see remaps.h and copies.h. */
    VECTOR(struct ptap_range) remaps;
    VECTOR(struct mapping) new_pieces;
    struct mapping spare;      /* the last, until it is moved; or one with no object */
    struct ptap_range vacancy; /* a remap that its code has yet to be put in; or zeros */
    unsigned vain_remaps;
    struct stub_memory stub_memory;
    struct code_cache code_cache;
    addresses ways_in; /* within windows, where threads go on: see ways_in.c */
    enum space_binding binding;
    uint64_t binding_since;
    struct text preempted; /* by pattern: an earlier alternative takes its place here */
    const struct ptap_image *image;
    uint32_t executable;     /* its index among the module's objects, or PTAP_NONE */
    bool loaded;             /* the commons is mapped there */
    bool pausing;            /* its threads are parked as they stop */
    bool update_due;         /* its patches may not be what they should be */
    bool update_waits;       /* that update needs a parked thread, and found none */
    bool map_changed;        /* `map` may be out of date */
    bool filters_changed;    /* a seccomp filter has appeared that no hook announced */
    bool traces_syscalls;    /* a probe on system calls is armed for it */
    bool has_changed_user;   /* so it must not keep the commons */
    bool is_to_be_escorted;  /* its release is to leave it traced */
    bool has_remainder_code; /* this run has written that code there: see transfers.c */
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
    bool any;              /* it has some, seen or not */
    bool is_accounted_for; /* any that was not seen is inherited from ptap */
    unsigned seen;
    bool forbids[SECCOMP_PURPOSES];
};

struct process {
    pid_t pid;
    struct space *space;
    uint32_t slot; /* or PTAP_NONE */
    unsigned thread_count;
    unsigned running_count; /* the threads that have not begun to exit, detached ones too */
    bool in_target_set;
    bool was_served; /* before it came to be escorted */
    bool end_due;    /* some thread of its present program has begun */
    struct filtering filtering;
    uint64_t caught_signals; /* as last seen */
    uint64_t wakeups_until;  /* see wakeups.c */
};

enum leaving_stage {
    LEAVING_NONE,
    LEAVING_HANDLER,      /* the thread runs to the end of its handler */
    LEAVING_STEP,         /* it runs a few instructions of a stub: see steps.c */
    LEAVING_AWAITS_TOKEN, /* it is out, and waits for a signal stop: see holding.c */
};

enum leaving_patience {
    LEAVING_IN_TIME,
    LEAVING_OVERDUE,  /* the handler is to be cut short */
    LEAVING_GIVEN_UP, /* the thread will not come out, and from now on is left where it is */
};

enum holding {
    HOLDING_NONE,
    HOLDING_IN_SUPERVISOR,
    HOLDING_IN_QUEUE, /* the thread has sent itself the signal, which is still blocked */
};

/* A thread's way out of ptap's code, which it goes with its signals blocked. */
struct leaving {
    enum leaving_stage stage;
    enum leaving_patience patience;
    enum holding holding;
    unsigned steps;
    uint64_t mask;       /* the program's own */
    uint64_t resend;     /* signals that came while one was held */
    siginfo_t held;      /* si_signo is 0 if there is none */
    struct machine goal; /* where the thread is to be put when the token comes */
};

/* The reasons for which a thread stops at its system calls. The first four are set and cleared in
   `struct call`; thread_call_stops() derives the others. */
enum {
    CALL_STOPS_FOR_SIGRETURN = 1 << 0, /* it is to go back into the code cache after that call */
    CALL_STOPS_FOR_CLONE = 1 << 1,     /* likewise */
    CALL_STOPS_FOR_WAKEUPS = 1 << 2,   /* an ignored signal may cut its calls short */
    CALL_STOPS_FOR_BORROWING = 1 << 3, /* it traces the process whose memory it shares */
    CALL_STOPS_FOR_PROBES = 1 << 4,
    CALL_STOPS_FOR_LEAVING = 1 << 5,
    CALL_STOPS_FOR_ANNOUNCEMENT = 1 << 6,
    CALL_STOPS_FOR_TIME_LIMIT = 1 << 7,
    CALL_STOPS_FOR_REMAINDER = 1 << 8,
    CALL_STOPS_FOR_USER = 1 << 9,
};

/* The time limit of a call that has been made to start again. It outlasts several entries. */
struct time_limit {
    uint64_t deadline; /* or 0 */
    long number;       /* of the call */
    uint64_t start;    /* of the wait, or 0 if that is not known */
};

struct call {
    enum call_state state;
    long number;         /* of the last call whose entry was seen */
    uint64_t entry_time; /* of the call that the thread is in, or 0 if that was not seen */
    unsigned stops;
    /* The script has not been told of the call's return, since the call will go on. So its next
       entry fires no probe either. */
    bool return_withheld;
    struct time_limit limit;
    unsigned announcements;  /* calls that hooks have announced, and that have not ended */
    unsigned calls_left;     /* how many other calls may come before those are forgotten */
    unsigned calls_for_user; /* at how many more an escorted thread stops: see user_changes.h */
    struct machine put_off;  /* the registers of a call for which an idle one stands in */
};

/* What is known of a thread in its present program. An exec sets all of it to zero. */
struct program_state {
    /* In the thread's register: its own context, its creator's until it first goes on, or 0. */
    uint64_t context;
    struct call call;
    struct leaving leaving;
    uint8_t arrival;           /* how the thread has come here, for when it enters the code cache */
    uint64_t source;           /* and from where */
    bool has_no_signal_frames; /* its stack had none, and no signal has been delivered since */
    bool is_stackless;         /* it has no stack on which to call the trampoline */
    bool is_muted; /* it is a vfork's child with a seccomp filter, and so runs no probes */
    bool was_lent; /* it has had another tracer for a while, and keeps its `old_frames` */
};

/* A thread's own seccomp filters. */
struct thread_filters {
    unsigned mode;    /* SECCOMP_MODE_DISABLED, which is 0, if it has none */
    unsigned version; /* it grows with each change that /proc shows */
    enum {
        RESENDING_UNASKED,
        RESENDING_ALLOWED,
        RESENDING_FORBIDDEN,
    } resending; /* whether they allow SECCOMP_RESENDING, which is asked for many a signal */
};

/* Where a thread was asleep before a pause: since when, and its context switches so far. */
struct sleep {
    uint64_t since, switches;
};

/* For timer.profile, in nanoseconds of the thread's CPU time. */
struct sampling {
    uint64_t paid_until;   /* what the thread uses beyond this earns a sample */
    uint64_t sampled_time; /* that its samples stand for */
    uint64_t due;          /* that the sample stands for which it was interrupted for; or 0 */
};

enum registers_state {
    REGISTERS_UNREAD,
    REGISTERS_READ,
    REGISTERS_CHANGED,
};

struct thread {
    pid_t tid;
    pid_t inner_pid, inner_tid; /* in its own pid namespace; 0 until they are needed */
    struct process *process;
    uint32_t slot; /* or SLOT_PASS_THROUGH */

    enum run_state run;
    enum job_control job_control;
    enum thread_phase phase;
    enum stop_kind stop; /* its last */
    struct program_state program;

    enum registers_state registers;
    struct machine machine;
    int due_signal;      /* to be delivered when it goes on */
    unsigned jobs;       /* that the helper has not answered */
    uint32_t end_probes; /* once it is exiting: the kinds of site to fire, as bits */

    bool interrupt_due;   /* it must be interrupted when it goes on */
    bool was_interrupted; /* so its system call may have been cut short by the supervisor */
    bool missed_writing;  /* it has not stopped since its space was written to */

    struct thread_filters filters;
    struct origins step_origins; /* of its last step */
    struct sleep sleep;
    struct sampling sampling;
};

/* What a feature is told of a stopped thread: see runner/ptrace/events/features.c. */
struct event {
    struct supervisor *supervisor;
    struct thread *thread;
    const siginfo_t *info; /* at a signal's stop */
    enum call_state call;  /* at a call's exit: the state that the call was in */
};

struct watched {
    const char *path;
    uint64_t device, inode;
    uint64_t loader_inode; /* of the loader that it asks for; or 0 */
};

/* A process that was found running. */
struct sighting {
    pid_t pid;
    uint64_t last_try; /* until when ptap tries again to attach; or 0 */
};

struct program_file {
    uint64_t device, inode;
};

/* See runner/ptrace/space/users.h. */
struct turning {
    bool is_possible;
    bool is_awaited;             /* no process has the user of --user yet, so none is served */
    pid_t first;                 /* the first process in which a probe could fire, or 0; */
    struct program_file program; /* and what it was last seen to run */
};

struct supervisor {
    struct run run;
    uint64_t patience;                      /* with a handler, once something waits for it */
    int signals, doorbell, openings, execs; /* descriptors to poll */

    pid_t helper;
    int helper_events, helper_finishing;
    int helper_status; /* from wait(), once it has been reaped */
    bool helper_busy;
    unsigned helper_debts;     /* messages that it has not answered */
    uint64_t helper_deadline;  /* for the next answer */
    struct custody *custody;   /* see runner/ptrace/remote/custody.h */
    struct credentials served; /* of the only processes that may share the commons */
    struct turning turning;
    struct table escorts_explained;

    bool has_started;   /* the probes are in place in all that was there at first */
    bool command_ended; /* it has been reaped, and its end probes have run */
    VECTOR(struct watched) watched;
    held_exec_list held_execs; /* of watched programs, by threads that are not traced */
    VECTOR(struct sighting) sightings;
    unsigned listings_due; /* of the whole roster */
    uint64_t eager_until;

    VECTOR(struct thread *) threads; /* by tid */
    VECTOR(struct thread *) by_slot;
    VECTOR(struct space *) spaces;
    VECTOR(struct loan) loans;
    VECTOR(struct report) postponed; /* heard of in the middle of something else */
    VECTOR(struct report) newborns;  /* new threads whose creator has not reported them yet */
    uint64_t creator_lost;           /* when a thread last died that may have had one to report */
    size_t turn;                     /* among `threads`, when all keep reporting */
    numbers free_slots, free_process_slots;
    uint32_t process_slots; /* that have ever been used */
    uint64_t last_space_id;

    VECTOR(struct object *) objects;
    struct table objects_by_file;
    VECTOR(struct object *) binding_objects; /* whose jobs have children */
    struct binding_job explanation;          /* see unbound.c */
    numbers due_begins;                      /* sites that have been bound, and fire once */
    uint32_t last_image_id;
    int own_image_rank; /* how good a claim the image has that the helper sees */

    numbers trace_sites;
    struct table trace_site_lists;
    struct code_cache_prologue prologue;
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

/* Whether the thread is in a ptrace stop, so that its registers can be read and changed. */
static inline bool is_stopped(const struct thread *thread)
{
    return thread->run >= THREAD_STOPPED && thread->run < THREAD_GONE;
}

static inline bool is_gone(const struct thread *thread)
{
    return thread->run == THREAD_GONE;
}

static inline bool is_exiting(const struct thread *thread)
{
    return thread->phase > PHASE_EXECED;
}

/* Whether the thread is traced, and can still run the program's code. */
static inline bool is_alive(const struct thread *thread)
{
    return !is_gone(thread) && !is_exiting(thread);
}

static inline bool is_leaving(const struct thread *thread)
{
    return thread->program.leaving.stage != LEAVING_NONE;
}

/* Whether the space is to be let go, or has been. */
static inline bool is_releasing(const struct space *space)
{
    return space->life >= SPACE_RELEASE_DUE;
}

static inline void space_ask_release(struct space *space)
{
    if (!is_releasing(space))
        space_transition(space, SPACE_RELEASE_DUE);
}

/* Has each of its threads parked at its next stop, until the main loop has attended to it. */
static inline void space_ask_pause(struct space *space)
{
    space->pausing = space->life != SPACE_RELEASED;
}

/* Until it is told to run, the command of -c is a copy of the supervisor. */
static inline bool space_is_unlaunched(const struct supervisor *supervisor,
                                       const struct space *space)
{
    return space->owner == supervisor->run.target && supervisor->run.launch >= 0;
}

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
