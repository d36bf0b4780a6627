/* Live control: how the runner reads the hits and globals of a running module, sets globals, and
   fires procfs and input probes. */
#ifndef PTAP_ABI_CONTROL_H
#define PTAP_ABI_CONTROL_H

#include "abi/types.h"

enum ptap_control_operation {
    PTAP_CONTROL_OBSERVE, /* fills `hits`, for the sites from `index` on */
    PTAP_CONTROL_GET,     /* fills `number` or `string` from the global `index` */
    PTAP_CONTROL_SET,     /* sets it first; the runner then arms what has become enabled */
    /* Fires write and input probes. `string` has `number` bytes: for each firing, a struct
       ptap_firing and its text, with nothing aligned. */
    PTAP_CONTROL_FEED,
    /* Fires the read probe of site `index`. Its text has `number` bytes, and starts with `string`.
     */
    PTAP_CONTROL_READ,
    PTAP_CONTROL_READ_ON, /* fills `string` with part `index` of that text */
};

/* These can take as long as a handler does, so no supervisor waits for them. */
static inline bool ptap_control_is_of_procfs(uint32_t operation)
{
    return operation >= PTAP_CONTROL_FEED && operation <= PTAP_CONTROL_READ_ON;
}

#define PTAP_LONGEST_FED 65000
#define PTAP_PROCFS_MOST (1 << 30) /* bytes that a read probe may be allowed */
/* Milliseconds for which files that are still open outlast their run, so that a reader can finish.
 */
#define PTAP_PROCFS_LINGERING 1000

#define PTAP_CONTROL_SITES 8192
/* Set in `hits` while the condition of the site's probe is false. */
#define PTAP_CONTROL_UNMET (1ULL << 63)

/* A request of live control, and its answer. */
struct ptap_control {
    uint32_t operation, index;
    int64_t number;
    union {
        uint64_t hits[PTAP_CONTROL_SITES];
        char string[8 * PTAP_CONTROL_SITES];
    };
};

struct ptap_firing {
    uint32_t site, length;
};

/* The request has room for it. */
static inline void ptap_control_add_firing(struct ptap_control *request, uint32_t site,
                                           const char *text, uint32_t length)
{
    struct ptap_firing firing = {site, length};
    __builtin_memcpy(request->string + request->number, &firing, sizeof firing);
    __builtin_memcpy(request->string + request->number + sizeof firing, text, length);
    request->number += (int64_t)sizeof firing + length;
}

#endif
