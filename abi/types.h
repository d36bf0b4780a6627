/* What the rest of abi/ is written with. abi/ holds every contract between a module and whoever
   runs it: any change in it makes a new version of modules (support/install/version.h). */
#ifndef PTAP_ABI_TYPES_H
#define PTAP_ABI_TYPES_H

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#endif

#define PTAP_NONE 0xffffffffU /* instead of an index */

struct ptap_context;

/* Addresses are an object's own, as linked: add the load bias. */
struct ptap_range {
    uint64_t start, end;
};

#endif
