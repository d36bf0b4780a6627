/* A binding: the sites that a module's pattern has in one file, and the code that fetches their
   values. It needs neither the script nor the tapsets, only the pattern's request (see
   translator/values/clauses.h).

   Its bytes have no pointers: a struct binding, and then its sites, ranges, fetches and pool. A
   string or a piece of code is an offset in the pool, where 0 stands for none. */
#ifndef PTAP_TRANSLATOR_BINDING_H
#define PTAP_TRANSLATOR_BINDING_H

#include "abi/module.h"
#include "binary/elf/binary.h"
#include "support/text.h"

#include <sys/types.h>

struct binding {
    uint32_t size; /* of all its parts; a multiple of 8 */
    uint32_t site_count, range_count, fetch_count;
    uint32_t visible_count; /* the sites after these are PTAP_SITE_INTERNAL */
    uint32_t warnings;      /* a line each */
    uint32_t problem;       /* why it has no site */
    uint32_t needs_others;  /* it has used files other than the one that was bound */
};

struct binding_site {
    uint64_t address, semaphore;
    int64_t parameter, spread;
    uint32_t model; /* among those of the pattern */
    uint16_t kind, flags;
    uint32_t first_range, range_count, first_fetch;
    uint32_t is_in_vdso;
    uint32_t point, function, provider, name, format, unused;
};

struct binding_fetch {
    uint32_t code, start;
};

static inline const struct binding_site *binding_sites(const struct binding *binding)
{
    return (const void *)(binding + 1);
}

static inline const struct ptap_range *binding_ranges(const struct binding *binding)
{
    return (const void *)(binding_sites(binding) + binding->site_count);
}

static inline const struct binding_fetch *binding_fetches(const struct binding *binding)
{
    return (const void *)(binding_ranges(binding) + binding->range_count);
}

static inline const char *binding_pool(const struct binding *binding)
{
    return (const char *)(binding_fetches(binding) + binding->fetch_count);
}

/* What makes the bindings of one file, and keeps what it has read of it for the next. `pid` has the
   file loaded, and is asked for any other that @var or @cast names. */
struct binder *binder_new(struct binary *binary, pid_t pid);
/* Adds a binding to `bytes`. With `explains`, its problem also suggests names, which can be slow.
 */
void binder_bind(struct binder *binder, const struct ptap_pattern *pattern, bool explains,
                 struct text *bytes);
void binder_release(struct binder *binder);

#endif
