/* Finding windows and labels in a plan. */
#include "runner/patch/plan/plan.h"

#include <stdlib.h>

static int compare_window(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct window *window = item;
    return address < window->start ? -1 : address >= window->start + window->size;
}

const struct window *plan_window_at(const struct plan *plan, uint64_t address)
{
    if (!plan->windows.count)
        return NULL;
    return bsearch(&address, plan->windows.items, plan->windows.count, sizeof(struct window),
                   compare_window);
}

const struct origin *plan_label(const struct plan *plan, uint64_t original)
{
    const struct window *window = plan_window_at(plan, original);
    const struct origin *origin = window ? origins_find(&plan->origins, window->stub_offset) : NULL;
    for (; origin && origin < plan->origins.items + plan->origins.count; origin++)
        if (origin->label && origin->original >= original)
            return origin->original == original ? origin : NULL;
    return NULL;
}

void plan_add_word(struct plan *plan, enum link_kind kind, uint64_t value)
{
    VECTOR_PUSH(&plan->links, {.value = value, .offset = plan->stub.length, .kind = kind});
    text_add_bytes(&plan->stub, &value, sizeof value);
}

void plan_free(struct plan *plan)
{
    VECTOR_RELEASE(&plan->windows);
    VECTOR_RELEASE(&plan->origins);
    VECTOR_RELEASE(&plan->inlays.all);
    VECTOR_RELEASE(&plan->inlays.places);
    VECTOR_RELEASE(&plan->links);
    VECTOR_RELEASE(&plan->uncovered);
    VECTOR_RELEASE(&plan->trapped);
    VECTOR_RELEASE(&plan->call_hooks);
    text_release(&plan->stub);
    free(plan);
}
