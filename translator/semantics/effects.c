/* Which globals each body can read and change, with all that it calls, and which probes'
   conditions a handler can affect.

   Whole sets for every function of a long chain would take quadratic room. So a function with a
   large set keeps only a sample of it, and whoever needs the whole set walks its callees. */
#include "translator/semantics/elaboration.h"

enum {
    SAMPLE_SIZE = 64
};

struct gathering {
    variable_list globals; /* those whose `access` is set */
    unsigned needs;
};

static void add_access(struct gathering *gathering, struct variable *global, unsigned access)
{
    if (!global->facts->access)
        VECTOR_PUSH(&gathering->globals, global);
    global->facts->access |= access;
}

static void add_use(struct variable *variable, enum use use, struct source_span span, void *data)
{
    static const unsigned accesses[] = {
        [USE_READ] = ACCESS_READ,
        [USE_STORE] = ACCESS_WRITE,
        [USE_SAMPLE] = ACCESS_SAMPLE,
        [USE_ADD] = ACCESS_ADD,
        [USE_MODIFY] = ACCESS_READ | ACCESS_WRITE,
        [USE_EXCHANGE] = ACCESS_READ | ACCESS_WRITE,
        [USE_DELETE] = ACCESS_WRITE,
        [USE_CLEAR] = ACCESS_CLEAR,
    };
    (void)span;
    if (variable->scope == VARIABLE_GLOBAL)
        add_access(data, variable, accesses[use]);
}

static void add_effects(struct gathering *gathering, const struct effects *effects)
{
    gathering->needs |= effects->needs;
    VECTOR_EACH (use, &effects->globals)
        add_access(gathering, use->global, use->access);
}

static bool add_needs(struct node *node, void *data)
{
    if (node->kind == NODE_EMBEDDED)
        ((struct gathering *)data)->needs |= node->embedded->needs;
    return true;
}

static int compare_indexes(const void *left, const void *right)
{
    uint32_t first = (*(struct variable *const *)left)->index;
    uint32_t second = (*(struct variable *const *)right)->index;
    return (first > second) - (first < second);
}

/* Leaves the gathering empty. */
static struct effects take_effects(struct arena *arena, struct gathering *gathering)
{
    struct effects effects = {.needs = gathering->needs};
    VECTOR_SORT(&gathering->globals, compare_indexes);
    VECTOR_EACH (global, &gathering->globals) {
        VECTOR_PUSH_IN(arena, &effects.globals, {*global, (*global)->facts->access});
        (*global)->facts->access = 0;
    }
    VECTOR_RELEASE(&gathering->globals);
    gathering->needs = 0;
    return effects;
}

static void gather_own(struct gathering *gathering, const struct body *body)
{
    each_use_in_body(body, add_use, gathering);
    node_walk(*body->root, add_needs, gathering);
    if (body->function && body->function->embedded)
        gathering->needs |= body->function->embedded->needs;
}

static void gather_whole(struct gathering *gathering, struct body *body, uint32_t mark)
{
    if (body->mark == mark)
        return;
    body->mark = mark;
    if (!body->has_sample)
        return add_effects(gathering, body->effects);
    gather_own(gathering, body);
    VECTOR_EACH (callee, &body->callees)
        gather_whole(gathering, *callee, mark);
}

const struct effects *whole_effects(struct elaboration *elaboration, struct body *body)
{
    if (body->has_sample) {
        struct gathering gathering = {0};
        gather_whole(&gathering, body, ++elaboration->mark);
        *body->effects = take_effects(elaboration->arena, &gathering);
        body->has_sample = false;
    }
    return body->effects;
}

/* The sample has a global that is changed, if there is any. */
static void cut_to_sample(struct gathering *gathering)
{
    struct variable **globals = gathering->globals.items;
    while (gathering->globals.count > SAMPLE_SIZE) {
        struct variable *dropped = globals[--gathering->globals.count];
        if (globals[0]->facts->access == ACCESS_READ) {
            globals[0]->facts->access = 0;
            globals[0] = dropped;
        } else {
            dropped->facts->access = 0;
        }
    }
}

static void find_component_effects(struct elaboration *elaboration, struct body *const *bodies,
                                   size_t count)
{
    struct gathering gathering = {0};
    bool has_sample = false;
    for (size_t index = 0; index < count; index++) {
        gather_own(&gathering, bodies[index]);
        VECTOR_EACH (callee, &bodies[index]->callees) {
            if ((*callee)->component == bodies[index]->component)
                bodies[index]->function->is_recursive = true;
            add_effects(&gathering, (*callee)->effects);
            has_sample |= (*callee)->has_sample;
        }
    }
    has_sample |= gathering.globals.count > SAMPLE_SIZE;
    cut_to_sample(&gathering);
    struct effects effects = take_effects(elaboration->arena, &gathering);
    for (size_t index = 0; index < count; index++) {
        *bodies[index]->effects = effects;
        bodies[index]->has_sample = has_sample;
    }
}

static void count_dependencies(struct elaboration *elaboration, const struct body *body,
                               size_t count)
{
    elaboration->dependencies += count;
    if (elaboration->dependencies > DEPENDENCIES_MAX)
        report_overflow(elaboration, body->handler->probe->span, DEPENDENCIES_MAX,
                        "pairs of a handler and a global or a condition");
}

void find_effects(struct elaboration *elaboration)
{
    for (size_t first = 0, count; first < elaboration->live.count; first += count) {
        count = component_size(elaboration, first);
        find_component_effects(elaboration, elaboration->live.items + first, count);
    }
    VECTOR_EACH (body, &elaboration->live)
        if (!(*body)->function && !elaboration->overflowed)
            count_dependencies(elaboration, *body,
                               whole_effects(elaboration, *body)->globals.count);
}

/* `last_affecter` has, for each probe, the last handler that was found to affect it. */
static void find_affected(struct elaboration *elaboration, struct handler *handler,
                          const struct handler **last_affecter)
{
    struct gathering gathering = {0};
    handler->own_effects = handler->effects;
    add_effects(&gathering, &handler->effects);
    add_effects(&gathering, &handler->probe->condition_effects);
    VECTOR_EACH (use, &handler->effects.globals) {
        if (use->access == ACCESS_READ)
            continue;
        VECTOR_EACH (probe, &use->global->facts->watchers) {
            if (last_affecter[(*probe)->index] == handler)
                continue;
            last_affecter[(*probe)->index] = handler;
            VECTOR_PUSH_IN(elaboration->arena, &handler->affected, *probe);
            add_effects(&gathering, &(*probe)->condition_effects);
        }
    }
    handler->effects = take_effects(elaboration->arena, &gathering);
    count_dependencies(elaboration, handler->facts, handler->affected.count);
}

void find_affected_probes(struct elaboration *elaboration)
{
    struct program *program = elaboration->program;
    VECTOR_EACH (probe, &program->probes)
        VECTOR_EACH (use, &(*probe)->condition_effects.globals)
            VECTOR_PUSH_IN(elaboration->arena, &use->global->facts->watchers, *probe);
    const struct handler **last_affecter =
        arena_allocate(elaboration->arena, (program->probes.count + 1) * sizeof *last_affecter);
    VECTOR_EACH (handler, &program->handlers)
        if (!elaboration->overflowed)
            find_affected(elaboration, *handler, last_affecter);
}
