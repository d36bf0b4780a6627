/* Calls. A script function returns its long, and an embedded one stores it through a pointer, so
   that its C may say `return;`. Both fill a string that the caller provides. */
#include "translator/emit/emitter.h"

#include <string.h>

static const char *emit_arguments(struct emitter *emitter, const struct node *node)
{
    struct c_value *values = emit_values(emitter, &node->items, NULL);
    /* Each overload that is tried must get the same values. */
    bool may_change = callees_write_globals(node);
    struct text list = {0};
    for (size_t i = 0; i < node->items.count; i++) {
        if (may_change && (values[i].is_global || node->callees.count > 1))
            values[i] = stabilize(emitter, values[i]);
        text_add_format(&list, ", %s", values[i].text);
    }
    const char *arguments = arena_string(emitter->arena, text_string(&list));
    text_release(&list);
    return arguments;
}

static void call_one(struct emitter *emitter, const struct function *callee, struct c_value result,
                     const char *arguments)
{
    const char *name = callee->identifier;
    if (callee->type == TYPE_STRING)
        line(emitter, "f_%s(context, %s%s);", name, result.text, arguments);
    else if (callee->type == TYPE_NONE)
        line(emitter, "f_%s(context%s);", name, arguments);
    else if (callee->embedded)
        line(emitter, "f_%s(context, &%s%s);", name, result.text, arguments);
    else
        line(emitter, "%s = f_%s(context%s);", result.text, name, arguments);
    struct c_function *body = emitter->body;
    if (emitter->functions[callee->index].depth > body->callee_depth)
        body->callee_depth = emitter->functions[callee->index].depth;
    body->spends_actions |= !callee->embedded;
}

static bool may_pass_on(const struct function *function)
{
    return function->has_next ||
           (function->embedded && strstr(function->embedded->code, "STAP_NEXT"));
}

struct c_value emit_call(struct emitter *emitter, const struct node *node)
{
    enum type type = node->callees.count ? TYPE_NONE : node->type;
    VECTOR_EACH (callee, &node->callees)
        type = type ? type : (*callee)->type;
    struct c_value result = {"0", .is_stable = true};
    if (type == TYPE_STRING)
        result = new_string(emitter);
    unsigned strings = emitter->body->strings;
    const char *arguments = emit_arguments(emitter, node);
    if (type == TYPE_LONG)
        result = new_long(emitter, "0");
    if (!node->callees.count) /* see stack_keys.c */
        line(emitter, "%s(context, %s%s);", node->name, result.text, arguments);
    VECTOR_EACH (callee, &node->callees) {
        bool is_first = callee == node->callees.items;
        if (!is_first)
            line(emitter, "if (ptap_passed_on(context)) {");
        call_one(emitter, *callee, result, arguments);
        if (!is_first)
            line(emitter, "}");
        if (!may_pass_on(*callee))
            break;
        if (*callee == VECTOR_LAST(&node->callees))
            fail_if(emitter, "ptap_passed_on(context)", "PTAP_NO_OVERLOAD_LEFT", node);
    }
    check(emitter, node);
    emitter->body->strings = strings;
    return result;
}
