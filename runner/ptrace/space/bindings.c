#include "runner/ptrace/space/bindings.h"

#include "runner/binding/fits.h"
#include "runner/binding/late_sites.h"
#include "runner/ptrace/space/facts.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/threads/records.h"
#include "runtime/host/scopes.h"

enum {
    MOST_CHILDREN = 4,
};

/* What a pattern comes to in one space. */
enum standing {
    STANDING_NONE, /* it has no site there, or is not meant for the space */
    STANDING_PENDING,
    STANDING_SITES,
    STANDING_PREEMPTED, /* an alternative before it has sites, or may have */
};

static void replan(struct tenant *tenant, const struct object *object)
{
    VECTOR_EACH (space, &tenant->supervisor->spaces)
        VECTOR_EACH (mapping, &(*space)->mappings)
            if (mapping->object == object && (*space)->kind != SPACE_ESCORTED &&
                space_tenants(*space) & tenant->bit) {
                mapping->arming = 0;
                (*space)->update_due = true;
            }
}

/* Handlers must do without a vDSO that is probed. Two C libraries may both lead to it. */
static void add_to_vdso(struct tenant *tenant, uint32_t site)
{
    const struct module *module = tenant->run.module;
    VECTOR_EACH (member, &tenant->supervisor->objects) {
        struct object *vdso = *member;
        bool is_new = vdso->is_vdso && vdso->matches[tenant->number].is_made;
        VECTOR_EACH (hook, &vdso->hooks)
            is_new = is_new && (hook->site == PTAP_NONE || hook->tenant != tenant->tag ||
                                module->sites[hook->site].handler != module->sites[site].handler ||
                                module->sites[hook->site].address != module->sites[site].address);
        if (!is_new)
            continue;
        facts_withhold_vdso(tenant->supervisor);
        object_add_site(vdso, tenant->tag, module, site);
        object_index_hooks(vdso);
        replan(tenant, vdso);
    }
}

static void add_sites(struct tenant *tenant, struct object *object, const struct late_sites *sites,
                      bool is_internal)
{
    const struct module *module = tenant->run.module;
    const struct binding_site *bound =
        binding_sites(sites->binding) + (is_internal ? sites->binding->visible_count : 0);
    uint32_t count = late_sites_add(&tenant->run, sites, is_internal);
    for (uint32_t site = module->site_total - count; site < module->site_total; site++, bound++)
        if (bound->kind == PTAP_SITE_BEGIN)
            VECTOR_PUSH(&tenant->due_begins, site);
        else if (bound->is_in_vdso)
            add_to_vdso(tenant, site);
        else
            object_add_site(object, tenant->tag, module, site);
}

static void tell(struct tenant *tenant, const struct ptap_pattern *pattern,
                 const struct binding *binding)
{
    const struct module *module = tenant->run.module;
    const char *pool = binding_pool(binding);
    for (const char *line = pool + binding->warnings, *end; (end = strchr(line, '\n'));
         line = end + 1)
        say_warning(&tenant->run, "%.*s", (int)(end - line), line);
    if (!binding->site_count && !binding->warnings && pattern->flags & PTAP_PATTERN_NAMES_FILE)
        say_warning(&tenant->run, "probe %s is not placed in a new build: %s",
                    module->probes[module->models[pattern->first_model].probe].name,
                    pool + binding->problem);
}

/* The internal sites come last, as they do among those that the module was built with. */
static void take_result(struct tenant *tenant, struct object *object)
{
    struct binding_job *job = &object->matches[tenant->number].job;
    VECTOR(struct late_sites) added = {0};
    bool is_whole = binding_job_finish(job);
    const char *next = job->bytes.bytes, *path = binary_path(object->binary);
    if (!is_whole)
        say_warning(&tenant->run, "%s is not probed: reading it failed, perhaps for lack of memory",
                    path);
    VECTOR_EACH (pattern, &job->patterns) {
        const struct binding *binding = (const struct binding *)next;
        struct late_sites sites;
        object->matches[tenant->number].bound[*pattern] = BOUND_EMPTY;
        if (!is_whole)
            continue;
        next += binding->size;
        tell(tenant, &tenant->run.module->patterns[*pattern], binding);
        if (binding->site_count && late_sites_prepare(&tenant->run, *pattern, binding, &sites)) {
            object->matches[tenant->number].bound[*pattern] = BOUND_SITES;
            VECTOR_PUSH(&added, sites);
        } else if (binding->site_count) {
            say_warning(&tenant->run,
                        "there is no room for %u more sites in %s, so they are not probed",
                        binding->site_count, path);
        }
    }
    for (int is_internal = 0; is_internal <= 1; is_internal++)
        VECTOR_EACH (sites, &added)
            add_sites(tenant, object, sites, is_internal);
    if (added.count) {
        object_index_hooks(object);
        replan(tenant, object);
    }
    VECTOR_RELEASE(&added);
    binding_job_release(job);
}

static bool can_preempt(const struct ptap_pattern *earlier, const struct ptap_pattern *pattern)
{
    return earlier->choice == pattern->choice && earlier->rank < pattern->rank &&
           earlier->flags & PTAP_PATTERN_SUFFICIENT;
}

static enum bound look_at(const struct tenant *tenant, struct object *object, uint32_t index)
{
    const struct module *module = tenant->run.module;
    uint8_t *bound = &object->matches[tenant->number].bound[index];
    if (*bound == BOUND_UNSEEN)
        *bound = fits_pattern(module, &module->patterns[index], object->binary,
                              object->matches[tenant->number].in_module)
                     ? BOUND_WANTED
                     : BOUND_FOREIGN;
    return *bound;
}

static enum standing standing_of(const struct tenant *tenant, const struct space *space,
                                 uint32_t index, const uint8_t *standings)
{
    const struct module *module = tenant->run.module;
    const struct ptap_pattern *pattern = &module->patterns[index];
    enum standing standing = STANDING_NONE;
    if (!scope_has(tenant, pattern->scope, space, space->owner))
        return STANDING_NONE;
    for (uint32_t other = 0; pattern->rank && other < index; other++)
        if (can_preempt(&module->patterns[other], pattern) && standings[other] != STANDING_NONE)
            return STANDING_PREEMPTED;
    VECTOR_EACH (mapping, &space->mappings) {
        enum bound bound = look_at(tenant, mapping->object, index);
        if (bound == BOUND_WANTED || bound == BOUND_ASKED)
            standing = STANDING_PENDING;
        else if (bound == BOUND_SITES && standing == STANDING_NONE)
            standing = STANDING_SITES;
    }
    return standing;
}

/* Returns whether the result was there at once. */
static bool start_job(struct tenant *tenant, pid_t task, struct object *object)
{
    const struct module *module = tenant->run.module;
    struct binding_job *job = &object->matches[tenant->number].job;
    if (job->patterns.count || tenant->binding_objects.count >= MOST_CHILDREN)
        return false;
    for (uint32_t index = 0; index < module->about.pattern_count; index++)
        if (object->matches[tenant->number].bound[index] == BOUND_WANTED) {
            object->matches[tenant->number].bound[index] = BOUND_ASKED;
            VECTOR_PUSH(&job->patterns, index);
        }
    if (!job->patterns.count)
        return false;
    binding_job_start(job, module, object->binary, task);
    if (job->child) {
        VECTOR_PUSH(&tenant->binding_objects, object);
        return false;
    }
    take_result(tenant, object);
    return true;
}

static void note_preempted(struct space *space, struct tenancy *tenancy, const uint8_t *standings,
                           uint32_t count)
{
    bool has_changed = false;
    while (tenancy->preempted.length < count)
        text_add_character(&tenancy->preempted, false);
    for (uint32_t index = 0; index < count; index++) {
        bool is_preempted = standings[index] == STANDING_PREEMPTED;
        has_changed |= tenancy->preempted.bytes[index] != is_preempted;
        tenancy->preempted.bytes[index] = (char)is_preempted;
    }
    VECTOR_EACH (mapping, &space->mappings)
        mapping->is_unsettled |= has_changed;
}

void bindings_ask(struct tenant *tenant, struct space *space)
{
    struct tenancy *tenancy = &space->tenancies[tenant->number];
    uint32_t count = tenant->run.module->about.pattern_count;
    if (!count)
        return;
    uint8_t *standings = memory_allocate(count);
    bool is_pending;
    for (bool has_news = true; has_news;) {
        has_news = is_pending = false;
        for (uint32_t index = 0; index < count; index++) {
            standings[index] = standing_of(tenant, space, index, standings);
            is_pending |= standings[index] == STANDING_PENDING;
        }
        for (size_t index = 0; is_pending && index < space->mappings.count; index++)
            has_news |= start_job(tenant, space_task(space), space->mappings.items[index].object);
    }
    note_preempted(space, tenancy, standings, count);
    free(standings);
    tenancy->binding_since = is_pending ? tenancy->binding_since ?: clock_nanoseconds() : 0;
    tenancy->binding = !is_pending                           ? BINDING_DONE
                       : tenancy->binding == BINDING_OVERDUE ? BINDING_OVERDUE
                                                             : BINDING_AWAITED;
}

void bindings_ask_ahead(struct tenant *tenant, pid_t task)
{
    const struct module *module = tenant->run.module;
    for (uint32_t index = 0; index < module->about.pattern_count; index++) {
        const struct ptap_pattern *pattern = &module->patterns[index];
        bool is_certain = ptap_scope_admits(module->scopes, pattern->scope, task, PTAP_NONE);
        for (uint32_t other = 0; pattern->rank && other < index; other++)
            is_certain &= !can_preempt(&module->patterns[other], pattern);
        VECTOR_EACH (object, &tenant->supervisor->objects)
            if (is_certain)
                look_at(tenant, *object, index);
    }
    VECTOR_EACH (object, &tenant->supervisor->objects)
        start_job(tenant, task, *object);
}

tenant_set bindings_are_awaited(const struct space *space)
{
    tenant_set awaited = 0;
    for (unsigned number = 0; number < PTAP_MOST_TENANTS; number++)
        awaited |= (space->tenancies[number].binding == BINDING_AWAITED) << number;
    return awaited & space_tenants(space);
}

void bindings_on_reaped(struct tenant *tenant, pid_t child)
{
    VECTOR_EACH (object, &tenant->binding_objects)
        if ((*object)->matches[tenant->number].job.child == child) {
            (*object)->matches[tenant->number].job.child = 0;
            tenant->supervisor->rung = true;
        }
    if (tenant->explanation.child == child)
        tenant->explanation.child = 0;
}

void bindings_collect(struct tenant *tenant)
{
    size_t count = tenant->binding_objects.count;
    for (size_t index = count; index-- > 0;) {
        struct object **object = &tenant->binding_objects.items[index];
        if ((*object)->matches[tenant->number].job.child)
            continue;
        take_result(tenant, *object);
        VECTOR_DROP(&tenant->binding_objects, object);
    }
    VECTOR_EACH (member, &tenant->supervisor->spaces) {
        struct space *space = *member;
        struct tenancy *tenancy = &space->tenancies[tenant->number];
        if (count == tenant->binding_objects.count || tenancy->binding == BINDING_DONE)
            continue;
        space->update_due = tenant->supervisor->rung = true;
        if (tenancy->binding == BINDING_AWAITED)
            tenancy->binding = BINDING_DONE; /* until it has asked again */
    }
}

/* The command of -c is the user's own, and a process that is being attached to runs meanwhile. */
void bindings_review(struct tenant *tenant, uint64_t now)
{
    VECTOR_EACH (member, &tenant->supervisor->spaces) {
        struct space *space = *member;
        struct tenancy *tenancy = &space->tenancies[tenant->number];
        if (tenancy->binding != BINDING_AWAITED || tenant->run.options->command ||
            (space->life == SPACE_NEW ? !space->pausing : tenancy->state == TENANCY_JOINING) ||
            now < tenancy->binding_since + tenant->supervisor->patience)
            continue;
        tenancy->binding = BINDING_OVERDUE;
        tenant->supervisor->rung = true;
        say_warning(
            &tenant->run,
            "process %d goes on before ptap has read a file that it has loaded, so the first "
            "events there are missed (PTAP_PATIENCE lets it wait more seconds)",
            space->owner);
    }
}
