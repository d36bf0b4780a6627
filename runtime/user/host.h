/* The user host: with services.h, all that the rest of the runtime and generated code may ask of
   their surroundings. They include it as "host.h"; another host supplies a file of the same name
   and contents.

   The whole module, data and heap included, lies at one address in every traced process and in the
   helper that runs begin, end and timer handlers. So a C global is shared by all, and may hold
   pointers. There is no libc, no thread-local storage and no vector register. A handler is never
   entered again on its own context. */
#ifndef PTAP_RUNTIME_USER_HOST_H
#define PTAP_RUNTIME_USER_HOST_H

#include "abi/user/thread.h"
#include "machine/abi/page.h"
#include "machine/runtime/access.h"
#include "machine/runtime/processor.h"
#include "runtime/host/services.h"

#include <stdarg.h>

#if !__STDC_HOSTED__
void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *left, const void *right, size_t size);

static inline int64_t ptap_identity(struct ptap_context *context, enum ptap_fact fact)
{
    const struct ptap_thread *thread = ptap_thread(context);
    if (fact == PTAP_FACT_ADDRESS_SPACE)
        return (int64_t)thread->process->address_space;
    return fact == PTAP_FACT_PID ? thread->pid : thread->tid;
}

static inline bool ptap_has_kept(struct ptap_context *context, enum ptap_kept kind)
{
    const uint32_t *epoch = &ptap_thread(context)->process->keeping.epochs[kind];
    return __builtin_expect(~ptap_host(context)->kept[kind].inverted_epoch ==
                                __atomic_load_n(epoch, __ATOMIC_RELAXED),
                            1);
}

/* NULL for a fact that is never kept. */
static inline __attribute__((always_inline)) const uint32_t *
ptap_kept_id(struct ptap_context *context, enum ptap_fact fact)
{
    const struct ptap_host_context *host = ptap_host(context);
    return fact == PTAP_FACT_UID    ? &host->uid
           : fact == PTAP_FACT_EUID ? &host->euid
           : fact == PTAP_FACT_GID  ? &host->gid
           : fact == PTAP_FACT_EGID ? &host->egid
           : fact == PTAP_FACT_SID  ? &host->sid
                                    : NULL;
}

/* The facts that serve as keys are asked for at every hit, and so take no call. */
static inline __attribute__((always_inline)) int64_t ptap_fact(struct ptap_context *context,
                                                               enum ptap_fact fact)
{
    if (fact == PTAP_FACT_PID || fact == PTAP_FACT_TID || fact == PTAP_FACT_ADDRESS_SPACE)
        return ptap_identity(context, fact);
    if (ptap_kept_id(context, fact) && ptap_has_kept(context, PTAP_KEPT_IDS))
        return *ptap_kept_id(context, fact);
    return ptap_host_fact(context, fact);
}
#define ptap_host_fact(context, fact) ptap_fact(context, fact)

#define PTAP_CLOCK_RATE_BITS 32
#define PTAP_CLOCK_GREATEST_CORRECTION 1000 /* a clock that goes back by more was set */

static inline int64_t ptap_clock_answer(struct ptap_thread_clock *known, int64_t time)
{
    if (__builtin_expect((uint64_t)(known->latest - time) > PTAP_CLOCK_GREATEST_CORRECTION, 1))
        known->latest = time;
    return known->latest;
}

/* Counts on from the thread's last reading while that serves: see clock.c. */
static inline int64_t ptap_nanoseconds(struct ptap_context *context, enum ptap_clock clock)
{
    if (clock > PTAP_CLOCK_MONOTONIC ||
        __builtin_expect(!ptap_thread(context)->clocks[clock].span, 0))
        return ptap_host_nanoseconds(context, clock);
    uint64_t now = ptap_machine_cycles();
    struct ptap_thread_clock *known = &ptap_thread(context)->clocks[clock];
    uint64_t passed = now - known->anchor.cycles;
    if (__builtin_expect(passed >= known->span, 0))
        return ptap_host_nanoseconds(context, clock);
    return ptap_clock_answer(known, known->anchor.nanoseconds +
                                        (int64_t)(passed * known->rate >> PTAP_CLOCK_RATE_BITS));
}
#define ptap_host_nanoseconds(context, clock) ptap_nanoseconds(context, clock)
#endif

/* Only the kernel has tracepoints. */
static inline uint64_t ptap_host_event_argument(struct ptap_context *context, unsigned index)
{
    (void)context, (void)index;
    return 0;
}

/* Reads 1, 2, 4 or 8 bytes, zero-extended. A fault would need the runner, and in a thread that
   blocks SIGSEGV it would reset the program's handler. So the kernel is asked about each page once,
   and only a page that has gone since then can fault. */
static inline __attribute__((always_inline)) bool
ptap_host_load(struct ptap_context *context, uint64_t address, unsigned size, uint64_t *value)
{
    uint64_t known = ptap_host(context)->readable[address / PTAP_PAGE_SIZE % PTAP_READABLE_PAGES];
    if (__builtin_expect(known == ((address + size - 1) | (PTAP_PAGE_SIZE - 1)), 1))
        return ptap_machine_load(address, size, value);
    uint64_t loaded = 0;
    bool read = ptap_host_read(context, &loaded, address, size);
    *value = loaded;
    return read;
}

/* The same for one of several words that mostly lie in one page. `known` is 0 before the first. */
static inline __attribute__((always_inline)) bool ptap_host_load_next(struct ptap_context *context,
                                                                      uint64_t *known,
                                                                      uint64_t address,
                                                                      uint64_t *value)
{
    uint64_t last = (address + sizeof *value - 1) | (PTAP_PAGE_SIZE - 1);
    if (__builtin_expect(*known != last, 0)) {
        *known = ptap_host(context)->readable[address / PTAP_PAGE_SIZE % PTAP_READABLE_PAGES];
        if (*known != last)
            return ptap_host_load(context, address, sizeof *value, value);
    }
    return ptap_machine_load(address, sizeof *value, value);
}

/* Reads the next 16 bytes of a string, if that is cheap. False says nothing about the address. */
static inline __attribute__((always_inline)) bool
ptap_host_peek(struct ptap_context *context, uint64_t address, uint64_t words[2])
{
    uint64_t *known = &ptap_host(context)->readable[address / PTAP_PAGE_SIZE % PTAP_READABLE_PAGES];
    if (__builtin_expect(*known != ((address + 15) | (PTAP_PAGE_SIZE - 1)), 0))
        return false;
    if (ptap_machine_load(address, 8, &words[0]) && ptap_machine_load(address + 8, 8, &words[1]))
        return true;
    *known = 0;
    return false;
}

/* Asked in loops: whether the handler has run for longer than its host allows, and has an error.
 */
static inline bool ptap_host_is_overdue(struct ptap_context *context)
{
    (void)context;
    return false;
}

/* Called in the runtime's long loops, which cannot end early: lets other tasks run, if they must.
 */
static inline void ptap_host_yield(struct ptap_context *context)
{
    (void)context;
}

#endif
