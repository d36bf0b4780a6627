/* All that the supervisor knows: the traced threads, their processes, and the address spaces that
   they run in. A space has several processes if they share memory, as after a vfork. */
#ifndef PTAP_RUNNER_PTRACE_THREADS_TRACEES_H
#define PTAP_RUNNER_PTRACE_THREADS_TRACEES_H

#include "binary/elf/loaded.h"
#include "machine/ptrace/contexts.h"
#include "runner/codecache/block.h"
#include "runner/patch/mapping/mapping.h"
#include "runner/ptrace/threads/machine_frames.h"
#include "runner/ptrace/threads/perf_events.h"
#include "runner/ptrace/threads/reports.h"
#include "runner/ptrace/threads/states.h"
#include "runner/ptrace/threads/stops.h"
#include "runner/ptrace/threads/tenant.h"
#include "support/clock.h"
#include "support/digest.h"
#include "support/table.h"

#define BIT(signal) (1ULL << ((signal)-1))
/* The signals that instructions raise. Raised while it is blocked, one costs the program its
   handler. */
#define FORCED (BIT(SIGILL) | BIT(SIGTRAP) | BIT(SIGBUS) | BIT(SIGFPE) | BIT(SIGSEGV))
/* What a stop at a system call has in place of a signal. */
#define SYSCALL_STOP (SIGTRAP | 0x80)

/* What a tallied block counts. */
struct block_stretch {
    uint32_t offset; /* of the block */
    struct ptap_stretch stretch;
    uint64_t lasting_entry; /* 0 unless the block stays for all of its generation */
};

struct code_cache {
    struct table blocks; /* offsets, by the address in the program */
    struct origins origins[2];
    VECTOR(struct block_stretch) stretches[2];
    unsigned half;
    uint32_t used; /* of that half */
    uint32_t exit_count;
    uint32_t generation; /* no other space has had it */
    bool has_read_map;   /* since it was started */
    bool can_trust;      /* its threads have been told which code that is */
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

/* What one tenant has in one space. */
struct tenancy {
    enum tenancy_state state;
    bool has_commons; /* a secondary's is mapped there */
    uint64_t parting_since;
    enum space_binding binding;
    uint64_t binding_since;
    struct text preempted; /* by pattern: an earlier alternative takes its place here */
    const struct ptap_image *image;
    uint32_t executable; /* its index among the module's objects, or PTAP_NONE */
};

/* Which system calls the armed probes want: a bit for each enum ptap_call_side. */
struct call_selection {
    uint8_t of_all, of_any, by_number[PTAP_CALL_NUMBERS + 1];
};

/* See runner/ptrace/syscalls/generated.h. */
enum generated_code {
    GENERATED_UNSEARCHED,
    GENERATED_HAS_NO_CALLS,
    GENERATED_HAS_NET,
    /* These two are final. */
    GENERATED_NEVER_CALLS,
    GENERATED_MAY_CALL,
};

/* For the probes on system calls: see runner/ptrace/syscalls/call_watch.h. */
struct space_calls {
    struct call_selection selection; /* for hooks; empty where there are to be none */
    bool stop;                       /* its threads stop at every call */
    bool is_refused;                 /* it cannot have the commons, and so has no hooks */
    bool has_bare_sigreturn;         /* threads stop at their calls while in signal handlers */
    bool are_described;              /* its processes may have tables of sites */
    enum generated_code generated;
    unsigned searches;
    struct ptap_range net;      /* see runner/ptrace/signals/net.h; or zeros */
    uint64_t generated_address; /* of code that may make calls */
};

/* See runner/ptrace/remote/watchpoints.h. */
struct watchpoint {
    uint8_t tag; /* of its tenant */
    bool reads;
    uint8_t length;
    uint32_t site;
    uint64_t address;
    uint64_t value; /* as last seen */
};

typedef VECTOR(struct watchpoint) watchpoint_list;

/* What one of a thread's debug registers covers. */
struct span {
    struct watchpoint watchpoint;
    struct perf_ring ring;
};

/* One for which the handler is yet to run. */
struct due_access {
    struct watchpoint watchpoint; /* with the value after it */
    uint64_t before;
};

struct space {
    struct supervisor *supervisor;
    pid_t owner; /* the process that it was made for */
    enum space_kind kind;
    enum space_life life;
    pid_t loading_thread; /* which waits in the loader for an update; or 0 */
    pid_t lone_thread;    /* which is to be parked though there is no pause; or 0 */
    int memory;           /* /proc/TID/mem, or -1 */
    uint64_t id;
    struct digest user_seen;         /* see users_may_have_changed() */
    uint64_t start;                  /* when it came to be traced */
    uint64_t cpu_time;               /* its owner's, at the last review */
    size_t reviews_due, review_turn; /* one for each thread, since that last changed */
    tenant_set walls_seen;           /* those that have looked at its confinement since then */
    VECTOR(struct thread *) threads;
    struct loaded_map map;
    uint64_t library_size, next_map_reading; /* see samples.c */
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
    watchpoint_list watchpoints;
    struct tenancy tenancies[PTAP_MOST_TENANTS];
    struct space_calls calls;
    tenant_set traces_syscalls; /* those that have a probe on system calls armed for it */
    bool loaded;                /* the primary's commons is mapped there */
    bool pausing;               /* its threads are parked as they stop */
    bool update_due;            /* its patches may not be what they should be */
    bool update_waits;          /* that update needs a parked thread, and found none */
    bool map_changed;           /* `map` may be out of date */
    bool files_changed;         /* likewise, but only by what the loader has done */
    bool filters_changed;       /* a seccomp filter has appeared that no hook announced */
    bool has_changed_user;      /* so it must not keep the commons */
    bool is_to_be_escorted;     /* its release is to leave it traced */
    char *reason_to_unhook;     /* likewise, with its system calls seen by stops; or NULL */
    bool is_being_replaced;     /* it was seized in an exec, for the program that is to come */
    bool has_remainder_code;    /* this run has written that code there: see transfers.c */
};

enum seccomp_purpose {
    SECCOMP_TRACING,
    SECCOMP_LOCKING, /* keeping the commons out of locked memory */
    SECCOMP_RESTARTING,
    SECCOMP_RESENDING,  /* a held signal, by the thread itself */
    SECCOMP_CONNECTING, /* see handover.c */
    SECCOMP_ASKING,     /* see sockets.c */
    SECCOMP_IGNORING,   /* see summons.c */
    SECCOMP_TIMING,     /* see samplers.c */
    SECCOMP_PURPOSES
};

/* A process's seccomp filters, as far as they were seen on their way in. */
struct filtering {
    bool any;              /* it has some, seen or not */
    bool is_accounted_for; /* any that was not seen is inherited from ptap */
    unsigned seen;
    bool forbids[SECCOMP_PURPOSES];
};

/* See runner/ptrace/signals/summons.h. */
struct summoning {
    int signal;          /* for its present program; or 0 */
    uint64_t sent;       /* the signals that have been used, as bits */
    uint64_t ignored;    /* those of them that ptap has had it ignore */
    uint64_t next_check; /* when to ask again whether any can be sent */
};

struct process {
    pid_t pid;
    struct space *space;
    uint32_t slot; /* or PTAP_NONE */
    unsigned thread_count;
    unsigned running_count; /* the threads that have not begun to exit, detached ones too */
    tenant_set in_target_set;
    tenant_set end_due;  /* those for which some thread of its present program has begun */
    tenant_set excluded; /* those that have probes in its memory, but not for it */
    bool was_served;     /* before it came to be escorted */
    struct filtering filtering;
    uint64_t caught_signals; /* as last seen */
    uint64_t wakeups_until;  /* see wakeups.c */
    struct summoning summons;
    numbers idle_timers;    /* of samplers, which are yet to be deleted */
    bool has_been_searched; /* for the timers of a ptap that was killed */
    int64_t uncounted_time; /* that threads with timers have used beyond their samples */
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
    uint64_t expiry;   /* the time of its earliest among the supervisor's, or 0 */
};

/* When the supervisor is to look at a thread's time limit. */
struct expiry {
    uint64_t time;
    pid_t tid;
};

/* Why one thread stops at its calls for the probes' sake, though its space has hooks. */
struct call_sight {
    unsigned sigreturns; /* that are to come, and have no hooks */
    bool awaits_end;
    bool is_in_sigreturn;
    bool is_skipped; /* an idle call stands in for it */
    long skipped_result;
};

struct call {
    enum call_state state;
    long number;         /* of the last call whose entry was seen */
    uint64_t entry_time; /* of the call that the thread is in, or 0 if that was not seen */
    unsigned stops;
    bool is_repeated; /* the next entry is that of a call which goes on, and fires no probe */
    tenant_set told;  /* those that had probes on system calls when the thread last went on */
    struct call_sight sight;
    struct time_limit limit;
    unsigned announcements;  /* calls that hooks have announced, and that have not ended */
    unsigned calls_left;     /* before those, and what `sight` awaits, are given up */
    unsigned calls_for_user; /* at how many more an escorted thread stops: see user_changes.h */
    struct machine put_off;  /* the registers of a call for which an idle one stands in */
};

/* For whoever has just made the thread stop at its calls until a certain one comes. That may never
   be, as when a signal handler comes first and leaves by longjmp. */
static inline void call_begin_countdown(struct call *call)
{
    call->calls_left = 1000;
}

/* At each call's entry. */
static inline void call_count_down(struct call *call)
{
    if (call->calls_left && !--call->calls_left)
        call->announcements = call->sight.sigreturns = call->sight.awaits_end = 0;
}

/* What is known of a thread in its present program. An exec sets all of it to zero. */
struct program_state {
    /* In the thread's register: its own context, its creator's until it first goes on, or 0. */
    uint64_t context;
    struct call call;
    struct leaving leaving;
    tenant_set begun;          /* those whose begin probes have fired for it */
    tenant_set had_final;      /* those whose process.thread.final has */
    tenant_set unsettled;      /* those that are parting, and whose code it may still be in */
    uint8_t arrival;           /* how the thread has come here, for when it enters the code cache */
    uint64_t source;           /* and from where */
    bool has_no_signal_frames; /* its stack had none, and no signal has been delivered since */
    bool has_net;
    struct ptap_range net; /* the last that it had */
    bool is_stackless;     /* it has no stack on which to call the trampoline */
    bool is_muted;         /* it is a vfork's child with a seccomp filter, and so runs no probes */
    tenant_set keeps_old_frames; /* those for which it was traced before it was lent */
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

/* See runner/ptrace/remote/samplers.h. */
struct sampler {
    enum {
        SAMPLER_NONE,
        SAMPLER_EVENT,  /* a perf event that summons the thread */
        SAMPLER_COPIES, /* one that copies its registers and stack, and lets it go on */
        SAMPLER_TIMER,  /* a timer in the process, which summons the thread */
    } kind;
    uint64_t period;       /* that was asked for, in nanoseconds of the thread's CPU time; or 0 */
    uint64_t sampled_time; /* that its samples stand for */
    bool has_fired;
    unsigned stops;
    int timer;
    int64_t counted_until; /* on the thread's CPU clock, by a timer's samples */
    struct perf_ring ring;
    size_t copy_size;
    struct machine machine;   /* for the registers that no copy has */
    struct perf_ring lookout; /* summons a thread with a SAMPLER_COPIES when it maps code */
    /* For a timer's late samples. */
    struct text kept;
    bool has_sizes;
    int sizes; /* a descriptor of its /proc/TID/statm */
    uint64_t size_without_data;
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
    uint32_t slot;     /* or SLOT_PASS_THROUGH */
    uint32_t position; /* among its space's threads */
    struct machine_keys keys;

    enum run_state run;
    enum job_control job_control;
    enum thread_phase phase;
    enum stop_kind stop; /* its last */
    struct program_state program;

    enum registers_state registers;
    struct machine machine;
    int due_signal;                      /* to be delivered when it goes on */
    uint16_t jobs_of[PTAP_MOST_TENANTS]; /* that their helpers have not answered */
    tenant_set served_by;                /* those that have had jobs since it last had none */
    uint32_t end_probes; /* once it is exiting: the kinds of site to fire, as bits */

    bool interrupt_due;   /* it must be interrupted when it goes on */
    bool was_interrupted; /* so its system call may have been cut short by the supervisor */
    bool is_expected, owes_report; /* see reports.c */
    uint64_t expected_until;
    uint64_t lone_writings; /* the supervisor's, when it last went on */
    bool missed_writing;    /* it has not stopped since its space was written to */

    struct thread_filters filters;
    struct origins step_origins; /* of its last step */
    struct sleep sleep;
    struct sampler sampler;
    VECTOR(struct span) spans;
    VECTOR(struct due_access) accesses;
    bool is_before_access; /* it has stopped for those, and has yet to make them */
};

/* What a feature is told of a stopped thread: see runner/ptrace/events/features.c. */
struct event {
    struct supervisor *supervisor;
    struct thread *thread;
    const siginfo_t *info; /* at a signal's stop */
    enum call_state call;  /* at a call's exit: the state that the call was in */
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
    struct tenant *tenants[PTAP_MOST_TENANTS]; /* by number; or NULL */
    const struct module *module;               /* the primary's, as is the next */
    struct commons *commons;
    unsigned secondaries_admitted;

    uint64_t patience;               /* with a handler, once something waits for it */
    int signals, doorbell, listener; /* descriptors to poll */
    bool has_callers;                /* at the listener */
    struct descriptors inherited;    /* descriptors of the primary's front end */

    struct credentials served; /* of the only processes that may share a commons */
    struct walls sandbox;      /* of the first process that was attached to, */
    bool has_sandbox;          /* if any has been */
    struct turning turning;

    VECTOR(struct thread *) threads; /* by tid */
    VECTOR(struct thread *) by_slot;
    VECTOR(struct space *) spaces;
    VECTOR(struct loan) loans;
    VECTOR(struct report) postponed; /* heard of in the middle of something else */
    VECTOR(struct report) newborns;  /* new threads whose creator has not reported them yet */
    uint64_t creator_lost;           /* when a thread last died that may have had one to report */
    struct asking asking;
    VECTOR(struct expiry) expiries; /* the earliest last; a call may have ended since */
    numbers free_slots, free_process_slots;
    uint32_t process_slots; /* that have ever been used */
    uint64_t last_space_id;

    VECTOR(struct object *) objects;
    struct table objects_by_file;

    struct tenant *tracing_tenant; /* the one that has itrace or btrace sites, or NULL */
    numbers trace_sites;
    struct table trace_site_lists, instruction_texts; /* that are in its commons */
    struct table trusted_lists;                       /* that are in the primary's */
    uint32_t last_generation;
    struct code_cache_prologue prologue;
    struct origins prologue_origins;
    struct text prologue_bytes;

    uint64_t arming;        /* counts the changes to which sites are wanted, from 1 */
    bool rung;              /* a handler may have asked for something */
    uint32_t keeping_epoch; /* the last that was given out: see runner/ptrace/keeping.c */

    uint64_t pauses;
    uint64_t lone_writings; /* see runner/ptrace/attach/lone.h */
    uint64_t next_parting;  /* when to look again at the spaces that a tenant is leaving; or 0 */
    struct pids copied;     /* the threads that may have late samples */
    uint64_t next_collecting;
};

/* Declares `item`, which is each tenant of the set in turn. */
#define TENANT_EACH(item, supervisor, set)                                                         \
    for (struct tenant * (item) = next_tenant(supervisor, set, 0); (item);                         \
         (item) = next_tenant(supervisor, set, (item)->number + 1))

static inline struct tenant *next_tenant(const struct supervisor *supervisor, unsigned set,
                                         unsigned number)
{
    for (; number < PTAP_MOST_TENANTS; number++)
        if (set >> number & 1 && supervisor->tenants[number])
            return supervisor->tenants[number];
    return NULL;
}

static inline struct tenant *primary_of(const struct supervisor *supervisor)
{
    return supervisor->tenants[0];
}

static inline tenant_set running_tenants(const struct supervisor *supervisor)
{
    tenant_set running = 0;
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        running |= is_running(&tenant->run) ? tenant->bit : 0;
    return running;
}

/* Those whose probes are being placed or are in place. */
static inline tenant_set probing_tenants(const struct supervisor *supervisor)
{
    tenant_set found = 0;
    TENANT_EACH (tenant, supervisor, running_tenants(supervisor))
        found |= tenant->stage != TENANT_BEGINNING ? tenant->bit : 0;
    return found;
}

static inline tenant_set space_tenants_between(const struct space *space, enum tenancy_state first,
                                               enum tenancy_state last)
{
    tenant_set found = 0;
    for (unsigned number = 0; number < PTAP_MOST_TENANTS; number++)
        if (space->tenancies[number].state >= first && space->tenancies[number].state <= last)
            found |= 1U << number;
    return found;
}

/* Those for which the space is traced. The last of them stays on while the space is let go. */
static inline tenant_set space_tenants(const struct space *space)
{
    return space_tenants_between(space, TENANCY_JOINING, TENANCY_ACTIVE);
}

/* Those of them whose probes may be placed. */
static inline tenant_set space_active(const struct space *space)
{
    return space_tenants_between(space, TENANCY_STARTING, TENANCY_ACTIVE);
}

static inline tenant_set space_tenants_in(const struct space *space, enum tenancy_state state)
{
    return space_tenants_between(space, state, state);
}

/* Whether the tenant's commons is in the space, once that is loaded. The primary's always is. */
static inline bool space_has_commons(const struct space *space, const struct tenant *tenant)
{
    return !tenant->number || space->tenancies[tenant->number].has_commons;
}

static inline bool has_code_cache(const struct supervisor *supervisor, const struct space *space)
{
    return supervisor->tracing_tenant && space_has_commons(space, supervisor->tracing_tenant);
}

static inline bool has_jobs(const struct thread *thread)
{
    unsigned any = 0;
    for (unsigned number = 0; number < PTAP_MOST_TENANTS; number++)
        any |= thread->jobs_of[number];
    return any;
}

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

static inline bool is_to_be_parked(const struct thread *thread)
{
    return thread->process->space->pausing || thread->process->space->lone_thread == thread->tid;
}

/* Until it is told to run, the command of -c is a copy of the supervisor. */
static inline bool space_is_unlaunched(const struct supervisor *supervisor,
                                       const struct space *space)
{
    const struct run *run = &primary_of(supervisor)->run;
    return space->owner == run->target && run->launch >= 0;
}

/* A thread has one slot in every commons, unless that of a secondary has too few. */
static inline uint32_t tenant_slot(const struct tenant *tenant, const struct thread *thread)
{
    return thread->slot < tenant->slot_limit &&
                   thread->process->slot < tenant->run.commons->slot_count
               ? thread->slot
               : SLOT_PASS_THROUGH;
}

/* The slots that are or have been in use, the helper's too. */
static inline uint32_t tenant_slot_count(const struct tenant *tenant)
{
    size_t count = tenant->supervisor->by_slot.count;
    return count < SLOT_FIRST_FREE      ? SLOT_FIRST_FREE
           : count < tenant->slot_limit ? count
                                        : tenant->slot_limit;
}

/* Declares `slot`, which is each of the tenant's slots that may have a request in turn. */
#define ASKER_EACH(slot, tenant)                                                                   \
    for (uint32_t(slot) = next_asker(tenant, 0); (slot) != PTAP_NONE;                              \
         (slot) = next_asker(tenant, (slot) + 1))

static inline uint32_t next_asker(const struct tenant *tenant, uint32_t slot)
{
    for (uint32_t count = tenant_slot_count(tenant); slot < count; slot = (slot | 63) + 1) {
        uint64_t bits = SHARED_GET(tenant->run.commons->host->askers[slot / 64]) >> slot % 64;
        if (bits)
            return slot + __builtin_ctzll(bits) < count ? slot + __builtin_ctzll(bits) : PTAP_NONE;
    }
    return PTAP_NONE;
}

static inline struct ptap_context *tenant_context(const struct tenant *tenant,
                                                  const struct thread *thread)
{
    return commons_context(tenant->run.commons, tenant_slot(tenant, thread));
}

static inline struct ptap_thread *tenant_thread(const struct tenant *tenant,
                                                const struct thread *thread)
{
    return ptap_thread(tenant_context(tenant, thread));
}

static inline struct ptap_process *tenant_process(const struct tenant *tenant,
                                                  const struct process *process)
{
    const struct commons *commons = tenant->run.commons;
    return &commons->processes[process->slot < commons->slot_count ? process->slot
                                                                   : SLOT_PASS_THROUGH];
}

/* NULL unless there are probes that are tallied. */
static inline struct ptap_tally *tally_of(const struct supervisor *supervisor,
                                          const struct thread *thread)
{
    const struct tenant *tenant = supervisor->tracing_tenant;
    struct ptap_tally *tallies = tenant ? tenant->run.commons->tallies.by_slot : NULL;
    return tallies ? &tallies[tenant_slot(tenant, thread)] : NULL;
}

/* These two are in the primary's commons, where the trampoline and ptap's own hooks look. */
static inline struct ptap_thread *shared_thread(const struct supervisor *supervisor,
                                                const struct thread *thread)
{
    return ptap_thread(commons_context(supervisor->commons, thread->slot));
}

static inline struct ptap_process *shared_process(const struct supervisor *supervisor,
                                                  const struct process *process)
{
    return tenant_process(primary_of(supervisor), process);
}

static inline uint64_t patience_with_clones(const struct supervisor *supervisor)
{
    return supervisor->patience / 5;
}

#endif
