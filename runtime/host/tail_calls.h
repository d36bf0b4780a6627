/* The probed calls that share one return slot, because each ended in a jump to the next. A host
   keeps one such note for each slot, under ptap_tail_key(), and runs it when control arrives at the
   return address. Only the thread that runs on a stack touches that stack's notes. */
#ifndef PTAP_RUNTIME_HOST_TAIL_CALLS_H
#define PTAP_RUNTIME_HOST_TAIL_CALLS_H

#include "abi/tail_calls.h"
#include "machine/abi/stack.h"

#include "host.h"

/* Names a return slot in a way that lasts for the whole call, though a goroutine's stack moves.
   Never 0. */
static inline uint64_t ptap_tail_key(struct ptap_context *context, bool is_go, uint64_t slot)
{
    uint64_t goroutine = ptap_host(context)->registers[PTAP_GOROUTINE], top;
    if (!is_go || !ptap_host_load(context, goroutine + PTAP_GOROUTINE_STACK_TOP, sizeof top, &top))
        return slot;
    return (goroutine << 24) + (top - slot) + 1;
}

static inline void ptap_tail_reset(struct ptap_tail_frame *frame, uint64_t return_address)
{
    frame->return_address = return_address;
    frame->link_count = 0;
}

/* In these four, NULL stands for a slot with no note. */

static inline struct ptap_tail_link *ptap_tail_find(struct ptap_tail_frame *frame, uint32_t site)
{
    for (uint64_t index = 0; frame && index < frame->link_count; index++)
        if (frame->links[index].site == site)
            return &frame->links[index];
    return NULL;
}

/* The site's function is at a jump that may leave it. False if that cannot be noted. */
static inline bool ptap_tail_jumped(struct ptap_tail_frame *frame, uint32_t site, uint64_t bias)
{
    struct ptap_tail_link *link = ptap_tail_find(frame, site);
    if (!link) {
        if (!frame || frame->link_count == PTAP_TAIL_LINKS)
            return false;
        link = &frame->links[frame->link_count++];
        *link = (struct ptap_tail_link){.bias = bias, .site = site};
    }
    link->open = 1;
    return true;
}

/* It has been entered again on the same slot, so the last jump did leave it. */
static inline void ptap_tail_entered(struct ptap_tail_frame *frame, uint32_t site)
{
    struct ptap_tail_link *link = ptap_tail_find(frame, site);
    if (link) {
        link->calls += link->open;
        link->open = 0;
    }
}

/* It is at a return instruction of its own, so the last jump did not leave it. */
static inline void ptap_tail_returned(struct ptap_tail_frame *frame, uint32_t site)
{
    struct ptap_tail_link *link = ptap_tail_find(frame, site);
    if (link)
        link->open = 0;
}

static inline uint64_t ptap_tail_function(const struct ptap_tail_link *link,
                                          const struct ptap_site *sites)
{
    return link->bias + sites[link->site].address;
}

/* Control has arrived at the return address: `run` gets each noted call, with the registers as they
   were at the return instruction. The last to jump is the first to return; the sites of one
   function keep the script's order. */
static inline __attribute__((__always_inline__)) void
ptap_tail_run(struct ptap_context *context, const struct ptap_tail_frame *frame,
              const struct ptap_site *sites,
              void (*run)(struct ptap_context *context, const struct ptap_site *site))
{
    struct ptap_host_context *host = ptap_host(context);
    const struct ptap_tail_link *links = frame->links;
    uint64_t bias = host->bias;
    host->registers[PTAP_SP] -= PTAP_CALL_PUSHES;
    for (const struct ptap_tail_link *end = links + frame->link_count, *first; end > links;
         end = first) {
        first = end - 1;
        while (first > links &&
               ptap_tail_function(first - 1, sites) == ptap_tail_function(first, sites))
            first--;
        for (const struct ptap_tail_link *link = first; link < end; link++) {
            host->bias = link->bias;
            for (uint32_t calls = link->calls + link->open; calls > 0; calls--)
                run(context, &sites[link->site]);
        }
    }
    host->registers[PTAP_SP] += PTAP_CALL_PUSHES;
    host->bias = bias;
}

#endif
