/* What is wrong only if it is in live code: target values that cannot be had, `break` and
   `continue` outside a loop, and changes to an array inside its own foreach. Emptying the whole
   array is allowed there, and ends the loop. */
#include "translator/semantics/elaboration.h"

static bool report_problem(struct node *node, void *data)
{
    if (node->problem)
        diagnostic_report(data, node->problem);
    return !node->problem;
}

void report_problems(struct elaboration *elaboration)
{
    VECTOR_EACH (body, &elaboration->live) {
        enter_body(elaboration, *body);
        node_walk(*(*body)->root, report_problem, elaboration->diagnostics);
    }
}

struct checker {
    struct elaboration *elaboration;
    struct diagnostics *diagnostics;
    unsigned loops, iterations; /* that enclose the node: all loops, and foreach over arrays */
    const char *callee;         /* that makes the change, or NULL */
};

static void check_change(struct variable *variable, enum use use, struct source_span span,
                         void *data)
{
    const struct checker *checker = data;
    if (use == USE_READ || use == USE_CLEAR || !variable->facts->iterator)
        return;
    struct diagnostic *error =
        checker->callee
            ? diagnostic_new(checker->diagnostics, span,
                             "the function '%s' changes the array '%s' inside its own foreach",
                             checker->callee, variable->name)
            : diagnostic_new(checker->diagnostics, span,
                             "the array '%s' is changed inside its own foreach", variable->name);
    diagnostic_note(error, variable->facts->iterator->span, "the loop is here");
    diagnostic_report(checker->diagnostics, error);
}

static void check_call(struct checker *checker, const struct node *call)
{
    checker->callee = call->name;
    VECTOR_EACH (callee, &call->callees)
        VECTOR_EACH (use, &whole_effects(checker->elaboration, (*callee)->facts)->globals)
            if (use->access & ~(ACCESS_READ | ACCESS_CLEAR))
                check_change(use->global, USE_STORE, call->span, checker);
    checker->callee = NULL;
}

static void check_node(struct checker *checker, struct node *node)
{
    if ((node->kind == NODE_BREAK || node->kind == NODE_CONTINUE) && !checker->loops)
        report_error(checker->diagnostics, node->span, "'%s' is not inside a loop",
                     node->kind == NODE_BREAK ? "break" : "continue");
    if (checker->iterations && node->kind == NODE_CALL)
        check_call(checker, node);
    if (checker->iterations && node->kind == NODE_EMBEDDED)
        each_use(node, false, check_change, checker);
    if ((node_is_update(node) || node->kind == NODE_DELETE) && variable_of(node->left))
        check_change(variable_of(node->left),
                     node->kind == NODE_DELETE ? use_of_delete(node) : USE_STORE, node->left->span,
                     checker);

    bool is_loop = node->kind == NODE_FOR || node->kind == NODE_FOREACH;
    struct variable *array = node->kind == NODE_FOREACH ? variable_of(node->base) : NULL;
    const struct node *outer = array ? array->facts->iterator : NULL;
    if (array)
        array->facts->iterator = node;
    checker->loops += is_loop;
    checker->iterations += array != NULL;
    NODE_EACH_CHILD (place, node)
        check_node(checker, *place);
    checker->loops -= is_loop;
    checker->iterations -= array != NULL;
    if (array)
        array->facts->iterator = outer;
}

void check_statements(struct elaboration *elaboration)
{
    struct checker checker = {.elaboration = elaboration, .diagnostics = elaboration->diagnostics};
    VECTOR_EACH (body, &elaboration->live) {
        enter_body(elaboration, *body);
        if (*(*body)->root)
            check_node(&checker, *(*body)->root);
    }
}
