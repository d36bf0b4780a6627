/* The module's side of live control: hit counts by site, and globals read and set from outside. */
#ifndef PTAP_RUNTIME_CORE_CONTROL_H
#define PTAP_RUNTIME_CORE_CONTROL_H

#include "abi/control.h"
#include "runtime/core/context.h"

extern const struct ptap_module ptap_module;

/* The generated code defines it. */
extern const struct ptap_hits ptap_hits;

void ptap_count_site_slowly(struct ptap_context *context, size_t site) PTAP_COLD;

static inline void ptap_count_site(struct ptap_context *context, size_t site)
{
    if (PTAP_LIKELY(context->hit_row))
        context->hit_row[site]++;
    else
        ptap_count_site_slowly(context, site);
}

uint64_t ptap_site_hits(size_t site);

/* A module's `control`. */
bool ptap_control(struct ptap_context *context, struct ptap_control *request);

#endif
