/* Looking an origin up. */
#include "runner/patch/plan/origin.h"

#include "support/vector.h"

const struct origin *origins_find(const struct origins *origins, uint64_t offset)
{
    size_t count = COUNT_UP_TO(origins, offset, offset);
    const struct origin *last = count ? &origins->items[count - 1] : NULL;
    return last && (last->offset == offset || last->spans) ? last : NULL;
}
