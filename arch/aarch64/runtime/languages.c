/* The runtimes whose compiled frames are not known on arm64. Both keep frame pointers in much of
 * their code, by which the native unwinder goes on. */
#include "runtime/stacks/language.h"

static enum ptap_readiness refuse(struct ptap_language_walk *walk, void *layout)
{
    (void)layout;
    return ptap_language_refuse(walk, "ptap does not know how it lays out its frames on arm64");
}

const struct ptap_language ptap_hotspot = {.prepare = refuse}, ptap_v8 = {.prepare = refuse};
