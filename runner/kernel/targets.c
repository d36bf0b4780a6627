#include "runner/kernel/targets.h"

#include "runner/roster/roster.h"
#include "support/clock.h"

#include <sys/ioctl.h>

#define LISTING_INTERVAL MILLISECONDS(20)

/* Releases the list, and returns how many were new to the module. */
static size_t add_targets(const struct kernel_run *run, struct pids *found)
{
    size_t count = 0;
    VECTOR_EACH (pid, found)
        count += ioctl(run->control, PTAP_ADD_TARGET, (long)*pid) > 0;
    VECTOR_RELEASE(found);
    return count;
}

void kernel_add_roster(const struct kernel_run *run)
{
    struct pids found = {0};
    roster_list(run->base.options, run->base.session->front, &found);
    add_targets(run, &found);
}

void kernel_add_joiners(struct kernel_run *run, uint64_t now)
{
    struct pids found = {0};
    if (!run->base.options->cgroup || now < run->next_listing)
        return;
    run->next_listing = now + LISTING_INTERVAL;
    roster_list_cgroup(run->base.options->cgroup, &found);
    run->base.late_count += add_targets(run, &found);
}
