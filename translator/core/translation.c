/* The blocks that live as long as a translation, and its language version. */
#include "translator/core/translation.h"

#include <string.h>

struct state {
    void *block;
    void (*release)(void *state);
};

void *translation_state(struct translation *translation, const char *name, size_t size,
                        void (*release)(void *state))
{
    struct state **slot = (struct state **)table_slot(&translation->states, name);
    if (!*slot) {
        *slot = ARENA_NEW(&translation->arena, struct state);
        **slot = (struct state){arena_allocate(&translation->arena, size), release};
    }
    return (*slot)->block;
}

void translation_release_states(struct translation *translation)
{
    for (size_t index = translation->states.entries.count; index--;) {
        struct state *state = translation->states.entries.items[index].value;
        if (state->release)
            state->release(state->block);
    }
    table_release(&translation->states);
}

bool translation_is_before(const struct translation *translation, const char *version)
{
    const char *compatible = translation->options->compatible;
    return compatible && strverscmp(compatible, version) < 0;
}

const char *translation_need_kernel(struct translation *translation)
{
    translation->needs_kernel_runtime = true;
    return "is kernel-only: it needs --runtime=kernel";
}
