/* Which declaration a name means. A file sees its own private names and every public one, but
   ptap's own tapsets see only each other: no name in a script can change what they do. */
#include "translator/semantics/point_tree.h"
#include "translator/syntax/library.h"
#include "translator/syntax/packages.h"

#include <string.h>

static void *list_for(struct elaboration *elaboration, struct table *table, const char *name)
{
    void **place = table_slot(table, name);
    if (!*place)
        *place = ARENA_NEW(elaboration->arena, node_list);
    return *place;
}

static void index_global(struct elaboration *elaboration, struct variable *global)
{
    variable_list *list = list_for(elaboration, &elaboration->globals, global->name);
    VECTOR_EACH (other, list) {
        if (global->script->source->kind != SOURCE_USER || global->is_private ||
            (*other)->is_private)
            continue;
        struct diagnostic *error =
            diagnostic_new(elaboration->diagnostics, global->span,
                           "the global '%s' is declared twice", global->name);
        diagnostic_note(error, (*other)->span, "it is first declared here");
        diagnostic_report(elaboration->diagnostics, error);
    }
    VECTOR_PUSH_IN(elaboration->arena, list, global);
}

void index_script(struct elaboration *elaboration, struct script *script)
{
    VECTOR_EACH (global, &script->globals)
        index_global(elaboration, *global);
    VECTOR_EACH (function, &script->functions) {
        function_list *list = list_for(elaboration, &elaboration->functions, (*function)->name);
        VECTOR_PUSH_IN(elaboration->arena, list, *function);
    }
    VECTOR_EACH (alias, &script->aliases)
        point_tree_add_alias(elaboration, *alias);
}

void index_packages(struct elaboration *elaboration, const char *word)
{
    void **was_sought = scoped_slot(elaboration, &elaboration->functions, word);
    if (*was_sought)
        return;
    *was_sought = elaboration;
    script_list scripts = packages_load(elaboration->translation, word);
    VECTOR_EACH (script, &scripts)
        index_script(elaboration, *script);
}

void use_script(struct elaboration *elaboration, struct script *script)
{
    if (script->is_used)
        return;
    script->is_used = true;
    VECTOR_PUSH_IN(elaboration->arena, &elaboration->used, script);
}

/* A macro's names are those of the file that uses it, but for private ones of its own file. */
static bool is_in_file(const struct script *script, struct source_span span)
{
    return script->source == span.source || script->source == span_in_file(span).source;
}

struct variable *find_global(struct elaboration *elaboration, const struct body *body,
                             const char *name, struct source_span span)
{
    const variable_list *list = table_get(&elaboration->globals, name);
    const struct source *home = body->function ? body->function->script->source : NULL;
    bool is_sealed = home && (home->is_shipped || home->kind == SOURCE_SYNTHETIC);
    struct variable *found = NULL;
    for (size_t index = 0; list && index < list->count; index++) {
        struct variable *global = list->items[index];
        const struct source *source = global->script->source;
        if (is_sealed && !source->is_shipped && source->kind != SOURCE_SYNTHETIC)
            continue;
        if (is_in_file(global->script, span))
            return global;
        if (!found && !global->is_private)
            found = global;
    }
    return found;
}

/* One of ptap's own functions that is given a priority is there to be replaced. */
static bool invites_replacement(const function_list *overloads)
{
    VECTOR_EACH (function, overloads)
        if ((*function)->script->source->is_shipped && (*function)->priority > 1)
            return true;
    return false;
}

static bool can_see(const struct node *call, const function_list *overloads,
                    const struct function *function)
{
    const struct source *source = function->script->source;
    const struct source *home = span_in_file(call->span).source;
    if (call->is_synthetic)
        return source->kind != SOURCE_USER && !function->is_private;
    if (home && home->is_shipped && !source->is_shipped && source->kind != SOURCE_SYNTHETIC &&
        !invites_replacement(overloads))
        return false;
    return !function->is_private || is_in_file(function->script, call->span);
}

static struct diagnostic *unknown_function(struct elaboration *elaboration, const struct node *call)
{
    static const char *const built_in[] = {"print",  "println",  "printf",  "printd",  "printdln",
                                           "sprint", "sprintln", "sprintf", "sprintd", "sprintdln"};
    if (library_kernel_defines(elaboration->translation, "function", call->name))
        return diagnostic_new(elaboration->diagnostics, call->span, "the function '%s' %s",
                              call->name, translation_need_kernel(elaboration->translation));
    struct diagnostic *error =
        diagnostic_new(elaboration->diagnostics, call->span, "unknown function '%s'", call->name);
    struct near_names near = {.wanted = call->name};
    for (size_t index = 0; index < COUNT_OF(built_in); index++)
        near_offer(&near, built_in[index]);
    TABLE_EACH (entry, &elaboration->functions)
        if (can_see(call, entry->value, ((function_list *)entry->value)->items[0]) &&
            (entry->key[0] != '_' || call->name[0] == '_'))
            near_offer(&near, entry->key);
    diagnostic_suggest_near(error, &near);
    return error;
}

static struct diagnostic *no_overload(struct elaboration *elaboration, const struct node *call,
                                      const function_list *candidates)
{
    size_t count = call->items.count;
    struct diagnostic *error = NULL;
    VECTOR_EACH (function, candidates) {
        if (!can_see(call, candidates, *function))
            continue;
        if (!error)
            error = diagnostic_new(elaboration->diagnostics, call->span,
                                   "the function '%s' does not take %zu argument%s", call->name,
                                   count, count == 1 ? "" : "s");
        diagnostic_note(error, (*function)->span, "this definition takes %zu",
                        (*function)->parameters.count);
    }
    if (error)
        return error;
    error = diagnostic_new(elaboration->diagnostics, call->span,
                           "the function '%s' is private to another file", call->name);
    diagnostic_note(error, candidates->items[0]->span, "it is defined here");
    return error;
}

static bool find_next(struct node *node, void *data)
{
    *(bool *)data |= node->kind == NODE_NEXT ||
                     (node->kind == NODE_EMBEDDED && strstr(node->embedded->code, "STAP_NEXT"));
    return true;
}

static void note_next(struct function *function)
{
    if (function->facts)
        return;
    function->has_next = function->embedded && strstr(function->embedded->code, "STAP_NEXT");
    node_walk(function->body, find_next, &function->has_next);
}

static void insert_by_priority(struct arena *arena, function_list *list, struct function *function)
{
    VECTOR_PUSH_IN(arena, list, function);
    size_t index = list->count - 1;
    for (; index && list->items[index - 1]->priority > function->priority; index--)
        list->items[index] = list->items[index - 1];
    list->items[index] = function;
}

/* A script's function that never passes a call on replaces one of ptap's, whatever its types. */
static void drop_replaced(function_list *list)
{
    size_t kept = 0;
    bool replaced = false;
    VECTOR_EACH (function, list) {
        bool is_shipped = (*function)->script->source->is_shipped;
        note_next(*function);
        if (!replaced || !is_shipped)
            list->items[kept++] = *function;
        replaced |= !is_shipped && !(*function)->has_next;
    }
    list->count = kept;
}

void find_callees(struct elaboration *elaboration, struct node *call)
{
    if (!table_get(&elaboration->functions, call->name))
        index_packages(elaboration, call->name);
    const function_list *candidates = table_get(&elaboration->functions, call->name);
    function_list private = {0}, public = {0};
    if (candidates && candidates->count > OVERLOADS_MAX)
        report_overflow(elaboration, call->span, OVERLOADS_MAX, "functions of one name");
    else if (candidates)
        count_operations(elaboration, candidates->count - 1, call->span);
    if (elaboration->overflowed)
        return;
    for (size_t index = 0; candidates && index < candidates->count; index++) {
        struct function *function = candidates->items[index];
        if (function->parameters.count == call->items.count && can_see(call, candidates, function))
            insert_by_priority(elaboration->arena, function->is_private ? &private : &public,
                               function);
    }
    call->callees = private.count ? private : public;
    drop_replaced(&call->callees);
    if (!call->callees.count && !elaboration->diagnostics->muted &&
        !diagnostics_saturated(elaboration->diagnostics))
        diagnostic_report(elaboration->diagnostics, candidates
                                                        ? no_overload(elaboration, call, candidates)
                                                        : unknown_function(elaboration, call));
}

static void offer_list(const variable_list *variables, struct near_names *near)
{
    VECTOR_EACH (variable, variables)
        if (strcmp((*variable)->name, near->wanted) != 0 &&
            strncmp((*variable)->name, "__", 2) != 0)
            near_offer(near, (*variable)->name);
}

void offer_variables(struct elaboration *elaboration, const struct body *body,
                     struct near_names *near)
{
    if (body->locals)
        offer_list(body->locals, near);
    if (body->function)
        offer_list(&body->function->parameters, near);
    VECTOR_EACH (script, &elaboration->translation->scripts)
        offer_list(&(*script)->globals, near);
}
