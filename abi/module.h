/* What a module tells the runner about itself: its sites, probes, globals and entry points. */
#ifndef PTAP_ABI_MODULE_H
#define PTAP_ABI_MODULE_H

#include "abi/types.h"

#define PTAP_MAGIC 0x656c756470617470ULL /* "ptapdule" */
#define PTAP_RECIPE_SECTION ".note.ptap" /* see commands/ptap/module/recipe.h */

#define PTAP_HIGHEST_RATE 10000 /* of the samples of a PTAP_SITE_PROFILE, in a second */

#define PTAP_MOST_TALLIED 64 /* sites, in a module with PTAP_NEEDS_TALLIES */

struct ptap_control;

/* An ELF file in which sites were looked for. One whose identity is "" is a pattern of .library, in
   `path`: a library that fits it and is no other object has been missed. */
struct ptap_object {
    const char *path;     /* for messages, and to find running instances of an executable */
    const char *identity; /* binary_identity(): the build id, or a digest if there is none */
    uint32_t executable;  /* 0 for a shared library */
    uint32_t is_fixed;    /* the module is tied to this build, so no other can take its place */
};

/* The symbols by which the kernel itself is found. */
#define PTAP_KERNEL_ANCHOR "init_task"
#define PTAP_PER_CPU_ANCHOR "kstat"

/* A piece of the kernel or of a module that is loaded as one. The symbol `anchor` shows where it
   is. A part without one has no addresses, unless it is a module's per-processor variables. */
struct ptap_kernel_part {
    const char *module;   /* "" for the kernel itself */
    const char *build_id; /* in hexadecimal; NULL if any build will do */
    const char *anchor;
    uint64_t address; /* in the file: of the anchor, or else of the part */
    uint32_t is_per_cpu;
};

/* The processes in which a site fires, among those that are traced. */
struct ptap_scope {
    int64_t pid;         /* process(PID), or 0 */
    uint32_t executable; /* the object that the process must be running, or PTAP_NONE */
};

enum ptap_site_kind {
    PTAP_SITE_BEGIN, /* these three run in the order of `parameter`, then of the table */
    PTAP_SITE_END,
    PTAP_SITE_ERROR,
    PTAP_SITE_TIMER,     /* every `parameter` nanoseconds, give or take up to `spread` */
    PTAP_SITE_ENTRY,     /* at `address`, once a call: a loop back to it does not fire */
    PTAP_SITE_STATEMENT, /* each time that the instruction at `address` is about to run */
    PTAP_SITE_RETURN,    /* when the call that entered at `address`, with code in `ranges`, returns.
                            The registers are those at its return instruction: the stack pointer is
                            what it was at the entry. The program counter is the return address. */
    PTAP_SITE_PROCESS_BEGIN,
    PTAP_SITE_PROCESS_END,
    PTAP_SITE_THREAD_BEGIN,
    PTAP_SITE_THREAD_END,
    PTAP_SITE_SYSCALL,
    PTAP_SITE_SYSCALL_RETURN,
    /* In the kernel's part number `parameter`, at `address`, or at `function` if that is 0. A
       return is as a PTAP_SITE_RETURN, and `spread` calls may be awaited at once. */
    PTAP_SITE_KPROBE,
    PTAP_SITE_KPROBE_RETURN,
    PTAP_SITE_ITRACE,  /* before every instruction */
    PTAP_SITE_BTRACE,  /* before the first instruction after a taken branch, call or return */
    PTAP_SITE_PROFILE, /* in a running thread, every `parameter` nanoseconds of its CPU time */
    /* In each thread as it exits, or else once the run has stopped: the one kind of event that
       fires in PTAP_PHASE_STOPPING. The thread's system call, if it is in one, can be read. */
    PTAP_SITE_THREAD_FINAL,
    PTAP_SITE_DATA, /* after an access to `parameter` bytes at `address`: see abi/watchpoints.h */
    /* Of the file `name`, to which they give the permissions in `spread`. The handler of a read
       gives at most `parameter` bytes. */
    PTAP_SITE_PROCFS_READ,
    PTAP_SITE_PROCFS_WRITE,
    PTAP_SITE_INPUT,   /* for each line of standard input; or each byte, if `parameter` is 1 */
    PTAP_SITE_SUMMARY, /* when the runner asks, and after the end probes; in order, as those run */
    /* The kernel's tracepoint `name`, of the system `provider`, in the module `format` or NULL. */
    PTAP_SITE_TRACEPOINT,
    /* As PTAP_SITE_DATA, in the kernel: at the symbol `function`, or if that is "" at `address`. */
    PTAP_SITE_KERNEL_DATA,
    PTAP_SITE_PERF, /* see abi/kernel/perf.h */
    /* Netfilter's hook `spread` of the protocol family `address`, at the priority `parameter`. */
    PTAP_SITE_NETFILTER,
    PTAP_SITE_KINDS
};

/* Those that fire anywhere in the kernel's own code, in any task. Their handlers cannot sleep. */
#define PTAP_KERNEL_KINDS                                                                          \
    (1U << PTAP_SITE_KPROBE | 1U << PTAP_SITE_KPROBE_RETURN | 1U << PTAP_SITE_TRACEPOINT |         \
     1U << PTAP_SITE_KERNEL_DATA | 1U << PTAP_SITE_PERF | 1U << PTAP_SITE_NETFILTER)

static inline bool ptap_kind_is_in_kernel(unsigned kind)
{
    return PTAP_KERNEL_KINDS >> kind & 1;
}

/* Those that the front end fires, through abi/control.h. */
#define PTAP_FED_KINDS                                                                             \
    (1U << PTAP_SITE_PROCFS_READ | 1U << PTAP_SITE_PROCFS_WRITE | 1U << PTAP_SITE_INPUT)

enum ptap_site_flag {
    PTAP_SITE_GO = 1, /* Go code: the stack can move, and PTAP_GOROUTINE holds the goroutine */
    PTAP_SITE_MARKER = 2,
    PTAP_SITE_TRACE = 4,    /* `parameter` counts its arguments; `spread` is 1 if it has strings */
    PTAP_SITE_INTERNAL = 8, /* it serves another site, as for @entry: live control leaves it on */
    PTAP_SITE_CHOSEN = 16,  /* ITRACE and BTRACE: only in threads that have been switched on */
    PTAP_SITE_LOOP_HEAD = 32, /* a STATEMENT that fires when it is fallen into, not jumped to */
    PTAP_SITE_UNNAMED = 64,   /* a wildcard found it, so the run goes on if it cannot be patched */
    PTAP_SITE_ONE_CALL = 128, /* SYSCALL and SYSCALL_RETURN: only for the number in `parameter` */
    PTAP_SITE_MAY_BE_LATE = 4096, /* PROFILE: its handler may run after the thread has gone on */
    PTAP_SITE_AT_ENTRY = 8192,    /* KPROBE: it is on a function's first instruction */
};

/* How a site that was bound at run time gets one value: see runtime/values/access.h. */
struct ptap_fetch {
    const char *code;
    uint64_t start;
};

/* One event that runs one handler. Sites at one address run by kind, then in table order. */
struct ptap_site {
    void (*handler)(struct ptap_context *context);
    uint16_t kind, flags;
    uint32_t probe;
    uint32_t scope, object; /* PTAP_NONE where they do not apply */
    uint64_t address;
    uint32_t first_range, range_count; /* ENTRY and RETURN: the function's code, cold parts too */
    int64_t parameter, spread;
    const char *point;    /* pp() */
    const char *function; /* ppfunc(), or "" */
    const void *data;     /* the generated code's own */
    /* A marker's uint16_t in the object, which is 1 higher while the site is armed; or 0. */
    uint64_t semaphore;
    /* A marker's provider and name, or a trace site's file, line and format; otherwise NULL.
       The site of an .inexact has its reason in `format`. */
    const char *provider, *name, *format;
    /* The runner sets the rest, if the module has patterns. */
    const struct ptap_fetch *fetches; /* by slot, for a site that it has bound; otherwise NULL */
    uint32_t number, pattern; /* its index; and that of the pattern, for a site that it has bound */
};

/* Whether the stack pointer is what it was when the site's function was entered. */
static inline bool ptap_site_has_entry_stack(const struct ptap_site *site)
{
    return site->kind == PTAP_SITE_ENTRY || site->kind == PTAP_SITE_RETURN ||
           site->flags & PTAP_SITE_AT_ENTRY;
}

enum ptap_pattern_flag {
    PTAP_PATTERN_UNBOUND = 1, /* the module was built with no site for it */
    PTAP_PATTERN_OPTIONAL = 2,
    PTAP_PATTERN_SUFFICIENT = 4, /* where it has sites, the later ranks of its choice have none */
    PTAP_PATTERN_NAMES_FILE = 8, /* so a new build of that file is expected to have sites too */
    PTAP_PATTERN_ANY_PROGRAM = 16,
};

/* A probe point, which the runner binds to the files that the module was not built with. Each site
   that it finds there takes its handler and probe from a model. */
struct ptap_pattern {
    const char *
        files; /* a pattern of .library, if there is an owner; else a path, or "" for any program */
    const char *owner; /* how pp() starts before .library, or "" */
    const char *known; /* the numbers of the objects that have been searched for it, with spaces */
    const char *request; /* see translator/binding.h */
    uint32_t scope, flags;
    uint32_t choice, rank; /* of an alternative in a list with `!`; or zeros */
    uint32_t first_model, model_count;
};

/* Rows of a count for each site. The first contexts have a row each, which they add to without an
   atomic instruction; the others share the rest. */
struct ptap_hits {
    uint64_t *counts;
    uint32_t row_length, own_rows, shared_rows;
};

/* A probe point as the script has it, with its condition; it may have many sites. */
struct ptap_probe {
    const char *name;     /* pn() */
    const char *location; /* "file:line:column" */
    uint32_t conditional;
};

/* Arming. A handler that makes a condition true sets `enabled` and `wanted`, makes a full fence,
   and, if it then sees `disarmed`, calls ptap_host_arm() once it holds no lock. The runner clears
   `wanted` now and then; if both stay clear it sets `disarmed`, fences, looks at `enabled` again
   and removes the sites. A handler that changes `address` calls ptap_host_arm() likewise. */
struct ptap_probe_state {
    uint32_t enabled, wanted, disarmed;
    uint32_t placed;  /* kernel host: a traced process has been given one of its uprobes */
    uint64_t address; /* to which a movable watchpoint is to go */
    uint64_t hits, cycles, least_cycles, most_cycles; /* kept only with PTAP_NEEDS_TIMING */
};

enum ptap_global_type {
    PTAP_GLOBAL_LONG,
    PTAP_GLOBAL_STRING,
};

/* A scalar global that can be set from outside. `set` uses the argument of its type. */
struct ptap_global {
    const char *name;
    uint32_t type;
    void (*set)(struct ptap_context *context, int64_t number, const char *string);
    const void *storage; /* only the module reads this and the next */
    uint32_t is_sharded;
};

enum ptap_phase {
    PTAP_PHASE_STARTING, /* begin probes run */
    PTAP_PHASE_RUNNING,  /* only now do events run their handlers */
    PTAP_PHASE_STOPPING, /* after exit(), a fatal error or a signal */
    PTAP_PHASE_ENDING,   /* end or error probes run */
};

/* Why a run has failed: errors have passed MAXERRORS, or skips MAXSKIPPED. */
enum ptap_failure {
    PTAP_FAILURE_OTHER = 1,
    PTAP_FAILURE_OVERFLOW = 2, /* an array was full, which leaves what it holds worth showing */
};

/* The host tests `phase` before it calls a handler. */
struct ptap_status {
    uint32_t phase;
    uint32_t failed;            /* bits of enum ptap_failure */
    uint64_t errors;            /* reported by a PTAP_RECORD_ERROR */
    uint64_t suppressed_errors; /* under --suppress-handler-errors */
    uint64_t skipped;           /* hits that gave up waiting for a lock */
    /* The numbers of the summary that the runner has last asked for, and of the last to start. */
    uint32_t summary_wanted, summary;
    uint32_t summary_is_cut;
};

static inline bool ptap_kind_may_fire(const struct ptap_status *status, unsigned kind)
{
    uint32_t phase = __atomic_load_n(&status->phase, __ATOMIC_RELAXED);
    return phase == PTAP_PHASE_RUNNING ||
           (kind == PTAP_SITE_THREAD_FINAL && phase == PTAP_PHASE_STOPPING &&
            !__atomic_load_n(&status->failed, __ATOMIC_RELAXED));
}

/* Whether it comes upon a thread wherever that is, which may be in a system call. */
static inline bool ptap_kind_finds_call(unsigned kind)
{
    return kind == PTAP_SITE_PROCESS_BEGIN || kind == PTAP_SITE_THREAD_BEGIN ||
           kind == PTAP_SITE_THREAD_FINAL;
}

/* The owner is a context's `id`, or 0. The runner frees the locks of a thread that has died. */
struct ptap_lock {
    uint32_t owner;
} __attribute__((aligned(64)));

enum ptap_need {
    PTAP_NEEDS_UNWIND = 1,        /* each mapping's unwind table */
    PTAP_NEEDS_SYMBOLS = 2,       /* each mapping's symbol table */
    PTAP_NEEDS_LINES = 4,         /* each mapping's line table */
    PTAP_NEEDS_SYSTEM = 8,        /* PTAP_RECORD_SYSTEM is to be obeyed */
    PTAP_NEEDS_TIMING = 16,       /* -t */
    PTAP_NEEDS_VECTORS = 32,      /* a handler reads vector or floating-point registers */
    PTAP_NEEDS_EXECNAME = 64,     /* a handler asks for the thread's name */
    PTAP_NEEDS_IMAGE = 128,       /* the mappings, even with none of their tables */
    PTAP_NEEDS_DISASSEMBLY = 256, /* a handler asks for an instruction's text */
    PTAP_NEEDS_FILES = 512,       /* PTAP_RECORD_SWITCH_FILE is to be obeyed */
    PTAP_NEEDS_CALLS = 1024,      /* it has embedded C that may make system calls of its own */
    PTAP_NEEDS_CPU_TIME = 2048,   /* a handler reads its thread's CPU clock */
    PTAP_NEEDS_KIN = 1 << 15, /* a handler asks for a parent or a group, which others can change */
    PTAP_NEEDS_TALLIES =
        1 << 16, /* its ITRACE and BTRACE handlers take weights: see user/tally.h */
};

/* A module defines one, named ptap_module, with default visibility. */
struct ptap_module {
    uint64_t magic, version; /* every ptap looks for these two here, so they must never move */
    uint64_t context_size;   /* of struct ptap_context, which starts zeroed but for its host part */
    uint64_t stack_size;     /* the most that a handler can need */
    uint64_t heap_size;      /* the most that ptap_host_allocate() is to give out */
    uint32_t object_count, scope_count, range_count, site_count;
    uint32_t probe_count, global_count, lock_count;
    uint32_t needs;
    const struct ptap_object *objects;
    const struct ptap_scope *scopes;
    const struct ptap_range *ranges;
    const struct ptap_site *sites;
    const struct ptap_probe *probes;
    struct ptap_probe_state *probe_states;
    const struct ptap_global *globals;
    struct ptap_lock *locks;
    struct ptap_status *status;
    /* Runs first: gives globals their initial values and evaluates every condition. A global's
       `set` evaluates again those that read it. */
    void (*start)(struct ptap_context *context);
    /* For any idle context, beside running handlers. False if it is invalid, or found no lock. */
    bool (*control)(struct ptap_context *context, struct ptap_control *request);
    /* For any idle context, after the sites of a summary that the runner has asked for. */
    void (*end_summary)(struct ptap_context *context);
    /* If there are patterns, the runner moves the sites and their counts to where more fit. It then
       changes `sites`, `site_count` and what `hits` points to. */
    const struct ptap_hits *hits;
    const struct ptap_pattern *patterns;
    const struct ptap_site *models;
    uint32_t pattern_count, model_count;
    /* Thousands of sites would take the C compiler seconds, so a module of the user runtime may
       have them as plain data. Each pointer in `sites` is then a number, which the runner replaces:
       0 for NULL, or one more than an offset in `site_strings` or an index in `site_pointers`. */
    const char *site_strings; /* NULL unless that is so */
    const void *const *site_pointers;
    const struct ptap_kernel_part *kernel_parts;
    uint32_t kernel_part_count;
};

#endif
