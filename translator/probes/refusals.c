/* SystemTap's probe points that ptap does not have, so that a script that uses one is told why
   rather than offered near names. A family or an alias of the same name comes first. */
#include "translator/semantics/family.h"
#include "translator/syntax/library.h"

#include <fnmatch.h>
#include <string.h>

#define LACKING "is not one of ptap's probe points"

static const struct {
    const char *patterns; /* for FIRST, or FIRST.UNKNOWN; apart by spaces */
    const char *reason;   /* NULL for what only the kernel runtime has */
} refusals[] = {
    {"netfilter.ip* netfilter.arp netfilter.bridge", NULL},
    {"kernel.mark module.mark kernel.callee* module.callee*", LACKING},
    {"java python2 python3 stap staprun stapio nfs sunrpc hcall sysenter", LACKING},
};

static bool matches_any(const char *patterns, const char *name)
{
    for (const char *cursor = patterns; *cursor; cursor += strspn(cursor, " ")) {
        char pattern[32];
        int length = (int)strcspn(cursor, " ");
        snprintf(pattern, sizeof pattern, "%.*s", length, cursor);
        if (fnmatch(pattern, name, 0) == 0)
            return true;
        cursor += length;
    }
    return false;
}

const char *point_refusal(struct translation *translation, const struct point *point,
                          const struct component *unknown)
{
    const struct component *first = point->components.items;
    char name[128];
    snprintf(name, sizeof name, "%s%s%s", first->name, unknown == first ? "" : ".",
             unknown == first ? "" : unknown->name);
    for (size_t index = 0; index < COUNT_OF(refusals); index++)
        if (matches_any(refusals[index].patterns, name))
            return refusals[index].reason
                       ?: translation->options->kernel_runtime
                          ? LACKING
                          : translation_need_kernel(translation);
    /* The kernel's tapsets have begin and end probes of their own, which are no aliases. */
    bool is_session = strcmp(first->name, "begin") == 0 || strcmp(first->name, "end") == 0;
    if (unknown == first && !is_session &&
        library_kernel_defines(translation, "probe", first->name))
        return translation_need_kernel(translation);
    return NULL;
}
