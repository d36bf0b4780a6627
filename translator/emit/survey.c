/* What the emitter must know of the whole program before it writes any of it: who calls whom, which
   arrays are walked or sorted, and what the embedded C asks for. */
#include "translator/emit/emitter.h"

#include <string.h>

/* Calls that fan out can take for ever without a loop. Past this weight they are counted. */
#define UNCOUNTED_WEIGHT_MAX 10000

struct survey {
    struct emitter *emitter;
    struct function_plan *plan; /* NULL in a handler */
    bool is_frequent;
};

static void note_embedded(struct emitter *emitter, const struct embedded *embedded)
{
    emitter->has_embedded = true;
    if (strstr(embedded->code, "ptap_regex_group"))
        emitter->keeps_groups = true;
    if (embedded->is_scripts)
        VECTOR_PUSH_IN(emitter->arena, &emitter->users_code, embedded->code);
}

/* An index takes memory, which a limit of the user's has not allowed for. */
static void want_index(struct emitter *emitter, const struct variable *map, unsigned given)
{
    struct global_plan *plan = &emitter->globals[map->index];
    for (unsigned index = 0; index < plan->index_count; index++)
        if (plan->indexes[index] == given)
            return;
    if (given && plan->index_count < INDEXES_MAX && !emitter->limits.given[LIMIT_MEMORY])
        plan->indexes[plan->index_count++] = given;
}

static bool note_node(struct node *node, void *data)
{
    struct survey *survey = data;
    struct emitter *emitter = survey->emitter;
    if (node->kind == NODE_EMBEDDED)
        note_embedded(emitter, node->embedded);
    if (node->kind == NODE_FOREACH && node->sort.direction && node->base->kind == NODE_VARIABLE)
        emitter->globals[node->base->variable->index].sorts++;
    bool is_element = node->kind == NODE_INDEX || node->kind == NODE_IN;
    if ((node->kind == NODE_FOREACH || (is_element && is_slice(&node->items))) &&
        node->base->kind == NODE_VARIABLE)
        emitter->globals[node->base->variable->index].is_walked = true;
    if ((is_element || (node->kind == NODE_FOREACH && !node->limit)) &&
        node->base->kind == NODE_VARIABLE && is_slice(&node->items))
        want_index(emitter, node->base->variable, given_keys(&node->items));
    if (exports_array(node))
        emitter->globals[node->operand->variable->index].is_walked = true;
    if (node->kind != NODE_CALL)
        return true;
    VECTOR_EACH (callee, &node->callees) {
        emitter->functions[(*callee)->index].is_frequent |= survey->is_frequent;
        if (survey->plan)
            VECTOR_PUSH_IN(emitter->arena, &survey->plan->callees, *callee);
    }
    return true;
}

static bool code_exits(const struct embedded *embedded)
{
    return embedded && (strstr(embedded->code, "_exit") || strstr(embedded->code, "ptap_abort"));
}

struct exit_search {
    const struct emitter *emitter;
    bool found;
};

static bool find_exit(struct node *node, void *data)
{
    struct exit_search *search = data;
    search->found |= node->kind == NODE_EMBEDDED && code_exits(node->embedded);
    if (node->kind == NODE_CALL)
        VECTOR_EACH (callee, &node->callees)
            search->found |=
                (*callee)->is_recursive || search->emitter->functions[(*callee)->index].may_exit;
    return !search->found;
}

bool may_exit(const struct emitter *emitter, struct node *code)
{
    struct exit_search search = {emitter, false};
    node_walk(code, find_exit, &search);
    return search.found;
}

static void weigh(struct emitter *emitter, struct function *function)
{
    struct function_plan *plan = &emitter->functions[function->index];
    plan->weight = 1;
    VECTOR_EACH (callee, &plan->callees)
        plan->weight += emitter->functions[(*callee)->index].weight;
    /* The weight stays, up to a bound, so that the callers count too. */
    if (plan->weight > UNCOUNTED_WEIGHT_MAX)
        plan->weight = UNCOUNTED_WEIGHT_MAX;
    plan->counts_actions = function->is_recursive || plan->weight == UNCOUNTED_WEIGHT_MAX;
    plan->may_exit = code_exits(function->embedded) || may_exit(emitter, function->body);
    VECTOR_PUSH_IN(emitter->arena, &emitter->callees_first, function);
}

/* A depth-first walk on a stack of its own: a chain of calls can be as long as the script. */
static void order_functions(struct emitter *emitter)
{
    size_t count = emitter->program->functions.count;
    size_t *visits = arena_allocate(emitter->arena, (count + 1) * sizeof *visits);
    function_list path = {0};
    VECTOR_EACH (root, &emitter->program->functions) {
        if (!visits[(*root)->index])
            VECTOR_PUSH_IN(emitter->arena, &path, *root);
        while (path.count) {
            struct function *function = VECTOR_LAST(&path);
            const function_list *callees = &emitter->functions[function->index].callees;
            size_t next = visits[function->index]++;
            if (next == callees->count) {
                weigh(emitter, function);
                path.count--;
            } else if (!visits[callees->items[next]->index]) {
                VECTOR_PUSH_IN(emitter->arena, &path, callees->items[next]);
            }
        }
    }
}

static void spread_frequency(struct emitter *emitter)
{
    for (size_t i = emitter->callees_first.count; i--;) {
        const struct function_plan *plan =
            &emitter->functions[emitter->callees_first.items[i]->index];
        VECTOR_EACH (callee, &plan->callees)
            emitter->functions[(*callee)->index].is_frequent |= plan->is_frequent;
    }
}

void survey_program(struct emitter *emitter)
{
    const struct program *program = emitter->program;
    emitter->functions =
        arena_allocate(emitter->arena, (program->functions.count + 1) * sizeof *emitter->functions);
    VECTOR_EACH (embedded, &program->embedded)
        note_embedded(emitter, *embedded);
    VECTOR_EACH (function, &program->functions) {
        if ((*function)->embedded)
            note_embedded(emitter, (*function)->embedded);
        node_walk((*function)->body, note_node,
                  &(struct survey){emitter, .plan = &emitter->functions[(*function)->index]});
    }
    VECTOR_EACH (handler, &program->handlers)
        node_walk((*handler)->body, note_node,
                  &(struct survey){emitter, NULL, handler_company(*handler) == COMPANY_FREQUENT});
    VECTOR_EACH (probe, &program->probes)
        node_walk((*probe)->condition, note_node, &(struct survey){emitter, NULL, true});
    order_functions(emitter);
    spread_frequency(emitter);
}
