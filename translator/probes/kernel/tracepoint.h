/* The payload of a PTAP_SITE_TRACEPOINT. */
#ifndef PTAP_TRANSLATOR_PROBES_KERNEL_TRACEPOINT_H
#define PTAP_TRANSLATOR_PROBES_KERNEL_TRACEPOINT_H

#include "binary/dwarf/debuginfo.h"
#include "translator/core/program.h"

struct tracepoint {
    struct binary *binary;       /* the kernel's file, or a module's */
    VECTOR(Dwarf_Die) arguments; /* each is passed as one word */
};

static inline const struct tracepoint *tracepoint_of(const struct site *site)
{
    return site && site->kind == PTAP_SITE_TRACEPOINT ? site->payload : NULL;
}

#endif
