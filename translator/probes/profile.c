/* Samples of the target's running threads: timer.profile, and the two clocks among perf's events.
 */
#include "translator/probes/profile.h"
#include "translator/probes/process.h"

#define SECOND 1000000000LL
#define DEFAULT_RATE 250       /* what HZ() returns */
#define DEFAULT_PERF_RATE 1000 /* as in SystemTap */

void profile_resolve(struct resolution *resolution)
{
    struct translation *translation = resolution->translation;
    bool is_perf = point_find(resolution->point, "perf");
    int64_t rate = is_perf ? DEFAULT_PERF_RATE : DEFAULT_RATE, period;
    point_number(resolution->point, "hz", &rate);
    bool has_period = point_number(resolution->point, "sample", &period);
    if (rate < 1 || rate > PTAP_HIGHEST_RATE) {
        resolution_fail(resolution, point_find(resolution->point, "hz"),
                        "the argument of hz() must be from 1 to %d", PTAP_HIGHEST_RATE);
    } else if (has_period && (period < SECOND / PTAP_HIGHEST_RATE || period > SECOND)) {
        resolution_fail(resolution, point_find(resolution->point, "sample"),
                        "the argument of sample() must be from %lld to %lld nanoseconds",
                        SECOND / PTAP_HIGHEST_RATE, SECOND);
    } else if (!process_may_trace_any(translation)) {
        resolution_fail(resolution, NULL,
                        "%s samples a target's threads: give -c COMMAND or -x PID, "
                        "or use --runtime=kernel to sample every process",
                        is_perf ? "perf.sw" : "timer.profile");
    } else {
        struct site *site = resolution_add_site(resolution, PTAP_SITE_PROFILE);
        site->scope = program_scope(&translation->program, 0, PTAP_NONE);
        site->parameter = has_period ? period : SECOND / rate;
    }
}

const struct probe_family profile_family = {
    .patterns =
        (const char *const[]){"timer.profile{,.tick}", "timer.profile.freq.hz(number)", NULL},
    .resolve = profile_resolve,
};
