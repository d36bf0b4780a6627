/* timer.profile and timer.profile.freq.hz(N): samples of the target's running threads. */
#include "translator/semantics/family.h"

#define SECOND 1000000000LL
#define DEFAULT_RATE 250 /* what HZ() returns */

static void resolve_profile(struct resolution *resolution)
{
    struct translation *translation = resolution->translation;
    const struct translator_options *options = translation->options;
    int64_t rate = DEFAULT_RATE;
    point_number(resolution->point, "hz", &rate);
    if (rate < 1 || rate > PTAP_HIGHEST_RATE) {
        resolution_fail(resolution, point_find(resolution->point, "hz"),
                        "the argument of hz() must be from 1 to %d", PTAP_HIGHEST_RATE);
    } else if (!translator_has_targets(options) && !options->kernel_runtime &&
               !translation->listing) {
        resolution_fail(resolution, NULL,
                        "timer.profile samples a target's threads: give -c COMMAND or -x PID, "
                        "or use --runtime=kernel to sample every process");
    } else {
        struct site *site = resolution_add_site(resolution, PTAP_SITE_PROFILE);
        site->scope = program_scope(&translation->program, 0, PTAP_NONE);
        site->parameter = SECOND / rate;
    }
}

const struct probe_family profile_family = {
    .patterns =
        (const char *const[]){"timer.profile{,.tick}", "timer.profile.freq.hz(number)", NULL},
    .resolve = resolve_profile,
};
