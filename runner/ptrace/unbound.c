#include "runner/ptrace/unbound.h"

#include "binary/search/search.h"
#include "runner/ptrace/events/wait.h"

static const struct ptap_probe *probe_of(const struct module *module,
                                         const struct ptap_pattern *pattern)
{
    return &module->probes[module->models[pattern->first_model].probe];
}

static bool has_sites(const struct supervisor *supervisor, uint32_t pattern)
{
    VECTOR_EACH (object, &supervisor->objects)
        if ((*object)->bound[pattern] == BOUND_SITES)
            return true;
    return false;
}

/* Another file for the same probe will do, and so will another alternative. If every probe in code
   is optional, one must still be found. */
static bool is_missed(const struct supervisor *supervisor, uint32_t index, bool has_any_site)
{
    const struct module *module = supervisor->run.module;
    const struct ptap_pattern *pattern = &module->patterns[index];
    if (!(pattern->flags & PTAP_PATTERN_UNBOUND) ||
        (pattern->flags & PTAP_PATTERN_OPTIONAL && has_any_site) ||
        module->models[pattern->first_model].kind == PTAP_SITE_BEGIN)
        return false;
    for (uint32_t other = 0; other < module->about.pattern_count; other++)
        if ((module->patterns[other].first_model == pattern->first_model ||
             (pattern->choice && module->patterns[other].choice == pattern->choice)) &&
            has_sites(supervisor, other))
            return false;
    return true;
}

/* Whether there is a site in code, or a probe that would be reported for having none. */
static bool has_any_site(const struct supervisor *supervisor)
{
    const struct module *module = supervisor->run.module;
    for (uint32_t index = 0; index < module->site_total; index++)
        if (MODULE_KIND(module->sites[index].kind) & ~MODULE_OWN_KINDS)
            return true;
    for (uint32_t index = 0; index < module->about.pattern_count; index++)
        if (!(module->patterns[index].flags & PTAP_PATTERN_OPTIONAL))
            return true;
    return false;
}

/* The last file that the pattern names and has no site in, or NULL. A wildcard names none. */
static const struct object *last_tried(const struct supervisor *supervisor, uint32_t pattern)
{
    const struct ptap_pattern *source = &supervisor->run.module->patterns[pattern];
    const struct object *last = NULL;
    VECTOR_EACH (object, &supervisor->objects)
        if ((*object)->bound[pattern] == BOUND_EMPTY)
            last = *object;
    return source->flags & PTAP_PATTERN_OPTIONAL ||
                   (*source->owner && pattern_has_wildcard(source->files) &&
                    !(source->flags & PTAP_PATTERN_ANY_PROGRAM))
               ? NULL
               : last;
}

/* The result lasts until the next call. */
static const char *explain(struct supervisor *supervisor, uint32_t pattern,
                           const struct object *object)
{
    struct binding_job *job = &supervisor->explanation;
    binding_job_release(job);
    job->explains = true;
    VECTOR_PUSH(&job->patterns, pattern);
    binding_job_start(job, supervisor->run.module, object->binary, 0);
    while (job->child && supervisor->run.front >= 0)
        events_wait(supervisor, clock_nanoseconds() + MILLISECONDS(100));
    const struct binding *binding =
        !job->child && binding_job_finish(job) ? (const void *)job->bytes.bytes : NULL;
    return binding && binding->problem ? binding_pool(binding) + binding->problem
                                       : "nothing matches it";
}

void unbound_tell_at_start(struct supervisor *supervisor)
{
    struct run *run = &supervisor->run;
    const struct module *module = run->module;
    for (uint32_t index = 0;
         !run->options->command && is_running(run) && index < module->about.pattern_count;
         index++) {
        const struct ptap_pattern *pattern = &module->patterns[index];
        if (!is_missed(supervisor, index, true))
            continue;
        const struct object *tried = last_tried(supervisor, index);
        if (tried && (run->options->cgroup || strcmp(pattern->files, "*") == 0))
            say_progress(run, "Waiting for a file with a site for %s.",
                         probe_of(module, pattern)->name);
        else if (tried)
            say_error(run, "%s", explain(supervisor, index, tried));
        else if (*pattern->owner)
            say_progress(run, "Waiting for a library that fits \"%s\".", pattern->files);
    }
}

void unbound_tell_at_end(struct supervisor *supervisor)
{
    struct run *run = &supervisor->run;
    const struct module *module = run->module;
    bool has_any = has_any_site(supervisor);
    VECTOR_EACH (object, &supervisor->binding_objects)
        binding_job_release(&(*object)->job);
    for (uint32_t index = 0; !run->failed && index < module->about.pattern_count; index++) {
        const struct ptap_pattern *pattern = &module->patterns[index];
        const struct ptap_probe *probe = probe_of(module, pattern);
        if (!is_missed(supervisor, index, has_any))
            continue;
        const struct object *tried = last_tried(supervisor, index);
        if (tried)
            say_shortfall(run, "%s", explain(supervisor, index, tried));
        else if (*pattern->owner && run->options->is_tool && supervisor->objects.count)
            say_shortfall(run, "no library matches \"%s\" among those that were loaded",
                          pattern->files);
        else if (*pattern->owner)
            say_warning(run,
                        "probe %s (%s) was never placed: no traced process had loaded a library "
                        "that fits \"%s\"%s",
                        probe->name, probe->location, pattern->files,
                        pattern_has_wildcard(pattern->files) ? " and has such a site" : "");
        else
            say_warning(run, "probe %s (%s) was never placed: no traced program has such a site",
                        probe->name, probe->location);
    }
}
