/* Live control: how the runner reads the hits and globals of a running module, and sets globals. */
#ifndef PTAP_ABI_CONTROL_H
#define PTAP_ABI_CONTROL_H

#include "abi/types.h"

enum ptap_control_operation {
    PTAP_CONTROL_OBSERVE, /* fills `hits`, for the sites from `index` on */
    PTAP_CONTROL_GET,     /* fills `number` or `string` from the global `index` */
    PTAP_CONTROL_SET,     /* sets it first; the runner then arms what has become enabled */
};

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

#endif
