/* What a module tells the runner about itself, and the records that it sends. The runner knows a
   script through this file alone. Any change here makes a new version (support/version.h). */
#ifndef PTAP_RUNTIME_ABI_H
#define PTAP_RUNTIME_ABI_H

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#endif

#define PTAP_MAGIC 0x656c756470617470ULL /* "ptapdule" */
#define PTAP_RECIPE_SECTION ".note.ptap" /* see cli/recipe.h */
#define PTAP_NONE 0xffffffffU            /* in the place of an index */

struct ptap_context;

/* An ELF file in which sites were looked for. One whose identity is "" is a pattern of .library, in
   `path`: a library that fits it and is no other object has been missed. */
struct ptap_object {
    const char *path;     /* for messages, and to find running instances of an executable */
    const char *identity; /* binary_identity(): the build id, or a digest if there is none */
    uint32_t executable;  /* 0 for a shared library */
};

/* The processes in which a site fires, among those that are traced. */
struct ptap_scope {
    int64_t pid;         /* process(PID), or 0 */
    uint32_t executable; /* the object that the process must be running, or PTAP_NONE */
};

/* Addresses are an object's own, as linked: add the load bias. */
struct ptap_range {
    uint64_t start, end;
};

enum ptap_site_kind {
    PTAP_SITE_BEGIN, /* these three run in the order of `parameter`, then of the table */
    PTAP_SITE_END,
    PTAP_SITE_ERROR,
    PTAP_SITE_TIMER,     /* every `parameter` nanoseconds, give or take up to `spread` */
    PTAP_SITE_ENTRY,     /* at `address`, once a call: a loop back to it does not fire */
    PTAP_SITE_STATEMENT, /* each time that the instruction at `address` is about to run */
    PTAP_SITE_RETURN,    /* when the call that entered at `address`, with code in `ranges`, returns.
                            The registers are those at its `ret`: the stack pointer is what it was
                            at the entry. The program counter is the return address. */
    PTAP_SITE_PROCESS_BEGIN,
    PTAP_SITE_PROCESS_END,
    PTAP_SITE_THREAD_BEGIN,
    PTAP_SITE_THREAD_END,
    PTAP_SITE_SYSCALL,
    PTAP_SITE_SYSCALL_RETURN,
    PTAP_SITE_KPROBE, /* at the kernel's `function`; the registers are the kernel's */
    PTAP_SITE_KPROBE_RETURN,
    PTAP_SITE_ITRACE,  /* before every instruction */
    PTAP_SITE_BTRACE,  /* before the first instruction after a taken branch, call or return */
    PTAP_SITE_PROFILE, /* in a running thread, every `parameter` nanoseconds of its CPU time */
    PTAP_SITE_KINDS
};

enum ptap_site_flag {
    PTAP_SITE_GO = 1, /* Go code: the stack can move, and r14 holds the goroutine */
    PTAP_SITE_MARKER = 2,
    PTAP_SITE_TRACE = 4,    /* `parameter` counts its arguments; `spread` is 1 if it has strings */
    PTAP_SITE_INTERNAL = 8, /* it serves another site, as for @entry: live control leaves it on */
    PTAP_SITE_CHOSEN = 16,  /* ITRACE and BTRACE: only in threads that have been switched on */
    PTAP_SITE_LOOP_HEAD = 32, /* a STATEMENT that fires when it is fallen into, not jumped to */
    PTAP_SITE_UNNAMED = 64,   /* a wildcard found it, so the run goes on if it cannot be patched */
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
    /* A marker's provider and name, or a trace site's file, line and format; otherwise NULL. */
    const char *provider, *name, *format;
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
   and removes the sites. */
struct ptap_probe_state {
    uint32_t enabled, wanted, disarmed;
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
    const void *place; /* these two are the module's own */
    uint32_t is_sharded;
};

enum ptap_control_operation {
    PTAP_CONTROL_OBSERVE, /* fills `hits`, for the sites from `index` on */
    PTAP_CONTROL_GET,     /* fills `number` or `string` from the global `index` */
    PTAP_CONTROL_SET,     /* sets it first; the runner then arms what has become enabled */
};

#define PTAP_CONTROL_SITES 8192
#define PTAP_CONTROL_UNMET                                                                         \
    (1ULL << 63) /* in `hits`: the condition of the site's probe is false                          \
                  */

/* A request of live control, and its answer. */
struct ptap_control {
    uint32_t operation, index;
    int64_t number;
    union {
        uint64_t hits[PTAP_CONTROL_SITES];
        char string[8 * PTAP_CONTROL_SITES];
    };
};

enum ptap_phase {
    PTAP_PHASE_STARTING, /* begin probes run */
    PTAP_PHASE_RUNNING,  /* only now do events run their handlers */
    PTAP_PHASE_STOPPING, /* after exit(), a fatal error or a signal */
    PTAP_PHASE_ENDING,   /* end or error probes run */
};

/* The host tests `phase` before it calls a handler. */
struct ptap_status {
    uint32_t phase;
    uint32_t failed;            /* errors passed MAXERRORS, or skips MAXSKIPPED */
    uint64_t errors;            /* reported by a PTAP_RECORD_ERROR */
    uint64_t suppressed_errors; /* under --suppress-handler-errors */
    uint64_t skipped;           /* hits that gave up waiting for a lock */
};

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
    PTAP_NEEDS_VECTORS = 32,      /* a handler reads xmm or x87 registers */
    PTAP_NEEDS_EXECNAME = 64,     /* a handler asks for the thread's name */
    PTAP_NEEDS_IMAGE = 128,       /* the mappings, even with none of their tables */
    PTAP_NEEDS_DISASSEMBLY = 256, /* a handler asks for an instruction's text */
    PTAP_NEEDS_FILES = 512,       /* PTAP_RECORD_SWITCH_FILE is to be obeyed */
    PTAP_NEEDS_CALLS = 1024,      /* it has embedded C that may make system calls of its own */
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
};

/* One loaded object's code, with the tables that the module needs (NULL if there is none). */
struct ptap_mapping {
    uint64_t start, end, bias;
    const char *path;
    const char *identity;
    const struct ptap_unwind_table *unwind;
    const struct ptap_symbol_table *symbols;
    const struct ptap_line_table *lines;
};

/* What a process has loaded at one time, sorted by address. An image never changes: loading or
   unloading makes a new one with a new `id`, which is never 0. */
struct ptap_image {
    uint32_t id, mapping_count;
    struct ptap_mapping mappings[];
};

enum ptap_record_kind {
    PTAP_RECORD_TEXT,        /* bytes for the output */
    PTAP_RECORD_WARNING,     /* printed as "WARNING: ...\n"; a repeat is dropped */
    PTAP_RECORD_ERROR,       /* printed as "ERROR: ...\n" */
    PTAP_RECORD_STACK,       /* a struct ptap_stack_record, which the runner prints with names */
    PTAP_RECORD_SYSTEM,      /* a shell command */
    PTAP_RECORD_SWITCH_FILE, /* empty: go on to the next output file */
    PTAP_RECORD_COVERAGE,    /* bytes for the coverage file */
    PTAP_RECORD_TRACE,       /* see runtime/library/trace_format.h */
    PTAP_RECORD_STACK_DEFINITION, /* a struct ptap_stack_record, to be kept by its `serial` */
    PTAP_RECORD_EVENT,            /* a struct ptap_event_record */
    PTAP_RECORD_SNAPSHOT,         /* see struct ptap_snapshot */
    PTAP_RECORD_GAP,              /* see runtime/core/gaps.h */
    PTAP_RECORD_PIECE,            /* likewise */
};

/* `size` bytes follow, with no final zero, and then padding to a multiple of 8. */
struct ptap_record {
    uint32_t kind, size;
};

#define PTAP_OUTPUT_MAX (256 * 1024) /* the most bytes in one ptap_host_output() */

enum ptap_stack_style {
    PTAP_STACK_FULL,     /* " 0x55d0c2a1 : foo+0x0/0x2a [/path/prog]" */
    PTAP_STACK_BRIEF,    /* "foo+0x0" */
    PTAP_STACK_FILELINE, /* as FULL, with " at file:line" */
};

enum ptap_stack_end {
    PTAP_STACK_COMPLETE,
    PTAP_STACK_CUT,        /* at MAXBACKTRACE */
    PTAP_STACK_BROKEN,     /* no rule for the last frame, or its stack could not be read */
    PTAP_STACK_NOT_COPIED, /* the rest is not in the snapshot */
};

/* Set in a frame that is a return address: its name is that of the byte before it. */
#define PTAP_FRAME_RETURNS (1ULL << 63)

struct ptap_stack_record {
    uint32_t image;
    uint16_t style, end;
    uint32_t
        serial; /* if not 0, a PTAP_RECORD_STACK has only this and `style`: see the definition */
    uint32_t pid;
    uint64_t frames[];
};

#define PTAP_SNAPSHOT_REGISTERS 17
#define PTAP_MOST_SNAPSHOT_BYTES 65000

/* It follows a struct ptap_stack_record that has no frames. The stack that it leads to is printed,
   unless the bytes of a PTAP_RECORD_EVENT follow: then it is that event's. */
struct ptap_snapshot {
    uint64_t registers[PTAP_SNAPSHOT_REGISTERS]; /* in DWARF's numbering */
    uint64_t address;                            /* of `stack` */
    uint32_t size;                               /* likewise; a multiple of 8 */
    uint16_t most_frames;
    uint16_t kind; /* the site's; PTAP_SITE_KINDS if only pc, stack and frame pointer are known */
    uint8_t code[16]; /* from the byte before the pc, if that is in no file */
    uint8_t stack[];
};

#define PTAP_KNOWN_STACKS_SIZE (256ULL << 20) /* of the heap, for interned stacks */

enum ptap_event_kind {
    PTAP_EVENT_STACK, /* adds `value` to a stack; the name is a metric, and the detail its unit */
    PTAP_EVENT_SPAN,  /* from `time`, for `value` nanoseconds */
    PTAP_EVENT_BEGIN,
    PTAP_EVENT_END,
    PTAP_EVENT_INSTANT,
    PTAP_EVENT_COUNTER,
    PTAP_EVENT_KINDS
};

#define PTAP_EVENT_STRINGS 3

/* Three strings follow, each with its zero: a name, a detail, and a stack of names. */
struct ptap_event_record {
    uint32_t kind;
    uint32_t stack; /* a defined stack's serial number, or 0 */
    uint32_t pid, tid;
    int64_t time, value;
};

#endif
