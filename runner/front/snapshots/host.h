/* The host under which the runner itself runs the unwinder of runtime/core/: the target's memory
   is a snapshot and the files that were loaded. It has only the services that the unwinder uses. */
#ifndef PTAP_RUNNER_FRONT_SNAPSHOTS_HOST_H
#define PTAP_RUNNER_FRONT_SNAPSHOTS_HOST_H

#include "abi/watchpoints.h"
#include "machine/abi/registers.h"
#include "runtime/host/services.h"

#include <string.h>

#define PTAP_HOST_LACKS_GENERATED_CODE

struct ptap_host_context {
    uint64_t registers[PTAP_REGISTERS];
    const struct ptap_site *site;
    uint32_t has_registers;
    struct snapshot_walk *walk;
    struct ptap_access access; /* zeros: a snapshot does not have it */
};

static inline struct ptap_host_context *ptap_host(struct ptap_context *context)
{
    return (struct ptap_host_context *)context;
}

static inline bool ptap_host_load(struct ptap_context *context, uint64_t address, unsigned size,
                                  uint64_t *value)
{
    *value = 0;
    return ptap_host_read(context, value, address, size);
}

/* Whether the process's perf map has code at `address`. */
bool ptap_host_is_generated_code(struct ptap_context *context, uint64_t address);

#endif
