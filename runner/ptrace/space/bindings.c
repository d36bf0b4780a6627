#include "runner/ptrace/space/bindings.h"

#include "runner/binding/fits.h"
#include "runner/binding/late_sites.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/threads/records.h"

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

static void replan(struct supervisor *supervisor, const struct object *object)
{
    VECTOR_EACH (space, &supervisor->spaces)
        VECTOR_EACH (mapping, &(*space)->mappings)
            if (mapping->object == object && (*space)->kind != SPACE_ESCORTED) {
                mapping->arming = 0;
                (*space)->update_due = true;
            }
}

/* Handlers must do without a vDSO that is probed. Two C libraries may both lead to it. */
static void add_to_vdso(struct supervisor *supervisor, uint32_t site)
{
    const struct module *module = supervisor->run.module;
    VECTOR_EACH (member, &supervisor->objects) {
        struct object *vdso = *member;
        bool is_new = vdso->is_vdso;
        VECTOR_EACH (hook, &vdso->hooks)
            is_new = is_new && (hook->site == PTAP_NONE ||
                                module->sites[hook->site].handler != module->sites[site].handler ||
                                module->sites[hook->site].address != module->sites[site].address);
        if (!is_new)
            continue;
        VECTOR_EACH (thread, &supervisor->threads) {
            SHARED_SET(shared_process(supervisor, (*thread)->process)->clock_gettime, NULL);
            SHARED_SET(shared_process(supervisor, (*thread)->process)->getcpu, NULL);
        }
        hooks_add_site(&vdso->hooks, &vdso->crossings, module, site);
        object_index_hooks(vdso);
        replan(supervisor, vdso);
    }
}

static void add_sites(struct supervisor *supervisor, struct object *object,
                      const struct late_sites *sites, bool is_internal)
{
    const struct module *module = supervisor->run.module;
    const struct binding_site *bound =
        binding_sites(sites->binding) + (is_internal ? sites->binding->visible_count : 0);
    uint32_t count = late_sites_add(&supervisor->run, sites, is_internal);
    for (uint32_t site = module->site_total - count; site < module->site_total; site++, bound++)
        if (bound->kind == PTAP_SITE_BEGIN)
            VECTOR_PUSH(&supervisor->due_begins, site);
        else if (bound->is_in_vdso)
            add_to_vdso(supervisor, site);
        else
            hooks_add_site(&object->hooks, &object->crossings, module, site);
}

static void tell(struct supervisor *supervisor, const struct ptap_pattern *pattern,
                 const struct binding *binding)
{
    const struct module *module = supervisor->run.module;
    const char *pool = binding_pool(binding);
    for (const char *line = pool + binding->warnings, *end; (end = strchr(line, '\n'));
         line = end + 1)
        say_warning(&supervisor->run, "%.*s", (int)(end - line), line);
    if (!binding->site_count && !binding->warnings && pattern->flags & PTAP_PATTERN_NAMES_FILE)
        say_warning(&supervisor->run, "probe %s is not placed in a new build: %s",
                    module->probes[module->models[pattern->first_model].probe].name,
                    pool + binding->problem);
}

/* The internal sites come last, as they do among those that the module was built with. */
static void take_result(struct supervisor *supervisor, struct object *object)
{
    struct binding_job *job = &object->job;
    VECTOR(struct late_sites) added = {0};
    bool is_whole = binding_job_finish(job);
    const char *next = job->bytes.bytes, *path = binary_path(object->binary);
    if (!is_whole)
        say_warning(&supervisor->run,
                    "%s is not probed: reading it failed, perhaps for lack of memory", path);
    VECTOR_EACH (pattern, &job->patterns) {
        const struct binding *binding = (const struct binding *)next;
        struct late_sites sites;
        object->bound[*pattern] = BOUND_EMPTY;
        if (!is_whole)
            continue;
        next += binding->size;
        tell(supervisor, &supervisor->run.module->patterns[*pattern], binding);
        if (binding->site_count &&
            late_sites_prepare(&supervisor->run, *pattern, binding, &sites)) {
            object->bound[*pattern] = BOUND_SITES;
            VECTOR_PUSH(&added, sites);
        } else if (binding->site_count) {
            say_warning(&supervisor->run,
                        "there is no room for %u more sites in %s, so they are not probed",
                        binding->site_count, path);
        }
    }
    for (int is_internal = 0; is_internal <= 1; is_internal++)
        VECTOR_EACH (sites, &added)
            add_sites(supervisor, object, sites, is_internal);
    if (added.count) {
        object_index_hooks(object);
        replan(supervisor, object);
    }
    VECTOR_RELEASE(&added);
    binding_job_release(job);
}

static enum standing standing_of(const struct supervisor *supervisor, const struct space *space,
                                 uint32_t index, const uint8_t *standings)
{
    const struct module *module = supervisor->run.module;
    const struct ptap_pattern *pattern = &module->patterns[index];
    enum standing standing = STANDING_NONE;
    if (!scope_has(supervisor, pattern->scope, space, space->owner))
        return STANDING_NONE;
    for (uint32_t other = 0; pattern->rank && other < index; other++)
        if (module->patterns[other].choice == pattern->choice &&
            module->patterns[other].rank < pattern->rank &&
            module->patterns[other].flags & PTAP_PATTERN_SUFFICIENT &&
            standings[other] != STANDING_NONE)
            return STANDING_PREEMPTED;
    VECTOR_EACH (mapping, &space->mappings) {
        struct object *object = mapping->object;
        uint8_t *bound = &object->bound[index];
        if (*bound == BOUND_UNSEEN)
            *bound = fits_pattern(module, pattern, object->binary, object->in_module)
                         ? BOUND_WANTED
                         : BOUND_FOREIGN;
        if (*bound == BOUND_WANTED || *bound == BOUND_ASKED)
            standing = STANDING_PENDING;
        else if (*bound == BOUND_SITES && standing == STANDING_NONE)
            standing = STANDING_SITES;
    }
    return standing;
}

/* Returns whether the result was there at once. */
static bool start_job(struct supervisor *supervisor, const struct space *space,
                      struct object *object)
{
    const struct module *module = supervisor->run.module;
    struct binding_job *job = &object->job;
    if (job->patterns.count || supervisor->binding_objects.count >= MOST_CHILDREN)
        return false;
    for (uint32_t index = 0; index < module->about.pattern_count; index++)
        if (object->bound[index] == BOUND_WANTED) {
            object->bound[index] = BOUND_ASKED;
            VECTOR_PUSH(&job->patterns, index);
        }
    if (!job->patterns.count)
        return false;
    binding_job_start(job, module, object->binary, space_task(space));
    if (job->child) {
        VECTOR_PUSH(&supervisor->binding_objects, object);
        return false;
    }
    take_result(supervisor, object);
    return true;
}

static void note_preempted(struct space *space, const uint8_t *standings, uint32_t count)
{
    bool has_changed = false;
    while (space->preempted.length < count)
        text_add_character(&space->preempted, false);
    for (uint32_t index = 0; index < count; index++) {
        bool is_preempted = standings[index] == STANDING_PREEMPTED;
        has_changed |= space->preempted.bytes[index] != is_preempted;
        space->preempted.bytes[index] = (char)is_preempted;
    }
    VECTOR_EACH (mapping, &space->mappings)
        mapping->is_unsettled |= has_changed;
}

void bindings_ask(struct supervisor *supervisor, struct space *space)
{
    uint32_t count = supervisor->run.module->about.pattern_count;
    if (!count)
        return;
    uint8_t *standings = memory_allocate(count);
    bool is_pending;
    for (bool has_news = true; has_news;) {
        has_news = is_pending = false;
        for (uint32_t index = 0; index < count; index++) {
            standings[index] = standing_of(supervisor, space, index, standings);
            is_pending |= standings[index] == STANDING_PENDING;
        }
        for (size_t index = 0; is_pending && index < space->mappings.count; index++)
            has_news |= start_job(supervisor, space, space->mappings.items[index].object);
    }
    note_preempted(space, standings, count);
    free(standings);
    space->binding_since = is_pending ? space->binding_since ?: clock_nanoseconds() : 0;
    space->binding = !is_pending                         ? BINDING_DONE
                     : space->binding == BINDING_OVERDUE ? BINDING_OVERDUE
                                                         : BINDING_AWAITED;
}

bool bindings_are_awaited(const struct space *space)
{
    return space->binding == BINDING_AWAITED;
}

void bindings_on_reaped(struct supervisor *supervisor, pid_t child)
{
    VECTOR_EACH (object, &supervisor->binding_objects)
        if ((*object)->job.child == child) {
            (*object)->job.child = 0;
            supervisor->rung = true;
        }
    if (supervisor->explanation.child == child)
        supervisor->explanation.child = 0;
}

void bindings_collect(struct supervisor *supervisor)
{
    size_t count = supervisor->binding_objects.count;
    for (size_t index = count; index-- > 0;) {
        struct object **object = &supervisor->binding_objects.items[index];
        if ((*object)->job.child)
            continue;
        take_result(supervisor, *object);
        VECTOR_DROP(&supervisor->binding_objects, object);
    }
    VECTOR_EACH (member, &supervisor->spaces) {
        struct space *space = *member;
        if (count == supervisor->binding_objects.count || space->binding == BINDING_DONE)
            continue;
        space->update_due = supervisor->rung = true;
        if (space->binding == BINDING_AWAITED)
            space->binding = BINDING_DONE; /* until it has asked again */
    }
}

/* The command of -c is the user's own, and a process that is being attached to runs meanwhile. */
void bindings_review(struct supervisor *supervisor, uint64_t now)
{
    VECTOR_EACH (member, &supervisor->spaces) {
        struct space *space = *member;
        if (space->binding != BINDING_AWAITED || supervisor->run.options->command ||
            (space->life == SPACE_NEW && !space->pausing) ||
            now < space->binding_since + supervisor->patience)
            continue;
        space->binding = BINDING_OVERDUE;
        supervisor->rung = true;
        say_warning(
            &supervisor->run,
            "process %d goes on before ptap has read a file that it has loaded, so the first "
            "events there are missed (PTAP_PATIENCE lets it wait more seconds)",
            space->owner);
    }
}
