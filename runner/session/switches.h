/* Which sites the user has switched off: a bit for each site, as in the body of a MESSAGE_SWITCH.
 */
#ifndef PTAP_RUNNER_SESSION_SWITCHES_H
#define PTAP_RUNNER_SESSION_SWITCHES_H

#include "runner/session/module.h"
#include "support/text.h"

/* Whether the user sees the site, and can switch it off. */
static inline bool site_can_be_switched(const struct ptap_site *site)
{
    return MODULE_KIND(site->kind) & MODULE_CODE_KINDS && !(site->flags & PTAP_SITE_INTERNAL);
}

static inline bool switches_is_off(const struct text *switches, uint32_t site)
{
    return site / 8 < switches->length && switches->bytes[site / 8] >> site % 8 & 1;
}

static inline void switches_set_off(struct text *switches, uint32_t site, bool is_off)
{
    uint8_t *byte = (uint8_t *)switches->bytes + site / 8;
    *byte = (*byte & ~(1U << site % 8)) | (unsigned)is_off << site % 8;
}

#endif
