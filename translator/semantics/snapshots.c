/* Under --unwind=snapshot a stack is known only to the runner, once the handler is over. This
   refuses what needs it sooner. The value of ubacktrace() may pass through locals, parameters and
   results to a function that prints or emits it, and nowhere else.

   A fault in a tapset's function is reported where the user calls it. */
#include "translator/semantics/elaboration.h"

#include <string.h>

struct tracker {
    struct elaboration *elaboration;
    const struct body *body;
    struct table holders; /* the variables and functions whose value may be the stack */
    struct table walkers; /* the functions that need it at once, or read one that they are given */
    bool reports;
};

static bool is_among(const struct table *table, const void *member)
{
    return table_get_bytes(table, &member, sizeof member);
}

static void add_to(struct table *table, const void *member)
{
    *table_slot_bytes(table, &member, sizeof member) = table;
}

static bool has_marker(const struct embedded *embedded, const char *marker)
{
    return embedded && strstr(embedded->code, marker);
}

static bool walks(const struct embedded *embedded)
{
    return embedded && embedded->needs & PTAP_NEEDS_UNWIND && !has_marker(embedded, SENDS_STACK);
}

static void refuse(struct tracker *tracker, const struct node *node, const char *what)
{
    struct diagnostics *diagnostics = tracker->elaboration->diagnostics;
    if (tracker->body->function && !is_users_code(node)) {
        add_to(&tracker->walkers, tracker->body->function);
    } else if (tracker->reports) {
        struct diagnostic *error = diagnostic_new(
            diagnostics, node->span,
            "%s, but under --unwind=snapshot a stack is not known until the handler is over", what);
        diagnostic_note(error, NOWHERE,
                        "print it with print_ubacktrace(), count it with emit_stack(ubacktrace(), "
                        "VALUE), or leave the option out");
        diagnostic_report(diagnostics, error);
        tracker->reports = false; /* the remedy is the same for all */
    }
}

static bool visit(struct tracker *tracker, struct node *node);

static void visit_as_text(struct tracker *tracker, struct node *node, const char *what)
{
    if (visit(tracker, node))
        refuse(tracker, node, what);
}

static bool visit_call(struct tracker *tracker, struct node *node)
{
    bool gives_stack = false, needs_stack = false;
    for (size_t index = 0; index < node->items.count; index++) {
        if (!visit(tracker, node->items.items[index]))
            continue;
        VECTOR_EACH (callee, &node->callees) {
            if ((*callee)->body)
                add_to(&tracker->holders, (*callee)->parameters.items[index]);
            else
                needs_stack |= index || !has_marker((*callee)->embedded, TAKES_STACK);
        }
    }
    VECTOR_EACH (callee, &node->callees) {
        gives_stack |=
            has_marker((*callee)->embedded, MAKES_STACK) || is_among(&tracker->holders, *callee);
        needs_stack |= walks((*callee)->embedded) || is_among(&tracker->walkers, *callee);
    }
    if (needs_stack)
        refuse(tracker, node,
               is_users_code(node) ? arena_format(tracker->elaboration->arena,
                                                  "%s() needs the stack's frames", node->name)
                                   : "this probe looks at its callers");
    return gives_stack && !needs_stack;
}

static bool visit_assignment(struct tracker *tracker, struct node *node)
{
    bool is_local =
        node->left->kind == NODE_VARIABLE && node->left->variable->scope != VARIABLE_GLOBAL;
    if (!is_local) {
        visit(tracker, node->left);
        visit_as_text(tracker, node->right, "this keeps a stack");
        return false;
    }
    bool is_stack = visit(tracker, node->right);
    if (is_stack)
        add_to(&tracker->holders, node->left->variable);
    return is_stack;
}

/* Returns whether the node's value may be the stack. */
static bool visit(struct tracker *tracker, struct node *node)
{
    if (node->kind == NODE_VARIABLE)
        return is_among(&tracker->holders, node->variable);
    if (node->kind == NODE_CALL)
        return visit_call(tracker, node);
    if (node->kind == NODE_ASSIGN && node->operation == OPERATOR_NONE)
        return visit_assignment(tracker, node);
    if (node->kind == NODE_EMBEDDED && walks(node->embedded))
        refuse(tracker, node, "this needs the stack's frames");
    bool passes_on = node->kind == NODE_EXPRESSION || node->kind == NODE_RETURN ||
                     node->kind == NODE_TERNARY || node->kind == NODE_DELETE;
    bool has_keys = node->kind == NODE_INDEX || node->kind == NODE_IN, is_stack = false;
    NODE_EACH_CHILD (child, node) {
        if (passes_on)
            is_stack |= visit(tracker, *child);
        else
            visit_as_text(tracker, *child,
                          has_keys ? "this takes a stack for a key" : "this reads a stack as text");
    }
    if (is_stack && node->kind == NODE_RETURN)
        add_to(&tracker->holders, tracker->body->function);
    return is_stack && node->kind == NODE_TERNARY;
}

/* Returns how much is known by now. */
static size_t visit_program(struct tracker *tracker)
{
    VECTOR_EACH (body, &tracker->elaboration->live) {
        enter_body(tracker->elaboration, tracker->body = *body);
        if (*(*body)->root)
            visit(tracker, *(*body)->root);
    }
    return tracker->holders.entries.count + tracker->walkers.entries.count;
}

/* The module needs no unwind tables, and runtime/stacks/snapshots.h takes over. */
static void choose_snapshots(struct program *program)
{
    struct embedded *choice = ARENA_NEW(program->arena, struct embedded);
    choice->code = arena_format(program->arena, "\n#define PTAP_SNAPSHOT_BYTES %u\n",
                                program->options->snapshot_bytes);
    choice->span = program->embedded.items[0]->span;
    VECTOR_PUSH_IN(program->arena, &program->embedded, choice);
    memmove(program->embedded.items + 1, program->embedded.items,
            (program->embedded.count - 1) * sizeof(void *));
    program->embedded.items[0] = choice;
    program->needs = (program->needs & ~PTAP_NEEDS_UNWIND) | PTAP_NEEDS_IMAGE;
}

void use_snapshots(struct elaboration *elaboration)
{
    struct program *program = elaboration->program;
    if (!program->options->snapshot_bytes || !(program->needs & PTAP_NEEDS_UNWIND))
        return;
    struct tracker tracker = {.elaboration = elaboration};
    for (size_t known = 0, now; (now = visit_program(&tracker)) > known;)
        known = now;
    tracker.reports = true;
    visit_program(&tracker);
    table_release(&tracker.holders);
    table_release(&tracker.walkers);
    if (program->embedded.count)
        choose_snapshots(program);
}
