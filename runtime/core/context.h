/* What a running handler has: its context, the limits, errors, and state of the library's own.

   An error does not jump. Whoever raises one returns; generated code then sees `unwinding`, adds
   its position in the script, and leaves for the nearest `catch` or the end of the handler. */
#ifndef PTAP_RUNTIME_CORE_CONTEXT_H
#define PTAP_RUNTIME_CORE_CONTEXT_H

#include "abi/gaps.h"
#include "host.h"

#define PTAP_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define PTAP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PTAP_PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define PTAP_INLINED static inline __attribute__((always_inline))
#define PTAP_COLD __attribute__((cold))

/* The runtime is compiled before any script is, so limits reach it as data. Generated code and
   embedded C also have each as a macro. */
struct ptap_limits {
    uint32_t string_size; /* MAXSTRINGLEN, which counts the final zero */
    uint32_t backtrace;   /* MAXBACKTRACE */
    uint32_t state_size;  /* of a context's `state` */
    uint32_t regex_size;  /* the most workspace that a regular expression needs */
    uint32_t suppress_errors;
    uint64_t errors;      /* MAXERRORS */
    uint64_t skipped;     /* MAXSKIPPED */
    uint32_t lock_rounds; /* MAXTRYLOCK */
    uint32_t histogram_width, histogram_elision;
};

extern const struct ptap_limits ptap_limits;
extern struct ptap_status ptap_status;

enum ptap_unwinding {
    PTAP_GOING_ON,
    PTAP_UNWINDING_ERROR,
    PTAP_UNWINDING_FATAL, /* an error that `catch` does not see */
    PTAP_UNWINDING_ABORT,
    PTAP_UNWINDING_NEXT, /* to the next overload of a function */
};

#define PTAP_STAGE_SIZE (64 * 1024 + 8)
#define PTAP_MESSAGE_SIZE 4096
#define PTAP_C_ERROR_SIZE 512
/* With "read" or "write", and the address. A script can catch the error and print it, so the words
   are SystemTap's. */
#define PTAP_FAULT_FORMAT "%s fault [man error::fault] at 0x%llx"

/* Between handlers `unwinding`, `staged`, `text_open`, `nesting`, `must_arm`, `holds_shard` and the
   number of `piece` are zero, so a handler pays for none that it does not use. */
struct ptap_context {
    struct ptap_host_context host;
    uint32_t unwinding;
    uint32_t staged;    /* bytes in `stage` */
    uint32_t text_open; /* the offset of the last record's bytes, if it is text; else 0 */
    uint32_t nesting;
    uint32_t must_arm;
    struct ptap_entry_slot *entry; /* the one that it holds: see runtime/values/entry.h */
    uint32_t holds_shard;          /* it has taken a lock with ptap_lock_shard() */
    uint64_t *hit_row;             /* its own row of ptap_hits, once it is known to have one */
    uint32_t shard;          /* which copy of a sharded global this handler adds to; see locks.h */
    uint32_t task_shard;     /* likewise, of an array that is keyed by a task's id */
    uint64_t weight;         /* for how many events of a tally the handler runs; or 0 */
    int64_t actions;         /* left of MAXACTION */
    const char *error_where; /* "operator '/' at file:line:column", or NULL */
    bool is_overflow;        /* the error is that an array is full */
    bool has_exited;         /* one of its handlers has called exit() or abort() */
    uint16_t summary;        /* the number of the summary that this handler is making, or 0 */
    /* SystemTap's names, which scripts' own C uses: see runtime/library/script_c.h. */
    bool user_mode_p;
    const char *last_error, *probe_point;
    struct pt_regs *kregs, *uregs;
    char error_buffer[PTAP_C_ERROR_SIZE];
    char message[PTAP_MESSAGE_SIZE] __attribute__((aligned(8)));
    struct ptap_piece piece __attribute__((aligned(8))); /* it is sent with the stage */
    char stage[PTAP_STAGE_SIZE] __attribute__((aligned(8)));
    char state[] __attribute__((aligned(64)));
};

static inline bool ptap_failed(const struct ptap_context *context)
{
    return PTAP_UNLIKELY(context->unwinding != PTAP_GOING_ON);
}

/* For a host whose ring is full. A summary is of no use unless it is whole, so it waits a little
   even where other output is dropped; but not again once a part of it has been lost. */
static inline bool ptap_summary_waits(const struct ptap_context *context)
{
    return context->summary && !ptap_status.summary_is_cut;
}

static inline void ptap_summary_note_loss(const struct ptap_context *context)
{
    if (context->summary)
        ptap_status.summary_is_cut = true;
}

/* Raises an error, unless one is already on its way. The format is that of ptap_format(). */
void ptap_error(struct ptap_context *context, const char *format, ...) PTAP_COLD
    PTAP_PRINTF_LIKE(2, 3);
/* Raises the usual error for an address in the target that cannot be read. */
void ptap_read_fault(struct ptap_context *context, uint64_t address) PTAP_COLD;
void ptap_write_fault(struct ptap_context *context, uint64_t address) PTAP_COLD;
void ptap_warning(struct ptap_context *context, const char *format, ...) PTAP_PRINTF_LIKE(2, 3);
/* exit(): the run ends, and this handler goes on. */
void ptap_exit(struct ptap_context *context);
/* abort(): the run ends, and so does this handler, with no error. */
void ptap_abort(struct ptap_context *context);

/* Names one piece of per-context state. Define it static and zeroed. */
struct ptap_state_key {
    uint32_t offset; /* in struct ptap_context, or 0 before the first use */
    size_t size;
    struct ptap_state_key *next;
};

void *ptap_state_reserve(struct ptap_context *context, struct ptap_state_key *key, size_t size);

/* This context's `size` bytes for `key`: aligned to 64, zero at first, and kept from one handler to
   the next. A key always comes with the same size. All keys together have room for 192 kB, 8
   strings and 4 backtraces; past that this raises an error and returns NULL. */
static inline void *ptap_state(struct ptap_context *context, struct ptap_state_key *key,
                               size_t size)
{
    uint32_t offset = __atomic_load_n(&key->offset, __ATOMIC_RELAXED);
    return PTAP_LIKELY(offset) ? (char *)context + offset : ptap_state_reserve(context, key, size);
}

#define PTAP_STATE_SIZE(string_size, backtrace) (192 * 1024 + 8 * (string_size) + 32 * (backtrace))

#endif
