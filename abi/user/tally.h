/* Tallies: itrace and btrace for handlers that only count. The code cache then runs no handler. It
   counts how often a thread takes each exit of each block, and goes straight on to the next block.
   To *settle* is to run the handlers for what has been counted, each once and with a weight. */
#ifndef PTAP_ABI_USER_TALLY_H
#define PTAP_ABI_USER_TALLY_H

#include "abi/image.h"
#include "abi/module.h"

#define PTAP_LINK_BUCKETS (1 << 14)
#define PTAP_LINK_UNUSED 0x80000000U /* in a link's `exit`: the code cache must not follow it */

/* Instructions that follow each other. */
struct ptap_stretch {
    uint64_t address;
    uint64_t starts;   /* a bit for each, by its distance from `address` */
    const char *texts; /* one after the other; or NULL */
    uint32_t end;      /* of the last, as a distance too */
};

enum ptap_exit_kind {
    PTAP_EXIT_ONWARD,
    PTAP_EXIT_SYSTEM_CALL, /* at `source`, going on at `target` */
    PTAP_EXIT_CHANGED,     /* the thread's `link` has led to a block whose code has changed */
};

/* A way out of a block, as the code cache describes it. */
struct ptap_exit {
    struct ptap_stretch stretch; /* what a thread has run when it leaves here */
    uint64_t source, target;     /* a target of 0 is the thread's `next` */
    uint32_t number;             /* within its generation */
    uint8_t kind, arrival;
};

/* One thread's count of one exit to one target. */
struct ptap_link {
    uint64_t count; /* only that thread writes it, so it needs no atomic instruction */
    uint64_t entry; /* of the next block */
    struct ptap_link *chain;
    uint64_t negated_target; /* so that an addition, which can spare the flags, compares it */
    uint32_t exit;
    uint8_t arrival;
    bool is_chained;
    uint64_t settled; /* how much of the count */
    uint64_t source;
    const struct ptap_image *image;
    struct ptap_stretch stretch;
};

/* Where the code cache finds a thread's links. The links themselves follow. */
struct ptap_link_table {
    struct ptap_link *chains[PTAP_LINK_BUCKETS]; /* of exits whose targets vary */
    struct ptap_link *direct[];                  /* by the exit's number */
};

static inline uint32_t ptap_link_bucket(uint32_t exit, uint64_t target)
{
    return (target + exit * 0x9e37U) % PTAP_LINK_BUCKETS;
}

/* Whom a tally counts for, and with which probes. */
struct ptap_tally_owner {
    int32_t pid, tid;
    uint64_t address_space;
    const struct ptap_site *const *sites;
    uint64_t sites_on; /* a bit for each */
    uint64_t generation;
};

/* Each slot has one. It outlasts its thread, and even its process. */
struct ptap_tally {
    /* Anyone may clear this. The thread then calls the module at its next exit. */
    struct ptap_link_table *open;
    struct ptap_tally_owner owner;
    const struct ptap_image *image;
    uint32_t link_count;
    /* What the thread had run of a block when the runner took it out. `starts` is written last. */
    struct ptap_stretch unfinished;
} __attribute__((aligned(64)));

struct ptap_tallies {
    struct ptap_tally *by_slot; /* NULL if the module's probes are not tallied */
    uint8_t *tables;            /* only the first `table_count` slots have one */
    uint64_t table_size;
    uint32_t table_count, most_exits, most_links;
};

#endif
