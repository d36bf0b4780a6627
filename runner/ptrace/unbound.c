#include "runner/ptrace/unbound.h"

#include "binary/search/search.h"
#include "runner/ptrace/threads/audience.h"
#include "runner/session/unplaced.h"

static const struct ptap_probe *probe_of(const struct module *module,
                                         const struct ptap_pattern *pattern)
{
    return &module->probes[module->models[pattern->first_model].probe];
}

static bool is_bound(const struct tenant *tenant, const struct object *object, uint32_t pattern,
                     enum bound bound)
{
    const struct match *match = &object->matches[tenant->number];
    return match->is_made && match->bound[pattern] == bound;
}

static bool has_sites(const struct tenant *tenant, uint32_t pattern)
{
    VECTOR_EACH (object, &tenant->supervisor->objects)
        if (is_bound(tenant, *object, pattern, BOUND_SITES))
            return true;
    return false;
}

/* Another file for the same probe will do, and so will another alternative. If every probe in code
   is optional, one must still be found. */
static bool is_missed(const struct tenant *tenant, uint32_t index, bool has_any_site)
{
    const struct module *module = tenant->run.module;
    const struct ptap_pattern *pattern = &module->patterns[index];
    if (!(pattern->flags & PTAP_PATTERN_UNBOUND) ||
        (pattern->flags & PTAP_PATTERN_OPTIONAL && has_any_site) ||
        module->models[pattern->first_model].kind == PTAP_SITE_BEGIN)
        return false;
    for (uint32_t other = 0; other < module->about.pattern_count; other++)
        if ((module->patterns[other].first_model == pattern->first_model ||
             (pattern->choice && module->patterns[other].choice == pattern->choice)) &&
            has_sites(tenant, other))
            return false;
    return true;
}

static bool has_site_in_target(const struct module *module)
{
    for (uint32_t index = 0; index < module->site_total; index++)
        if (MODULE_KIND(module->sites[index].kind) & ~MODULE_OWN_KINDS)
            return true;
    return false;
}

/* Whether there is a site in code, or a probe that would be reported for having none. */
static bool has_any_site(const struct tenant *tenant)
{
    const struct module *module = tenant->run.module;
    if (has_site_in_target(module))
        return true;
    for (uint32_t index = 0; index < module->about.pattern_count; index++)
        if (!(module->patterns[index].flags & PTAP_PATTERN_OPTIONAL))
            return true;
    return false;
}

/* The last file that the pattern names and has no site in, or NULL. A wildcard names none. */
static const struct object *last_tried(const struct tenant *tenant, uint32_t pattern)
{
    const struct ptap_pattern *source = &tenant->run.module->patterns[pattern];
    const struct object *last = NULL;
    VECTOR_EACH (object, &tenant->supervisor->objects)
        if (is_bound(tenant, *object, pattern, BOUND_EMPTY))
            last = *object;
    return source->flags & PTAP_PATTERN_OPTIONAL ||
                   (*source->owner && pattern_has_wildcard(source->files) &&
                    !(source->flags & PTAP_PATTERN_ANY_PROGRAM))
               ? NULL
               : last;
}

/* Says why the pattern has no site in the object. False if it is to be called again for that. */
static bool explain(struct tenant *tenant, uint32_t pattern, const struct object *object,
                    speaker *say)
{
    struct binding_job *job = &tenant->explanation;
    if (!job->patterns.count) {
        job->explains = true;
        VECTOR_PUSH(&job->patterns, pattern);
        binding_job_start(job, tenant->run.module, object->binary, 0);
    }
    if (job->child && tenant->run.front >= 0)
        return false;
    const struct binding *binding =
        !job->child && binding_job_finish(job) ? (const void *)job->bytes.bytes : NULL;
    say(&tenant->run, "%s",
        binding && binding->problem ? binding_pool(binding) + binding->problem
                                    : "nothing matches it");
    binding_job_release(job);
    return true;
}

bool unbound_tell_at_start(struct tenant *tenant)
{
    struct run *run = &tenant->run;
    const struct module *module = run->module;
    for (; !run->options->command && is_running(run) &&
           tenant->next_to_explain < module->about.pattern_count;
         tenant->next_to_explain++) {
        uint32_t index = tenant->next_to_explain;
        const struct ptap_pattern *pattern = &module->patterns[index];
        if (!is_missed(tenant, index, true))
            continue;
        const struct object *tried = last_tried(tenant, index);
        if (tried && (run->options->cgroup || strcmp(pattern->files, "*") == 0))
            say_progress(run, "Waiting for a file with a site for %s.",
                         probe_of(module, pattern)->name);
        else if (tried && !explain(tenant, index, tried, say_error))
            return false;
        else if (!tried && *pattern->owner)
            say_progress(run, "Waiting for a library that fits \"%s\".", pattern->files);
    }
    binding_job_release(&tenant->explanation);
    tenant->next_to_explain = 0;
    return true;
}

bool unbound_tell_at_end(struct tenant *tenant)
{
    struct run *run = &tenant->run;
    const struct module *module = run->module;
    bool has_any = has_any_site(tenant);
    VECTOR_EACH (object, &tenant->binding_objects)
        binding_job_release(&(*object)->matches[tenant->number].job);
    tenant->binding_objects.count = 0;
    for (; !run->failed && tenant->next_to_explain < module->about.pattern_count;
         tenant->next_to_explain++) {
        uint32_t index = tenant->next_to_explain;
        const struct ptap_pattern *pattern = &module->patterns[index];
        const struct ptap_probe *probe = probe_of(module, pattern);
        if (!is_missed(tenant, index, has_any))
            continue;
        const char *program = unplaced_program(module, pattern->scope);
        const struct object *tried = last_tried(tenant, index);
        if (tried && !explain(tenant, index, tried, say_shortfall))
            return false;
        if (tried)
            continue;
        if (*pattern->owner && run->options->is_tool && tenant->supervisor->objects.count)
            say_error(run, "no library matches \"%s\" among those that were loaded",
                      pattern->files);
        else if (*pattern->owner)
            say_warning(run,
                        "probe %s (%s) was never placed: no traced process%s%s had loaded a "
                        "library that fits \"%s\"%s",
                        probe->name, probe->location, program ? " of " : "", program ?: "",
                        pattern->files,
                        pattern_has_wildcard(pattern->files) ? " and has such a site" : "");
        else
            say_warning(run, "probe %s (%s) was never placed: no traced program has such a site",
                        probe->name, probe->location);
    }
    /* A tool's end probes would only add that they have seen nothing. */
    run->failed |= run->options->is_tool && run->fell_short && !has_site_in_target(module);
    return true;
}
