/* The call graph. Tarjan's algorithm finds the bodies that can run, callees first, with those that
   call each other side by side as one component. */
#include "translator/semantics/elaboration.h"

struct search {
    struct elaboration *elaboration;
    struct body *caller;
    body_list stack;
    uint32_t mark, visited;
};

static bool add_callees(struct node *node, void *data)
{
    struct search *search = data;
    if (node->kind == NODE_CALL)
        VECTOR_EACH (callee, &node->callees)
            VECTOR_PUSH_IN(search->elaboration->arena, &search->caller->callees, (*callee)->facts);
    return true;
}

static void close_component(struct search *search, const struct body *first)
{
    for (struct body *member = NULL; member != first;) {
        member = search->stack.items[--search->stack.count];
        member->component = first->order;
        VECTOR_PUSH(&search->elaboration->live, member);
    }
}

static void visit(struct search *search, struct body *body)
{
    if (body->mark == search->mark)
        return;
    body->mark = search->mark;
    body->order = body->lowest = ++search->visited;
    body->component = body->callees.count = 0;
    search->caller = body;
    node_walk(*body->root, add_callees, search);
    VECTOR_PUSH(&search->stack, body);
    VECTOR_EACH (callee, &body->callees) {
        visit(search, *callee);
        if (!(*callee)->component && (*callee)->lowest < body->lowest)
            body->lowest = (*callee)->lowest;
    }
    if (body->lowest == body->order)
        close_component(search, body);
}

void find_live_bodies(struct elaboration *elaboration)
{
    struct search search = {.elaboration = elaboration, .mark = ++elaboration->mark};
    elaboration->live.count = 0;
    VECTOR_EACH (handler, &elaboration->program->handlers)
        visit(&search, (*handler)->facts);
    VECTOR_EACH (body, &elaboration->conditions)
        visit(&search, *body);
    VECTOR_EACH (body, &elaboration->roots)
        visit(&search, *body);
    VECTOR_RELEASE(&search.stack);
}

size_t component_size(const struct elaboration *elaboration, size_t first)
{
    const body_list *live = &elaboration->live;
    size_t end = first + 1;
    while (end < live->count && live->items[end]->component == live->items[first]->component)
        end++;
    return end - first;
}
