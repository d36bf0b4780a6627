/* Decides whether the script's itrace and btrace probes are tallied: see abi/user/tally.h. They
   are if each handler would do the same whenever it fires at one instruction, if all that it does
   is add to globals, and if only rare handlers can tell when it has done so. Those settle first. */
#include "translator/emit/emitter.h"

#include <string.h>

struct search {
    enum ptap_site_kind kind;
    struct table seen; /* functions */
    bool is_in_function, is_fit;
};

static bool is_fit_code(const struct embedded *embedded, enum ptap_site_kind kind)
{
    return !embedded->globals.count &&
           (strstr(embedded->code, PER_INSTRUCTION) ||
            strstr(embedded->code, kind == PTAP_SITE_ITRACE ? PER_ENCODING : PER_EDGE));
}

static bool check_node(struct node *node, void *data);

static void check_function(struct search *search, const struct function *function)
{
    void **seen = table_slot_bytes(&search->seen, &function, sizeof(void *));
    if (*seen)
        return;
    *seen = search;
    bool was_in_function = search->is_in_function;
    search->is_in_function = true;
    search->is_fit &= !function->is_recursive &&
                      (!function->embedded || is_fit_code(function->embedded, search->kind));
    node_walk(function->body, check_node, search);
    search->is_in_function = was_in_function;
}

static bool check_node(struct node *node, void *data)
{
    struct search *search = data;
    if (node->kind == NODE_EMBEDDED)
        search->is_fit &= is_fit_code(node->embedded, search->kind);
    else if (node->kind == NODE_PRINT)
        search->is_fit &= node->print.to_string;
    else if (node->kind == NODE_FOREACH)
        search->is_fit = false;
    /* Only a handler's own additions are weighted. */
    else if (node_is_update(node) && search->is_in_function)
        search->is_fit &= named_variable(node->left)->scope != VARIABLE_GLOBAL;
    else if (node->kind == NODE_CALL)
        VECTOR_EACH (callee, &node->callees)
            if (search->is_fit)
                check_function(search, *callee);
    return search->is_fit;
}

static bool is_tracing(const struct handler *handler)
{
    return handler->sites.count && (handler->sites.items[0]->kind == PTAP_SITE_ITRACE ||
                                    handler->sites.items[0]->kind == PTAP_SITE_BTRACE);
}

static bool only_counts(const struct handler *handler)
{
    struct search search = {handler->sites.items[0]->kind, .is_fit = !handler->affected.count};
    /* What an array that wraps still holds depends on the order of the additions. */
    VECTOR_EACH (use, &handler->effects.globals)
        search.is_fit &=
            (use->access == ACCESS_ADD && !use->global->wraps) || use->access == ACCESS_READ;
    node_walk(handler->body, check_node, &search);
    table_release(&search.seen);
    return search.is_fit;
}

bool depends_on_tallies(const struct emitter *emitter, const struct handler *handler)
{
    VECTOR_EACH (use, &handler->effects.globals) {
        unsigned tallied = emitter->globals[use->global->index].tallied_access;
        if (tallied && (tallied | use->access) != ACCESS_ADD &&
            (tallied | use->access) != ACCESS_READ)
            return true;
    }
    return false;
}

/* Tallies are settled in the order in which their code first ran. After a deletion that is not the
   order of insertion, which a script can count on if the target's own course decides the moment. */
static bool may_delete_keys(const struct emitter *emitter, const struct handler *handler)
{
    enum ptap_site_kind kind = handler->sites.count ? handler->sites.items[0]->kind : 0;
    if (kind != PTAP_SITE_PROCESS_BEGIN && kind != PTAP_SITE_PROCESS_END &&
        kind != PTAP_SITE_THREAD_BEGIN && kind != PTAP_SITE_THREAD_END &&
        kind != PTAP_SITE_THREAD_FINAL)
        return false;
    VECTOR_EACH (use, &handler->effects.globals)
        if (use->global->key_count && use->access & (ACCESS_WRITE | ACCESS_CLEAR) &&
            emitter->globals[use->global->index].tallied_access & ACCESS_ADD)
            return true;
    return false;
}

bool is_tallied(const struct emitter *emitter, const struct handler *handler)
{
    return emitter->has_tallies && is_tracing(handler);
}

void plan_tallies(struct emitter *emitter)
{
    const struct program *program = emitter->program;
    size_t site_count = 0;
    bool is_fit = !emitter->options->timing && !emitter->options->coverage;
    VECTOR_EACH (handler, &program->handlers) {
        if (!is_tracing(*handler))
            continue;
        site_count += (*handler)->sites.count;
        is_fit &= only_counts(*handler);
        VECTOR_EACH (use, &(*handler)->own_effects.globals)
            emitter->globals[use->global->index].tallied_access |= use->access;
    }
    VECTOR_EACH (handler, &program->handlers)
        is_fit &= handler_company(*handler) == COMPANY_FREQUENT
                      ? !depends_on_tallies(emitter, *handler)
                      : !may_delete_keys(emitter, *handler);
    emitter->has_tallies = is_fit && site_count && site_count <= PTAP_MOST_TALLIED;
    for (size_t index = 0; index < program->globals.count && !emitter->has_tallies; index++)
        emitter->globals[index].tallied_access = 0;
}
