/* perf's events, by number or by name: perf.type(0).config(1), perf.hw.instructions. */
#include "abi/kernel/perf.h"
#include "translator/core/target_kernel.h"
#include "translator/probes/process.h"
#include "translator/probes/profile.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DEFAULT_PERIOD 1000000

/* Each list is in the order of the kernel's numbers. */
#define HARDWARE                                                                                   \
    "cpu_cycles,instructions,cache_references,cache_misses,branch_instructions,branch_misses,"     \
    "bus_cycles,stalled_cycles_frontend,stalled_cycles_backend,ref_cpu_cycles"
#define SOFTWARE                                                                                   \
    "cpu_clock,task_clock,page_faults,context_switches,cpu_migrations,page_faults_min,"            \
    "page_faults_maj,alignment_faults,emulation_faults"
#define CACHES "l1d,l1i,ll,dtlb,itlb,bpu,node"
#define OPERATIONS "read,write,prefetch"
#define RESULTS "access,miss"

/* The name is in the list. */
static uint64_t place_in(const char *list, const struct component *component)
{
    size_t length = strlen(component->name);
    uint64_t place = 0;
    for (; strcspn(list, ",") != length || strncmp(list, component->name, length) != 0; place++)
        list += strcspn(list, ",") + 1;
    return place;
}

static void find_event(const struct point *point, int64_t *type, uint64_t *config)
{
    const struct component *name = &point->components.items[2];
    if (point_number(point, "type", type)) {
        *config = name->argument->number;
    } else if (point_find(point, "hw_cache")) {
        *type = PERF_TYPE_HW_CACHE;
        *config = place_in(CACHES, name) | place_in(OPERATIONS, name + 1) << 8 |
                  place_in(RESULTS, name + 2) << 16;
    } else {
        *type = point_find(point, "hw") ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE;
        *config = place_in(*type == PERF_TYPE_HARDWARE ? HARDWARE : SOFTWARE, name);
    }
}

/* Known only for the running kernel, and perhaps only to root. */
static bool is_lacking(struct translation *translation, uint32_t type, uint64_t config)
{
    struct perf_event_attr attributes = {
        .type = type, .size = sizeof attributes, .config = config, .disabled = true};
    if (!target_kernel_is_running(translation->options, &translation->arena))
        return false;
    int event = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (event >= 0)
        close(event);
    return event < 0 && errno == ENOENT;
}

static void add_sites(struct resolution *resolution, int64_t type, uint64_t config)
{
    const struct point *point = resolution->point;
    const struct component *rate = point_find(point, "hz");
    const struct component *given = rate ?: point_find(point, "sample");
    int64_t parameter = given ? given->argument->number : DEFAULT_PERIOD;
    if (parameter < 1) {
        resolution_fail(resolution, given, "the argument of %s() must be above 0", given->name);
        return;
    }
    if (point_find(point, "process"))
        process_add_event(resolution, PTAP_SITE_PERF, 0, ".process");
    else
        resolution_add_site(resolution, PTAP_SITE_PERF);
    VECTOR_EACH (each, &resolution->sites) {
        struct site *site = *each;
        site->point = resolution->text;
        site->address = config;
        site->parameter = parameter;
        site->spread = (int64_t)(type | (rate ? PTAP_PERF_IS_RATE : 0) |
                                 (resolution->is_optional ? PTAP_PERF_IS_OPTIONAL : 0));
        site->name = point_string(point, "counter");
        site->provider = site->name ? "" : NULL;
    }
}

static void resolve_perf(struct resolution *resolution)
{
    const struct point *point = resolution->point;
    int64_t type;
    uint64_t config;
    find_event(point, &type, &config);
    if (type == PERF_TYPE_SOFTWARE && config <= PERF_COUNT_SW_TASK_CLOCK &&
        !point_find(point, "process") && !point_find(point, "counter"))
        profile_resolve(resolution);
    else if (!resolution_has_kernel(resolution))
        return;
    else if ((uint64_t)type > PTAP_PERF_TYPE)
        resolution_fail(resolution, point_find(point, "type"),
                        "the argument of type() must be from 0 to %llu", PTAP_PERF_TYPE);
    else if (is_lacking(resolution->translation, type, config))
        resolution_fail(resolution, NULL,
                        "this machine cannot count %s; a virtual one often has none of the "
                        "processor's counters",
                        resolution->text);
    else
        add_sites(resolution, type, config);
}

#define PERIOD "{,.sample(number),.hz(number)}"
#define PROCESS ".process{,(string)}"
#define USE "{" PERIOD "{," PROCESS "},{," PROCESS "}.counter(string)}"

const struct probe_family perf_family = {
    .patterns =
        (const char *const[]){"perf.type(number).config(number)" USE, "perf.hw.{" HARDWARE "}" USE,
                              "perf.sw.{" SOFTWARE "}" USE,
                              "perf.hw_cache.{" CACHES "}.{" OPERATIONS "}.{" RESULTS "}" USE,
                              NULL},
    .resolve = resolve_perf,
};
