/* The module's side of live control: hit counts by site, and globals read and set from outside. */
#ifndef PTAP_RUNTIME_CORE_CONTROL_H
#define PTAP_RUNTIME_CORE_CONTROL_H

#include "runtime/core/context.h"

extern const struct ptap_module ptap_module;

/* Rows of a count for each site. The first contexts have a row each, which they add to without an
   atomic instruction; the others share the rest. */
struct ptap_hits {
    uint64_t *counts;
    uint32_t row_length, own_rows, shared_rows;
};

/* The generated code defines it. */
extern const struct ptap_hits ptap_hits;

static inline void ptap_count_site(struct ptap_context *context)
{
    uint64_t *column = ptap_hits.counts + (context->host.site - ptap_module.sites);
    size_t row = context->host.id - 1;
    if (PTAP_LIKELY(row < ptap_hits.own_rows)) {
        column[row * ptap_hits.row_length]++;
        return;
    }
    row = ptap_hits.own_rows + row % ptap_hits.shared_rows;
    __atomic_fetch_add(&column[row * ptap_hits.row_length], 1, __ATOMIC_RELAXED);
}

/* A module's `control`. */
bool ptap_control(struct ptap_context *context, struct ptap_control *request);

#endif
