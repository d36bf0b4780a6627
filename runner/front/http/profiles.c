#include "runner/front/http/profiles.h"

#include "runner/front/views/pprof.h"
#include "runner/front/views/profile.h"
#include "runner/front/views/view.h"

#define CPU_TYPE "cpu"

/* clang-format off */
static const struct profile_page pages[] = {
    {"profile", " profile ", 30,
     {{"samples", CPU_TYPE, "nanoseconds"}, {"samples", "samples", "count"}}},
    {"heap", " heap ", 0,
     {{"leaked", "inuse_space", "bytes"}, {"allocations", "alloc_objects", "count"},
      {"allocated", "alloc_space", "bytes"}}},
    {"allocs", " heap ", 0,
     {{"allocated", "alloc_space", "bytes"}, {"allocations", "alloc_objects", "count"},
      {"leaked", "inuse_space", "bytes"}}},
    {"mutex", " locks ", 0,
     {{"waiting", "delay", "nanoseconds"}, {"waits", "contentions", "count"}}},
    {"block", " offcpu locks ", 0,
     {{"blocked", "delay", "nanoseconds"}, {"asleep on futexes", "delay", "nanoseconds"}}},
    {"wall", " wall ", 30, {{"time", "wall", "nanoseconds"}}},
    {"all", NULL, 0, {{0}}},
};
/* clang-format on */

const struct profile_page *profile_page_named(const char *name)
{
    for (size_t index = 0; index < COUNT_OF(pages); index++)
        if (strcmp(pages[index].name, name) == 0)
            return &pages[index];
    return NULL;
}

bool profile_page_may_fit(const struct profile_page *page, const struct runner_options *options)
{
    if (!page->tools || !options->tool)
        return true;
    char *word = memory_format(" %s ", options->tool);
    bool fits = strstr(page->tools, word);
    free(word);
    return fits;
}

void profile_pages_list(struct text *out, const struct runner_options *options)
{
    for (size_t index = 0; index < COUNT_OF(pages); index++)
        if (profile_page_may_fit(&pages[index], options))
            text_add_format(out, PROFILES_FOLDER "%s\n", pages[index].name);
}

/* A hub has no module, and is told the period by its members. */
int64_t profiles_sample_period(const struct session *session)
{
    for (uint32_t index = 0; index < session->module.about.site_count; index++)
        if (session->module.sites[index].kind == PTAP_SITE_PROFILE)
            return (int64_t)session->options->sample_period
                       ?: session->module.sites[index].parameter;
    return (int64_t)session->options->sample_period;
}

/* A tool has all of its types even while they are empty. */
static void add_type(metric_list *profile, const struct sample_type *type,
                     const struct session *session, const metric_list *results)
{
    const struct metric *metric = metrics_find(results, &(struct metric){.name = type->metric});
    int64_t scale = strcmp(type->name, CPU_TYPE) == 0 ? profiles_sample_period(session) : 1;
    if (!scale || (!metric && !session->options->tool))
        return;
    struct metric *renamed =
        metrics_obtain(profile, &(struct metric){.name = type->name, .unit = type->unit});
    if (!metric)
        return;
    TABLE_EACH (entry, &metric->weights) {
        const struct weight *weight = entry->value;
        if (weight->value)
            metric_add(renamed, weight->stack, (int64_t)((uint64_t)weight->value * scale));
    }
}

bool profile_page_write(const struct profile_page *page, struct text *out,
                        const struct session *session, struct names *names,
                        const metric_list *results, uint64_t duration)
{
    struct view view = {.options = session->options, .names = names};
    for (size_t index = 0; index < COUNT_OF(page->types) && page->types[index].name; index++)
        add_type(&view.metrics, &page->types[index], session, results);
    if (!page->types->name)
        profile_add_all(&view.metrics, results);
    bool has_any = view.metrics.count || !page->types->name;
    bool is_cpu = view.metrics.count && strcmp(view.metrics.items->name, CPU_TYPE) == 0;
    if (has_any)
        pprof_write(&view, out, duration, is_cpu ? profiles_sample_period(session) : 0);
    view_release(&view);
    return has_any;
}
