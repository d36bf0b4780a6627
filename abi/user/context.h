/* The start of a handler's context, which the user host and the runner both read and write. */
#ifndef PTAP_ABI_USER_CONTEXT_H
#define PTAP_ABI_USER_CONTEXT_H

#include "abi/module.h"
#include "abi/sample.h"
#include "abi/user/probed_calls.h"
#include "abi/user/process.h"
#include "abi/watchpoints.h"
#include "machine/abi/page.h"
#include "machine/abi/registers.h"

/* One kind of fact that a thread keeps. Its name is in its struct ptap_thread. */
struct ptap_kept_answer {
    uint32_t inverted_epoch; /* so that a zeroed one is of no epoch */
    uint32_t questions;      /* to the kernel, since it last could keep the answer */
};

/* The first member of struct ptap_context. */
struct ptap_host_context {
    uint64_t registers[PTAP_REGISTERS]; /* the target's; a change takes effect */
    const struct ptap_site *site;       /* the one that fired */
    uint64_t bias;                      /* the load bias of its object */
    uint64_t stack_limit;               /* the lowest address of the handler's stack */
    uint64_t *readable;     /* pages that were readable when last asked: see ptap_host_load() */
    uint32_t id;            /* never 0, and unique among live contexts: the owner of a lock */
    uint32_t has_registers; /* 0 in begin, end, error and timer handlers */
    uint32_t is_ahead;      /* of the output's reader: see ptap_host_await_reader() */
    struct ptap_call_orders call_orders;
    /* These two only in the primary's module. */
    struct ptap_open_calls open_calls;
    bool has_mapped_library;    /* and the loader has yet to close its file */
    struct ptap_sample *sample; /* NULL in any other event */
    uint64_t stack_reach;       /* the greatest `reach` of the thread's samples */
    uint64_t stack_top;         /* and the highest address that any has reached */
    uint64_t stops;             /* how often the supervisor has stopped the thread */
    struct ptap_access access;  /* at a PTAP_SITE_DATA */
    int64_t remote_cpu_time;    /* of a thread for which the helper runs a handler */
    struct ptap_kept_answer kept[PTAP_KEPT_KINDS];
    uint32_t uid, euid, gid, egid, sid; /* of PTAP_KEPT_IDS */
};

static inline struct ptap_host_context *ptap_host(struct ptap_context *context)
{
    return (struct ptap_host_context *)context;
}

#define PTAP_READABLE_PAGES 32768 /* the length of `readable` */

#endif
