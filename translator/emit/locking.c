/* Decides which locks there are, and writes the code that takes them.

   A global needs none if only begin, end and error handlers change it. The others fall into groups,
   such that a frequent handler takes one lock, which is one atomic instruction; a rare handler
   takes as many as it needs, in order. runtime/core/locks.h says what a sharded group is. */
#include "translator/emit/emitter.h"

#include <inttypes.h>

#define SHARDED_BUCKETS_MAX 1024

enum company handler_company(const struct handler *handler)
{
    if (!handler->sites.count)
        return COMPANY_NONE;
    switch (handler->sites.items[0]->kind) {
    case PTAP_SITE_BEGIN: /* one that is bound at run time fires then */
        return handler->sites.items[0]->is_model ? COMPANY_RARE : COMPANY_NONE;
    case PTAP_SITE_END:
    case PTAP_SITE_ERROR:
        return COMPANY_NONE;
    case PTAP_SITE_TIMER:
    case PTAP_SITE_PROCFS_READ:
    case PTAP_SITE_PROCFS_WRITE:
    case PTAP_SITE_INPUT:
    case PTAP_SITE_SUMMARY:
    case PTAP_SITE_PROFILE:
    case PTAP_SITE_PROCESS_BEGIN:
    case PTAP_SITE_PROCESS_END:
    case PTAP_SITE_THREAD_BEGIN:
    case PTAP_SITE_THREAD_END:
    case PTAP_SITE_THREAD_FINAL:
        return COMPANY_RARE;
    default:
        return COMPANY_FREQUENT;
    }
}

bool is_summary(const struct handler *handler)
{
    return handler->sites.count && handler->sites.items[0]->kind == PTAP_SITE_SUMMARY;
}

bool may_run_alone(const struct handler *handler)
{
    return handler_company(handler) == COMPANY_NONE || is_summary(handler);
}

/* How handlers use one global, as enum access. The globals of a group form a tree. */
struct usage {
    unsigned frequent, rare;
    uint32_t parent;
};

static uint32_t root_of(struct usage *usages, uint32_t index)
{
    while (usages[index].parent != index)
        index = usages[index].parent = usages[usages[index].parent].parent;
    return index;
}

static bool needs_lock(const struct usage *usage)
{
    return (usage->frequent | usage->rare) & ~ACCESS_READ;
}

static void gather_usages(const struct emitter *emitter, struct usage *usages)
{
    VECTOR_EACH (handler, &emitter->program->handlers) {
        enum company company = handler_company(*handler);
        VECTOR_EACH (use, &(*handler)->effects.globals) {
            uint32_t index = use->global->index;
            unsigned access = use->access;
            if (access & ACCESS_READ && emitter->globals[index].sorts)
                access |= ACCESS_WRITE;
            /* Live control can set it at any time, and a string does not change at one stroke. */
            if (company != COMPANY_NONE && use->global->type == TYPE_STRING &&
                is_settable(use->global))
                usages[index].rare |= ACCESS_WRITE;
            if (company == COMPANY_FREQUENT)
                usages[index].frequent |= access;
            else if (company == COMPANY_RARE)
                usages[index].rare |= access;
        }
    }
}

static void join(struct usage *usages, uint32_t *first, uint32_t index)
{
    if (*first == PTAP_NONE)
        *first = index;
    usages[root_of(usages, index)].parent = root_of(usages, *first);
}

/* Joins the globals of each frequent handler, and all those that only rare handlers use. */
static void join_globals(const struct program *program, struct usage *usages)
{
    uint32_t first_rare = PTAP_NONE;
    for (uint32_t index = 0; index < program->globals.count; index++) {
        usages[index].parent = index;
        if (!usages[index].frequent && needs_lock(&usages[index]))
            join(usages, &first_rare, index);
    }
    VECTOR_EACH (handler, &program->handlers) {
        if (handler_company(*handler) != COMPANY_FREQUENT)
            continue;
        uint32_t first = PTAP_NONE;
        VECTOR_EACH (use, &(*handler)->effects.globals)
            if (needs_lock(&usages[use->global->index]))
                join(usages, &first, use->global->index);
    }
}

/* An array with a limit of the user's must overflow or wrap exactly there, so it has one copy. */
static bool may_have_copies(const struct emitter *emitter, const struct variable *global)
{
    return bucket_count(&global->histogram) <= SHARDED_BUCKETS_MAX &&
           (!global->key_count ||
            (!global->size && !global->wraps && !emitter->limits.given[LIMIT_MAP_ENTRIES] &&
             !emitter->limits.given[LIMIT_MEMORY]));
}

static bool can_be_folded(const struct variable *global, unsigned access)
{
    return (access == ACCESS_ADD || access == ACCESS_SAMPLE) &&
           !(global->extractors & 1U << EXTRACTOR_VARIANCE);
}

/* Whether the group can still be sharded with this global in it. */
static bool admit(struct emitter *emitter, struct lock_group *group, const struct variable *global,
                  unsigned access)
{
    struct global_plan *plan = &emitter->globals[global->index];
    if (access == ACCESS_READ)
        return true;
    if (can_be_folded(global, access))
        plan->keyed_by = TASK_NONE;
    else if (plan->keyed_by && (!group->keyed_by || group->keyed_by == plan->keyed_by))
        group->keyed_by = plan->keyed_by;
    else
        return false;
    return may_have_copies(emitter, global);
}

static void make_groups(struct emitter *emitter, struct usage *usages)
{
    const variable_list *globals = &emitter->program->globals;
    for (uint32_t index = 0; index < globals->count; index++)
        emitter->globals[index].group = PTAP_NONE;
    for (uint32_t index = 0; index < globals->count; index++) {
        const struct usage *usage = &usages[index];
        if (!needs_lock(usage))
            continue;
        struct global_plan *root = &emitter->globals[root_of(usages, index)];
        if (root->group == PTAP_NONE) {
            root->group = emitter->groups.count;
            VECTOR_PUSH_IN(emitter->arena, &emitter->groups,
                           (struct lock_group){.is_sharded = true});
        }
        emitter->globals[index].group = root->group;
        struct lock_group *group = &emitter->groups.items[root->group];
        group->has_rare_users |= usage->rare != 0;
        group->is_sharded &= admit(emitter, group, globals->items[index], usage->frequent);
    }
}

static uint32_t group_size(const struct lock_group *group)
{
    return group->is_sharded ? SHARDS + group->has_collectors : 1;
}

bool collects(const struct emitter *emitter, const struct handler *handler,
              const struct lock_group *group)
{
    if (handler_company(handler) != COMPANY_RARE || !group->is_sharded)
        return false;
    /* What later hits have done to such an array could not be left out after an exit. */
    if (group->is_folded_last && may_exit(emitter, handler->body))
        return false;
    VECTOR_EACH (use, &handler->effects.globals) {
        const struct global_plan *plan = &emitter->globals[use->global->index];
        if (plan->group == group - emitter->groups.items && !plan->is_sharded &&
            use->access != ACCESS_READ)
            return false;
    }
    return true;
}

static void number_locks(struct emitter *emitter)
{
    emitter->lock_count = emitter->has_tallies; /* the first is held to settle them */
    VECTOR_EACH (handler, &emitter->program->handlers) {
        group_list groups = groups_of(emitter, *handler);
        VECTOR_EACH (group, &groups)
            emitter->groups.items[*group - emitter->groups.items].has_collectors |=
                collects(emitter, *handler, *group);
    }
    VECTOR_EACH (group, &emitter->groups)
        if (group->has_collectors)
            group->collectors_lock = emitter->lock_count++;
    VECTOR_EACH (group, &emitter->groups) {
        group->first_lock = emitter->lock_count;
        emitter->lock_count += group_size(group);
    }
}

void plan_locks(struct emitter *emitter)
{
    size_t count = emitter->program->globals.count;
    struct usage *usages = arena_allocate(emitter->arena, (count + 1) * sizeof *usages);
    gather_usages(emitter, usages);
    join_globals(emitter->program, usages);
    make_groups(emitter, usages);
    for (size_t index = 0; index < count; index++) {
        struct global_plan *plan = &emitter->globals[index];
        plan->is_sharded = plan->group != PTAP_NONE &&
                           emitter->groups.items[plan->group].is_sharded &&
                           usages[index].frequent != ACCESS_READ;
        if (!plan->is_sharded)
            plan->keyed_by = TASK_NONE;
        if (plan->keyed_by && plan->is_used_last)
            emitter->groups.items[plan->group].is_folded_last = true;
    }
    number_locks(emitter);
}

static int compare_groups(const void *left, const void *right)
{
    const struct lock_group *first = *(const struct lock_group *const *)left;
    const struct lock_group *second = *(const struct lock_group *const *)right;
    return (first > second) - (first < second);
}

group_list groups_of(struct emitter *emitter, const struct handler *handler)
{
    group_list groups = {0};
    if (handler_company(handler) == COMPANY_NONE)
        return groups;
    VECTOR_EACH (use, &handler->effects.globals) {
        uint32_t group = emitter->globals[use->global->index].group;
        if (group != PTAP_NONE)
            VECTOR_PUSH_IN(emitter->arena, &groups, &emitter->groups.items[group]);
    }
    VECTOR_SORT(&groups, compare_groups);
    size_t distinct = 0;
    VECTOR_EACH (group, &groups)
        if (!distinct || *group != groups.items[distinct - 1])
            groups.items[distinct++] = *group;
    groups.count = distinct;
    return groups;
}

static void lock_ranges(struct emitter *emitter, const group_list *groups, const char *function)
{
    struct text ranges = {0};
    size_t count = groups->count;
    VECTOR_EACH (group, groups) {
        if ((*group)->has_collectors)
            text_add_format(&ranges, "%" PRIu32 ", 1, ", (*group)->collectors_lock);
        count += (*group)->has_collectors;
    }
    VECTOR_EACH (group, groups)
        text_add_format(&ranges, "%" PRIu32 ", %" PRIu32 ", ", (*group)->first_lock,
                        group_size(*group));
    line(emitter, "static const uint32_t lock_ranges[] = {%s};", text_string(&ranges));
    text_release(&ranges);
    line(emitter, "if (!%s(context, locks, lock_ranges, %zu))", function, count);
}

static bool is_keyed(const struct lock_group *group)
{
    return group->is_sharded && group->keyed_by;
}

static bool may_own_shard(const struct lock_group *group)
{
    return group->is_sharded && !group->has_rare_users && !group->keyed_by;
}

bool emit_lock(struct emitter *emitter, const struct handler *handler)
{
    group_list groups = groups_of(emitter, handler);
    if (!groups.count)
        return false;
    const struct lock_group *group = groups.items[0];
    if (is_summary(handler)) {
        lock_ranges(emitter, &groups, "ptap_summary_lock");
        line(emitter, "    return;");
        return true;
    }
    if (handler_company(handler) == COMPANY_RARE) {
        lock_ranges(emitter, &groups, "ptap_lock_ranges");
    } else if (is_keyed(group)) {
        line(emitter, "struct ptap_lock *lock = ptap_lock_shard_of(context, &locks[%u], %s);",
             group->first_lock, group->keyed_by == TASK_THREAD ? "PTAP_FACT_TID" : "PTAP_FACT_PID");
        line(emitter, "if (!lock)");
    } else if (may_own_shard(group)) {
        line(emitter, "if (!ptap_owns_shard(context) && !ptap_lock_shard(context, &locks[%u]))",
             group->first_lock);
        line(emitter, "    return;");
        return true;
    } else {
        line(emitter,
             group->is_sharded ? "struct ptap_lock *lock = ptap_choose_shard(context, &locks[%u]);"
                               : "struct ptap_lock *lock = &locks[%u];",
             group->first_lock);
        line(emitter, "if (!ptap_lock(context, lock))");
    }
    line(emitter, "    return;");
    line(emitter, handler->sites.items[0]->kind == PTAP_SITE_THREAD_FINAL
                      ? "if (!ptap_kind_may_fire(&ptap_status, PTAP_SITE_THREAD_FINAL))"
                  : emitter->body->is_tallied ? "if (ptap_is_too_late(context))"
                                              : "if (ptap_is_stopping())");
    line(emitter, "    goto unlock;");
    return true;
}

void emit_unlock(struct emitter *emitter, const struct handler *handler, bool is_settled)
{
    group_list groups = groups_of(emitter, handler);
    if (handler_company(handler) == COMPANY_RARE) {
        line(emitter, "ptap_unlock_ranges(context, locks, lock_ranges, sizeof lock_ranges / (2 * "
                      "sizeof *lock_ranges));");
        return;
    }
    VECTOR_EACH (group, &groups) {
        if (!may_own_shard(*group))
            line(emitter, "ptap_unlock(lock);");
        else if (!is_settled)
            line(emitter, "ptap_unlock_shard(context, &locks[%u]);", (*group)->first_lock);
    }
}

void emit_finish(struct emitter *emitter, const struct handler *handler)
{
    group_list groups = groups_of(emitter, handler);
    if (handler_company(handler) != COMPANY_FREQUENT || !groups.count ||
        !groups.items[0]->has_collectors) {
        line(emitter, "ptap_finish(context);");
        return;
    }
    line(emitter, "if (PTAP_UNLIKELY(context->unwinding | context->staged))");
    line(emitter,
         "    ptap_finish_after_collector(context, &locks[%" PRIu32 "], &is_over[%" PRIu32 "]);",
         groups.items[0]->first_lock + SHARDS, groups.items[0]->collectors_lock);
}
