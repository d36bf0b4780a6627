/* A watchpoint is a PTAP_SITE_DATA that has been given an address in one process. */
#ifndef PTAP_ABI_WATCHPOINTS_H
#define PTAP_ABI_WATCHPOINTS_H

#include "abi/module.h"
#include "machine/abi/watchpoints.h"

#define PTAP_LONGEST_DATA 8 /* so that a script can hold the value */

/* Such a site's `spread`. */
enum ptap_data_flag {
    PTAP_DATA_READS = 1,    /* it fires for reads too */
    PTAP_DATA_ABSOLUTE = 2, /* its `address` does not count from its object's bias */
    PTAP_DATA_MOVABLE = 4,  /* it is at the `address` of its probe's state */
    /* At most one of these says what the bytes are. With none they are shown in hexadecimal. */
    PTAP_DATA_SIGNED = 8,
    PTAP_DATA_UNSIGNED = 16,
    PTAP_DATA_FLOAT = 32,
};

/* What a handler is told. The values are not extended. */
struct ptap_access {
    uint64_t address, before, after;
};

/* `moved_to` is the chosen address of the site's probe: see runtime/host/arming.h. */
static inline uint64_t ptap_watchpoint_address(const struct ptap_site *site, uint64_t bias,
                                               uint64_t moved_to)
{
    return site->spread & PTAP_DATA_MOVABLE    ? moved_to
           : site->spread & PTAP_DATA_ABSOLUTE ? site->address
                                               : site->address + bias;
}

/* A debug register covers a *span*: an aligned power of two of bytes. This is the length of the
   first of those that make up `length` bytes. */
static inline unsigned ptap_span_length(uint64_t address, unsigned length)
{
    unsigned span = PTAP_LONGEST_DATA;
    while (span > length || address % span)
        span /= 2;
    return span;
}

#endif
