/* The code with which a handler that is not frequent adds up the shards of its globals. See
   runtime/core/locks.h, also for what a collector is. */
#include "translator/emit/emitter.h"

#include <inttypes.h>

bool is_folded(const struct global_plan *plan)
{
    return plan->is_sharded && !plan->keyed_by;
}

static const struct lock_group *group_of(const struct emitter *emitter,
                                         const struct variable *global)
{
    return &emitter->groups.items[emitter->globals[global->index].group];
}

/* Nothing may follow the handler that exits, so what later hits leave in the shards is then never
   folded. A collector that may exit therefore takes all that the group's earlier hits have left. */
static variable_list folded_by(struct emitter *emitter, const struct handler *handler)
{
    variable_list folded = {0};
    if (handler_company(handler) == COMPANY_FREQUENT)
        return folded;
    bool exits = may_exit(emitter, handler->body);
    VECTOR_EACH (use, &handler->effects.globals)
        if (emitter->globals[use->global->index].is_sharded &&
            !(exits && collects(emitter, handler, group_of(emitter, use->global))))
            VECTOR_PUSH_IN(emitter->arena, &folded, use->global);
    group_list groups = exits ? groups_of(emitter, handler) : (group_list){0};
    VECTOR_EACH (group, &groups) {
        if (!collects(emitter, handler, *group))
            continue;
        VECTOR_EACH (global, &emitter->program->globals)
            if (is_folded(&emitter->globals[(*global)->index]) &&
                group_of(emitter, *global) == *group)
                VECTOR_PUSH_IN(emitter->arena, &folded, *global);
    }
    return folded;
}

void plan_folds(struct emitter *emitter)
{
    VECTOR_EACH (handler, &emitter->program->handlers) {
        variable_list folded = folded_by(emitter, *handler);
        VECTOR_EACH (global, &folded)
            emitter->globals[(*global)->index].is_collected |=
                (*global)->key_count && collects(emitter, *handler, group_of(emitter, *global));
    }
}

/* The folds go on after an overflow, so that the other arrays are whole for the end probes. */
static void locate_overflow(struct emitter *emitter, const struct variable *map)
{
    const char *outer = emitter->body->failure;
    emitter->body->failure = new_name(emitter, "folded");
    check(emitter, &(struct node){NODE_VARIABLE, .span = map->span, .name = map->name});
    label(emitter, emitter->body->failure);
    emitter->body->failure = outer;
}

/* The part that needs the shards' locks. */
static void empty_shards(struct emitter *emitter, const struct handler *handler,
                         const struct variable *global)
{
    const struct lock_group *group = group_of(emitter, global);
    const char *name = global->identifier;
    bool may_be_over = group->has_collectors && may_run_alone(handler);
    if (may_be_over)
        line(emitter, "if (!is_over[%" PRIu32 "]) {", group->collectors_lock);
    if (global->key_count && collects(emitter, handler, group)) {
        line(emitter, "ptap_collect_maps(g_%s, collected_%s, &type_%s);", name, name, name);
    } else if (global->key_count) {
        line(emitter, "ptap_fold_maps(context, g_%s, &type_%s);", name, name);
        locate_overflow(emitter, global);
    } else if (global->type == TYPE_STATISTIC) {
        line(emitter, "ptap_fold_statistics(context, &g_%s->statistic, sizeof *g_%s, &shape_%s);",
             name, name, name);
        if (has_distribution(global))
            locate_overflow(emitter, global);
    } else {
        line(emitter, "ptap_fold_longs(g_%s);", name);
    }
    if (may_be_over)
        line(emitter, "}");
}

void emit_folds(struct emitter *emitter, const struct handler *handler)
{
    variable_list folded = folded_by(emitter, handler);
    if (folded.count)
        line(emitter, "context->shard = context->task_shard = 0;");
    VECTOR_EACH (global, &folded)
        empty_shards(emitter, handler, *global);
    group_list groups = groups_of(emitter, handler);
    /* A summary has no place among the lines that hits print, so they need not wait for it. */
    bool lets_output_pass = is_summary(handler) && !may_exit(emitter, handler->body);
    VECTOR_EACH (group, &groups)
        if (collects(emitter, handler, *group))
            line(emitter,
                 "ptap_unlock_ranges(context, locks, (const uint32_t[]){%" PRIu32
                 ", PTAP_SHARDS + %d}, 1);",
                 (*group)->first_lock, lets_output_pass);
    bool may_fail = false;
    VECTOR_EACH (global, &folded) {
        const char *name = (*global)->identifier;
        may_fail |= (*global)->key_count || has_distribution(*global);
        if (!(*global)->key_count || !collects(emitter, handler, group_of(emitter, *global)))
            continue;
        line(emitter, "ptap_fold_collected(context, g_%s, collected_%s, &type_%s);", name, name,
             name);
        locate_overflow(emitter, *global);
    }
    if (may_fail && may_run_alone(handler))
        line(emitter, "ptap_settle(context);");
    else if (may_fail)
        check(emitter, NULL);
}

void emit_exit_note(struct emitter *emitter, const struct handler *handler)
{
    group_list groups = groups_of(emitter, handler);
    VECTOR_EACH (group, &groups)
        if (collects(emitter, handler, *group) && may_exit(emitter, handler->body))
            line(emitter, "is_over[%" PRIu32 "] = context->has_exited;", (*group)->collectors_lock);
}
