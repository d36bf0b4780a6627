/* SystemTap's probe points that ptap does not have, so that a script that uses one is told why
   rather than offered near names. A family or an alias of the same name comes first. */
#include "translator/semantics/family.h"

#include <fnmatch.h>
#include <string.h>

#define KERNEL_ONLY "is kernel-only, and ptap traces user-space programs"

static const struct {
    const char *patterns; /* for FIRST, or FIRST.UNKNOWN; apart by spaces */
    const char *reason;
} refusals[] = {
    {"kernel module kprobe kprocess netfilter netdev scheduler vm vfs generic ioblock* "
     "ioscheduler* irq_handler softirq workqueue signal socket tcp tcpmib udp ipmib linuxmib nfs "
     "nfsd sunrpc scsi tty hcall sysenter",
     KERNEL_ONLY},
    {"perf perf.*", "is not one of ptap's probe points; of perf's events it has perf.sw.cpu_clock "
                    "and perf.sw.task_clock"},
    {"java python2 python3 stap staprun stapio", "is not one of ptap's probe points"},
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

const char *point_refusal(const struct point *point, const struct component *unknown)
{
    const struct component *first = point->components.items;
    char name[128];
    snprintf(name, sizeof name, "%s%s%s", first->name, unknown == first ? "" : ".",
             unknown == first ? "" : unknown->name);
    for (size_t index = 0; index < COUNT_OF(refusals); index++)
        if (matches_any(refusals[index].patterns, name))
            return refusals[index].reason;
    return NULL;
}
