/* Finds the arrays of which each thread uses only its own elements, as with `start[tid()]`. Such an
   array can have a copy for each shard, so that threads do not wait for each other. `pid()` does
   the same for processes. */
#include "translator/emit/emitter.h"

#include <string.h>

/* For one array and each kind of task, a bit for each key that some use does not give that id. */
struct other_keys {
    unsigned of[TASK_KINDS];
};

struct search {
    struct other_keys *arrays; /* by the global's index */
    struct table stores;       /* how often each local is changed */
    struct table ids;          /* the kind of task whose id a local holds from here on */
};

static enum task_kind task_named_by(const struct search *search, const struct node *node)
{
    if (node->kind == NODE_VARIABLE)
        return (uintptr_t)table_get_bytes(&search->ids, &node->variable, sizeof(void *));
    if (node->kind != NODE_CALL || node->items.count || node->callees.count != 1 ||
        !node->callees.items[0]->script->source->is_shipped)
        return TASK_NONE;
    const char *name = node->callees.items[0]->name;
    return strcmp(name, "tid") == 0   ? TASK_THREAD
           : strcmp(name, "pid") == 0 ? TASK_PROCESS
                                      : TASK_NONE;
}

static void rule_out(struct search *search, const struct variable *variable)
{
    if (variable->scope == VARIABLE_GLOBAL)
        memset(&search->arrays[variable->index], 0xff, sizeof *search->arrays);
}

static void rule_out_named(struct search *search, const struct embedded *embedded)
{
    VECTOR_EACH (global, &embedded->globals)
        rule_out(search, *global);
}

static bool note_use(struct node *node, void *data)
{
    struct search *search = data;
    if (node->kind == NODE_VARIABLE)
        rule_out(search, node->variable);
    if (node->kind == NODE_EMBEDDED)
        rule_out_named(search, node->embedded);
    if ((node->kind != NODE_INDEX && node->kind != NODE_IN) || node->base->kind != NODE_VARIABLE)
        return true;
    struct other_keys *array = &search->arrays[node->base->variable->index];
    for (size_t key = 0; key < node->items.count; key++) {
        enum task_kind named = task_named_by(search, node->items.items[key]);
        for (enum task_kind kind = TASK_THREAD; kind < TASK_KINDS; kind++)
            array->of[kind] |= (unsigned)(kind != named) << key;
        node_walk(node->items.items[key], note_use, search);
    }
    return false;
}

static void count_store(struct search *search, const struct node *node)
{
    if (!node || node->kind != NODE_VARIABLE)
        return;
    void **count = table_slot_bytes(&search->stores, &node->variable, sizeof(void *));
    *count = (void *)((uintptr_t)*count + 1);
}

static bool note_stores(struct node *node, void *data)
{
    if (node_is_update(node) || node->kind == NODE_DELETE)
        count_store(data, node->left);
    if (node->kind != NODE_FOREACH)
        return true;
    count_store(data, node->value);
    VECTOR_EACH (key, &node->keys->items)
        count_store(data, *key);
    return true;
}

/* The statements that always run, in order: after `t = tid()` among them, `t` is the id, if nothing
   else changes it. */
static void search_statement(struct search *search, struct node *node, bool follows_locals)
{
    if (node->kind == NODE_BLOCK) {
        VECTOR_EACH (item, &node->items)
            search_statement(search, *item, follows_locals);
        return;
    }
    node_walk(node, note_use, search);
    const struct node *store = node->kind == NODE_EXPRESSION ? node->operand : NULL;
    if (!follows_locals || !store || store->kind != NODE_ASSIGN || store->operation ||
        store->left->kind != NODE_VARIABLE || store->left->variable->scope != VARIABLE_LOCAL ||
        (uintptr_t)table_get_bytes(&search->stores, &store->left->variable, sizeof(void *)) != 1)
        return;
    uintptr_t kind = task_named_by(search, store->right);
    *table_slot_bytes(&search->ids, &store->left->variable, sizeof(void *)) = (void *)kind;
}

static void search_body(const struct emitter *emitter, struct search *search, struct node *body)
{
    node_walk(body, note_stores, search);
    /* Embedded C can change a local unseen. */
    if (body)
        search_statement(search, body, !emitter->users_code.count);
    table_release(&search->stores);
    table_release(&search->ids);
}

/* No thread needs its own copy after such a handler has begun, so the copies can be folded. */
static bool runs_last(const struct handler *handler)
{
    return handler->sites.count && (handler->sites.items[0]->kind == PTAP_SITE_END ||
                                    handler->sites.items[0]->kind == PTAP_SITE_ERROR);
}

/* The fold loses the order among the elements of different tasks, which only a foreach that sorts
   by the id cannot tell. */
static bool note_last_use(struct node *node, void *data)
{
    struct search *search = data;
    if (node->kind == NODE_EMBEDDED)
        rule_out_named(search, node->embedded);
    if (node->kind != NODE_FOREACH || node->base->kind != NODE_VARIABLE)
        return true;
    unsigned sorted = node->sort.direction && node->sort.column ? 1U << (node->sort.column - 1) : 0;
    for (enum task_kind kind = TASK_THREAD; kind < TASK_KINDS; kind++)
        search->arrays[node->base->variable->index].of[kind] |= ~sorted;
    return true;
}

void find_thread_keys(struct emitter *emitter)
{
    const struct program *program = emitter->program;
    struct search search = {.arrays = arena_allocate(emitter->arena, (program->globals.count + 1) *
                                                                         sizeof *search.arrays)};
    VECTOR_EACH (function, &program->functions) {
        if ((*function)->embedded)
            rule_out_named(&search, (*function)->embedded);
        search_body(emitter, &search, (*function)->body);
    }
    VECTOR_EACH (probe, &program->probes)
        search_body(emitter, &search, (*probe)->condition);
    VECTOR_EACH (handler, &program->handlers) {
        if (runs_last(*handler)) {
            node_walk((*handler)->body, note_last_use, &search);
            VECTOR_EACH (use, &(*handler)->effects.globals)
                emitter->globals[use->global->index].is_used_last = true;
            continue;
        }
        search_body(emitter, &search, (*handler)->body);
        if (handler_company(*handler) != COMPANY_FREQUENT)
            VECTOR_EACH (use, &(*handler)->effects.globals)
                rule_out(&search, use->global);
    }
    VECTOR_EACH (global, &program->globals)
        /* With both ids among the keys, the thread's parts them further. */
        for (enum task_kind kind = TASK_PROCESS; kind != TASK_NONE; kind--)
            if (~search.arrays[(*global)->index].of[kind] & ((1U << (*global)->key_count) - 1))
                emitter->globals[(*global)->index].keyed_by = kind;
}
