/* A window is one instruction, so it has no guards, and no jump ever needs a shadow. */
#include "runner/patch/mapping/shadows.h"

uint64_t shadows_landing(const struct mapping *mapping, size_t count,
                         const struct shadow_need *need)
{
    (void)mapping, (void)count, (void)need;
    return 0;
}

uint64_t shadows_jump_to(const struct shadow *shadow, uint64_t landing)
{
    return landing - shadow->distance;
}

struct shadow shadows_best(const struct mapping *mapping)
{
    (void)mapping;
    return (struct shadow){0};
}

bool shadows_find(const struct holes *holes, const struct mapping *mapping,
                  const struct shadow_need *need, struct shadow *shadow)
{
    (void)holes, (void)mapping, (void)need, (void)shadow;
    return false;
}
