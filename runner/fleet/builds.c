/* A build is forgotten once all who asked for it have it. Whoever asks later finds it in the cache.
 */
#include "runner/fleet/builds.h"

struct shared_build {
    struct text source, module;
    pthread_mutex_t compiling;
    unsigned users;
    bool is_done;
};

static struct shared_build *join_build(struct builds *builds, const struct text *source)
{
    VECTOR_EACH (build, &builds->under_way)
        if ((*build)->source.length == source->length &&
            memcmp((*build)->source.bytes, source->bytes, source->length) == 0)
            return *build;
    struct shared_build *build = memory_allocate(sizeof *build);
    text_add_bytes(&build->source, source->bytes, source->length);
    pthread_mutex_init(&build->compiling, NULL);
    VECTOR_PUSH(&builds->under_way, build);
    return build;
}

static void forget(struct builds *builds, struct shared_build *build)
{
    VECTOR_EACH (other, &builds->under_way)
        if (*other == build)
            VECTOR_DROP(&builds->under_way, other);
    text_release(&build->source);
    text_release(&build->module);
    free(build);
}

void builds_get(struct builds *builds, const struct text *source, bool is_foreign,
                struct text *module)
{
    const struct fleet_plan *plan = builds->plan;
    pthread_mutex_lock(&builds->lock);
    struct shared_build *build = join_build(builds, source);
    build->users++;
    pthread_mutex_unlock(&builds->lock);

    pthread_mutex_lock(&build->compiling);
    if (!build->is_done && !plan->compile(plan->data, &build->source, is_foreign, &build->module))
        text_release(&build->module);
    build->is_done = true;
    text_add_bytes(module, text_string(&build->module), build->module.length);
    pthread_mutex_unlock(&build->compiling);

    pthread_mutex_lock(&builds->lock);
    if (!--build->users)
        forget(builds, build);
    pthread_mutex_unlock(&builds->lock);
}

void builds_release(struct builds *builds)
{
    VECTOR_RELEASE(&builds->under_way);
}
