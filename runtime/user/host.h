/* The user host: with services.h, all that runtime/core/ and generated code may ask of the place
   where they run. They include it as "host.h"; another host supplies a file of the same name and
   contents.

   The whole module, data and heap included, lies at one address in every traced process and in the
   helper that runs begin, end and timer handlers. So a C global is shared by all, and may hold
   pointers. There is no libc, no thread-local storage and no vector register. A handler is never
   entered again on its own context. */
#ifndef PTAP_RUNTIME_USER_HOST_H
#define PTAP_RUNTIME_USER_HOST_H

#include "runtime/services.h"
#include "runtime/user/x86_64.h"

#include <stdarg.h>

/* The first member of struct ptap_context. A host may add to these fields. */
struct ptap_host_context {
    uint64_t registers[PTAP_REGISTERS]; /* the target's; a change takes effect */
    const struct ptap_site *site;       /* the one that fired */
    uint64_t bias;                      /* the load bias of its object */
    uint64_t stack_limit;               /* the lowest address of the handler's stack */
    uint64_t *readable;     /* pages that were readable when last asked: see ptap_host_load() */
    uint32_t id;            /* never 0, and unique among live contexts: the owner of a lock */
    uint32_t has_registers; /* 0 in begin, end, error and timer handlers */
    uint32_t is_ahead;      /* of the output's reader: see ptap_host_await_reader() */
};

static inline struct ptap_host_context *ptap_host(struct ptap_context *context)
{
    return (struct ptap_host_context *)context;
}

#if !__STDC_HOSTED__
void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *left, const void *right, size_t size);
#endif

#define PTAP_PAGE_SIZE 4096
#define PTAP_READABLE_PAGES 32768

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

/* Asked in loops: whether the handler has run for longer than its place allows, and has an error.
 */
static inline bool ptap_host_is_overdue(struct ptap_context *context)
{
    (void)context;
    return false;
}

#endif
