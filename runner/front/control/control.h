/* Live control: a thread of the front end answers ptap-ctl on a socket. For each request it sends
   the supervisor, of either runtime, a MESSAGE_CONTROL or a MESSAGE_SWITCH
   (runner/session/channel.h). */
#ifndef PTAP_RUNNER_FRONT_CONTROL_CONTROL_H
#define PTAP_RUNNER_FRONT_CONTROL_CONTROL_H

#include "runner/session/session.h"

struct control;

/* `supervisor` is the channel to it. Returns NULL, with errno, if there can be no socket. */
struct control *control_start(const struct session *session, int supervisor);
/* Call it once the supervisor has ended. `control` may be NULL. */
void control_stop(struct control *control);

/* Whether the user sees the site, and can switch it off. */
static inline bool control_can_switch(const struct ptap_site *site)
{
    return MODULE_KIND(site->kind) & MODULE_CODE_KINDS && !(site->flags & PTAP_SITE_INTERNAL);
}

/* `switches` is the body of a MESSAGE_SWITCH. */
static inline bool control_is_off(const struct text *switches, uint32_t site)
{
    return site / 8 < switches->length && switches->bytes[site / 8] >> site % 8 & 1;
}

static inline void control_set_off(struct text *switches, uint32_t site, bool is_off)
{
    uint8_t *byte = (uint8_t *)switches->bytes + site / 8;
    *byte = (*byte & ~(1U << site % 8)) | (unsigned)is_off << site % 8;
}

#endif
