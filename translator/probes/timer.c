/* Timers: timer.ms(N).randomize(M) and the other units, and timer.hz(N). */
#include "translator/semantics/family.h"

#include <inttypes.h>
#include <string.h>

#define SECOND 1000000000LL
#define SHORTEST (SECOND / 10000)
#define LONGEST (SECOND * 86400)
/* A process cannot ask for the kernel's tick; this is the usual one. */
#define JIFFY (SECOND / 250)
#define JIFFIES_MAX 1000000

static int64_t nanoseconds_in(const char *unit)
{
    switch (unit[0]) {
    case 's':
        return SECOND;
    case 'm':
        return SECOND / 1000;
    case 'u':
        return SECOND / 1000000;
    case 'j':
        return JIFFY;
    default:
        return 1;
    }
}

static bool check_range(struct resolution *resolution, const struct component *component,
                        int64_t least, int64_t most)
{
    int64_t value = component->argument->number;
    if (value >= least && value <= most)
        return true;
    resolution_fail(resolution, component,
                    "the argument of %s() must be from %" PRId64 " to %" PRId64, component->name,
                    least, most);
    return false;
}

static void resolve_timer(struct resolution *resolution)
{
    const struct component *unit = &resolution->point->components.items[1];
    const struct component *randomize = point_find(resolution->point, "randomize");
    int64_t count = unit->argument->number, scale = nanoseconds_in(unit->name);
    if (strcmp(unit->name, "hz") == 0) {
        if (check_range(resolution, unit, 1, SECOND / SHORTEST))
            resolution_add_site(resolution, PTAP_SITE_TIMER)->parameter =
                (SECOND + count - 1) / count;
        return;
    }
    if (!check_range(resolution, unit, (SHORTEST + scale - 1) / scale,
                     scale == JIFFY ? JIFFIES_MAX : LONGEST / scale) ||
        (randomize && !check_range(resolution, randomize, 0, count)))
        return;
    struct site *site = resolution_add_site(resolution, PTAP_SITE_TIMER);
    site->parameter = count * scale;
    site->spread = randomize ? randomize->argument->number * scale : 0;
}

const struct probe_family timer_family = {
    .patterns =
        (const char *const[]){
            "timer.{s,sec,ms,msec,us,usec,ns,nsec,jiffies}(number){,.randomize(number)}",
            "timer.hz(number)",
            NULL,
        },
    .resolve = resolve_timer,
};
