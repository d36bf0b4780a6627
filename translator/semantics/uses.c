/* What code does to variables, and how often each is read and written. */
#include "translator/semantics/elaboration.h"

#include <string.h>

struct variable *variable_of(const struct node *node)
{
    if (node->kind == NODE_INDEX)
        node = node->base;
    return node->kind == NODE_VARIABLE ? node->variable : NULL;
}

static void use_place(struct node *node, enum use use, use_visitor *visit, void *data)
{
    if (!node)
        return;
    if (!variable_of(node))
        return each_use(node, false, visit, data);
    visit(variable_of(node), use, node->span, data);
    VECTOR_EACH (key, &node->items)
        each_use(*key, false, visit, data);
}

static enum use use_of_update(const struct node *node, bool is_void)
{
    if (node->operation == OPERATOR_NONE || node->operation == OPERATOR_SAMPLE)
        return node->operation == OPERATOR_NONE ? USE_STORE : USE_SAMPLE;
    if (!is_void)
        return USE_EXCHANGE;
    return node->operation == OPERATOR_ADD || node->operation == OPERATOR_SUBTRACT ? USE_ADD
                                                                                   : USE_MODIFY;
}

enum use use_of_delete(const struct node *node)
{
    return node->operand->kind == NODE_VARIABLE ? USE_CLEAR : USE_DELETE;
}

static void use_embedded(const struct embedded *embedded, use_visitor *visit, void *data)
{
    VECTOR_EACH (global, &embedded->globals) {
        enum use use = USE_READ;
        VECTOR_EACH (name, &embedded->writes)
            if (strcmp(*name, (*global)->name) == 0)
                use = USE_EXCHANGE;
        visit(*global, use, embedded->span, data);
    }
}

void each_use(struct node *node, bool is_void, use_visitor *visit, void *data)
{
    if (!node)
        return;
    if (variable_of(node))
        return use_place(node, USE_READ, visit, data);
    if (node->kind == NODE_DELETE)
        return use_place(node->operand, use_of_delete(node), visit, data);
    if (node->kind == NODE_EMBEDDED)
        return use_embedded(node->embedded, visit, data);
    if (node_is_update(node)) {
        use_place(node->left, use_of_update(node, is_void), visit, data);
        return each_use(node->right, false, visit, data);
    }
    NODE_EACH_CHILD (place, node) {
        if (place == &node->keys)
            VECTOR_EACH (key, &node->keys->items)
                use_place(*key, USE_STORE, visit, data);
        else if (place == &node->value && node->kind != NODE_FOR)
            use_place(*place, USE_STORE, visit, data);
        else
            each_use(*place,
                     node->kind == NODE_EXPRESSION ||
                         (node->kind == NODE_FOR && place != &node->condition),
                     visit, data);
    }
}

void each_use_in_body(const struct body *body, use_visitor *visit, void *data)
{
    each_use(*body->root, false, visit, data);
    if (body->function && body->function->embedded)
        use_embedded(body->function->embedded, visit, data);
}

/* A deletion counts as a read too, as it does in SystemTap. */
static void count_use(struct variable *variable, enum use use, struct source_span span, void *data)
{
    (void)span;
    size_t amount = *(int *)data;
    if (use == USE_READ || use == USE_EXCHANGE || use == USE_DELETE || use == USE_CLEAR)
        variable->facts->reads += amount;
    if (use == USE_ADD || use == USE_MODIFY)
        variable->facts->updates += amount;
    if (use != USE_READ)
        variable->facts->writes += amount;
}

static void clear_counts(const variable_list *variables)
{
    VECTOR_EACH (variable, variables)
        (*variable)->facts->reads = (*variable)->facts->writes = (*variable)->facts->updates = 0;
}

void count_uses(struct elaboration *elaboration)
{
    clear_counts(&elaboration->program->globals);
    VECTOR_EACH (body, &elaboration->live) {
        if ((*body)->locals)
            clear_counts((*body)->locals);
        if ((*body)->function)
            clear_counts(&(*body)->function->parameters);
        each_use_in_body(*body, count_use, &(int){1});
    }
}

void forget_uses(struct node *node, bool is_void)
{
    each_use(node, is_void, count_use, &(int){-1});
}

const char *setting_of(const struct elaboration *elaboration, const struct variable *global)
{
    size_t length = strlen(global->name);
    for (const char *const *setting = elaboration->translation->options->settings;
         setting && *setting; setting++)
        if (strncmp(*setting, global->name, length) == 0 && (*setting)[length] == '=')
            return *setting + length + 1;
    return NULL;
}

static void warn_if_unassigned(struct elaboration *elaboration, const struct body *body,
                               const struct variable *variable)
{
    enum {
        SUGGESTING_MAX = 100
    };
    const struct source *source = variable->span.source;
    bool is_global = variable->scope == VARIABLE_GLOBAL;
    if (!variable->facts->reads || variable->facts->writes || variable->initial || !source ||
        source->kind != SOURCE_USER || strncmp(variable->name, "__", 2) == 0 ||
        (is_global && setting_of(elaboration, variable)))
        return;
    struct diagnostic *warning = diagnostic_new(elaboration->diagnostics, variable->span,
                                                "the %s variable '%s' is never assigned",
                                                is_global ? "global" : "local", variable->name);
    warning->is_warning = true;
    struct near_names near = {.wanted = variable->name};
    if (!is_global && ++elaboration->suggestions <= SUGGESTING_MAX)
        offer_variables(elaboration, body, &near);
    diagnostic_suggest_near(warning, &near);
    diagnostic_report(elaboration->diagnostics, warning);
}

void warn_of_unassigned(struct elaboration *elaboration)
{
    VECTOR_EACH (global, &elaboration->program->globals)
        warn_if_unassigned(elaboration, NULL, *global);
    VECTOR_EACH (body, &elaboration->live)
        if ((*body)->locals)
            VECTOR_EACH (local, (*body)->locals)
                warn_if_unassigned(elaboration, *body, *local);
}
