/* Finds the target values in live code and has translator/values/ rewrite them, as
   target_values.h describes. A `->` on a script's value waits until a type has reached it. */
#include "translator/semantics/elaboration.h"
#include "translator/semantics/target_values.h"
#include <string.h>

struct expansion {
    struct elaboration *elaboration;
    struct translation *translation;
    struct body *body;
    bool last_chance; /* a `->` waits no longer */
    bool progressed;
    unsigned answers; /* how many @defined have been folded */
};

static bool expand(struct expansion *expansion, struct node **place);

static struct function *copy_for_handler(struct elaboration *elaboration, struct function *original,
                                         struct handler *handler)
{
    struct arena *arena = elaboration->arena;
    char key[32];
    snprintf(key, sizeof key, "%p", (void *)original);
    struct function **place = (struct function **)scoped_slot(elaboration, handler, key);
    if (*place)
        return *place;
    struct function *copy = *place = arena_copy(arena, original, sizeof *original);
    copy->facts = NULL;
    copy->detail = NULL;
    copy->locals = copy->parameters = (variable_list){0};
    VECTOR_EACH (parameter, &original->parameters) {
        VECTOR_PUSH_IN(arena, &copy->parameters, arena_copy(arena, *parameter, sizeof **parameter));
        VECTOR_LAST(&copy->parameters)->detail = NULL;
    }
    copy->body = copy_code(elaboration, original->body);
    reach_function(elaboration, copy);
    copy->facts->handler = handler;
    copy->facts->aliases = handler->facts->aliases;
    return copy;
}

static bool is_template(const struct body *body)
{
    return body->function && body->needs_probe && !body->handler;
}

/* Binds the replacement, and expands what is in it. */
static bool replace(struct expansion *expansion, struct node **place, struct node *replacement)
{
    *place = replacement;
    expansion->progressed = true;
    bind_code(expansion->elaboration, expansion->body, replacement);
    return expand(expansion, place);
}

static bool is_text(const struct node *node)
{
    return node_has_path(node) &&
           (node->pretty || (node->kind == NODE_TARGET && node->name[1] == '$'));
}

static bool give_up(struct expansion *expansion, struct node *node, struct diagnostic *problem)
{
    expansion->progressed = true;
    node->problem = problem ? problem
                            : diagnostic_new(expansion->elaboration->diagnostics, node->span,
                                             "this value cannot be had here");
    return true;
}

/* Expands what a target value is computed from. False if it must wait. */
static bool prepare(struct expansion *expansion, struct node *node)
{
    bool ready = true;
    if (node->kind == NODE_ENTRY)
        return true;
    NODE_EACH_CHILD (place, node)
        ready &= expand(expansion, place);
    if (!ready || node->kind != NODE_DEREFERENCE || node->operand->detail)
        return ready;
    const struct type_detail *detail = detail_of(node->operand);
    if (!detail) {
        bool waits = !expansion->last_chance && !node->operand->problem;
        expansion->body->is_waiting |= waits;
        if (!waits && node->was_index)
            refuse_local_array(expansion->elaboration, expansion->body, node->operand);
        return !waits;
    }
    struct elaboration *elaboration = expansion->elaboration;
    VECTOR_PUSH_IN(elaboration->arena, &elaboration->dereferenced,
                   arena_copy(elaboration->arena, node->operand, sizeof *node->operand));
    node->operand->detail = detail;
    return true;
}

static bool expand_read(struct expansion *expansion, struct node **place)
{
    struct node *node = *place;
    struct arena *arena = expansion->elaboration->arena;
    if (!prepare(expansion, node))
        return false;
    struct diagnostic *problem = node->kind == NODE_DEREFERENCE ? node->operand->problem : NULL;
    struct node *value =
        problem ? NULL
                : values_read(expansion->translation, expansion->body->handler, node, &problem);
    if (!value && expansion->translation->options->skip_bad_variables)
        value =
            is_text(node) ? node_string(arena, "", node->span) : node_number(arena, 0, node->span);
    if (value)
        return replace(expansion, place, value);
    if (node->kind == NODE_ENTRY)
        node->operand = node_number(arena, 0, node->span);
    return give_up(expansion, node, problem);
}

/* A script's probes have all been derived before its code is expanded. */
static bool expand_counter(struct expansion *expansion, struct node **place)
{
    struct elaboration *elaboration = expansion->elaboration;
    struct node *node = *place;
    const char *name = node->items.items[0]->string;
    VECTOR_EACH (handler, &elaboration->derived)
        VECTOR_EACH (site, &(*handler)->sites)
            if ((*site)->kind == PTAP_SITE_PERF && (*site)->name &&
                strcmp((*site)->name, name) == 0)
                return replace(
                    expansion, place,
                    node_call(elaboration->arena, "_perf_count", node->items.items, 1, node->span));
    return give_up(
        expansion, node,
        diagnostic_new(
            elaboration->diagnostics, node->span,
            "no probe point has .counter(\"%s\"), as perf.hw.instructions.counter(\"%s\") would",
            name, name));
}

/* Turns `$x += v`, `++$x` and `$x++` into plain stores. */
static struct node *plain_store(struct arena *arena, const struct node *update)
{
    struct source_span span = update->span;
    struct node *amount = update->right ? update->right : node_number(arena, 1, span);
    struct node *store = node_new(arena, NODE_ASSIGN, span);
    store->left = update->left;
    store->right =
        node_binary(arena, node_copy(arena, update->left), update->operation, amount, span);
    if (update->kind != NODE_POSTFIX)
        return store;
    return node_binary(arena, store,
                       update->operation == OPERATOR_ADD ? OPERATOR_SUBTRACT : OPERATOR_ADD,
                       node_number(arena, 1, span), span);
}

static bool expand_write(struct expansion *expansion, struct node **place)
{
    struct node *node = *place, *target = node->left;
    const struct translator_options *options = expansion->translation->options;
    if (node->operation == OPERATOR_SAMPLE || target->address_of || target->pretty)
        return true; /* binding has refused it */
    if (node->kind != NODE_ASSIGN || node->operation != OPERATOR_NONE)
        return replace(expansion, place, plain_store(expansion->elaboration->arena, node));
    bool ready = expand(expansion, &node->right);
    if (!prepare(expansion, target) || !ready)
        return false;
    if (!options->guru && !target->is_synthetic)
        return give_up(expansion, target,
                       diagnostic_new(expansion->elaboration->diagnostics, target->span,
                                      "writing to the target needs guru mode (-g)"));
    struct diagnostic *problem = NULL;
    struct node *store = values_write(expansion->translation, expansion->body->handler, target,
                                      node->right, &problem);
    if (!store && options->skip_bad_variables)
        store = node->right;
    return store ? replace(expansion, place, store) : give_up(expansion, target, problem);
}

enum verdict {
    UNDEFINED,
    UNDECIDED,
    DEFINED
};

/* Whether every target value in the expression can be had. */
static enum verdict judge(struct expansion *expansion, struct node *node)
{
    enum verdict verdict = DEFINED;
    if (node->problem || node->kind == NODE_KERNEL_ONLY)
        return UNDEFINED;
    if (node->kind == NODE_DEFINED)
        return DEFINED;
    if (node->kind != NODE_ENTRY) {
        NODE_EACH_CHILD (place, node) {
            enum verdict part = judge(expansion, *place);
            verdict = part < verdict ? part : verdict;
        }
    }
    if (verdict != DEFINED || !node_is_target_value(node))
        return verdict;
    if (node->kind == NODE_DEREFERENCE && !prepare(expansion, node))
        return UNDECIDED;
    return values_defined(expansion->translation, expansion->body->handler, node) ? DEFINED
                                                                                  : UNDEFINED;
}

static bool expand_defined(struct expansion *expansion, struct node **place)
{
    enum verdict verdict = judge(expansion, (*place)->operand);
    if (verdict == UNDECIDED)
        return false;
    *place = node_number(expansion->elaboration->arena, verdict == DEFINED, (*place)->span);
    expansion->answers++;
    expansion->progressed = true;
    return true;
}

static void redirect_call(struct expansion *expansion, struct node *call)
{
    struct handler *handler = expansion->body->handler;
    VECTOR_EACH (callee, &call->callees)
        if (handler && is_template((*callee)->facts))
            *callee = copy_for_handler(expansion->elaboration, *callee, handler);
}

/* True unless something in it waits for a type. */
static bool expand(struct expansion *expansion, struct node **place)
{
    struct node *node = *place;
    if (node->problem || expansion->elaboration->overflowed)
        return true;
    if (node->kind == NODE_DEFINED)
        return expand_defined(expansion, place);
    if (node_is_target_value(node))
        return expand_read(expansion, place);
    if (node_is_update(node) && node_has_path(node->left))
        return node->left->problem || expand_write(expansion, place);
    if (node->kind == NODE_KERNEL_ONLY && expansion->translation->options->kernel_runtime &&
        strcmp(node->name, "@perf") == 0)
        return expand_counter(expansion, place);
    if (node->kind == NODE_KERNEL_ONLY)
        give_up(expansion, node,
                diagnostic_new(expansion->elaboration->diagnostics, node->span, "%s %s", node->name,
                               translation_need_kernel(expansion->translation)));
    if (node->kind == NODE_CALL)
        redirect_call(expansion, node);

    bool done = true;
    NODE_EACH_CHILD (child, node) {
        unsigned answers = expansion->answers;
        done &= expand(expansion, child);
        if (child == &node->condition && expansion->answers != answers &&
            fold_branch(expansion->elaboration, place))
            return expand(expansion, place);
    }
    return done;
}

static bool expand_body(struct elaboration *elaboration, struct body *body, bool last_chance)
{
    struct expansion expansion = {
        elaboration, elaboration->translation, body, last_chance, false, 0};
    enter_body(elaboration, body);
    body->is_waiting = false;
    expand(&expansion, body->root);
    struct body *owner = body->handler ? body->handler->facts : NULL;
    if (owner && owner->prologue.count) {
        struct node *block = node_new(elaboration->arena, NODE_BLOCK, (*owner->root)->span);
        block->items = owner->prologue;
        owner->prologue = (node_list){0};
        bind_code(elaboration, owner, block);
        VECTOR_PUSH_IN(elaboration->arena, &block->items, *owner->root);
        *owner->root = block;
        owner->is_waiting = true; /* so that the new statements are expanded too */
    }
    return expansion.progressed;
}

struct gathering {
    node_list uses, tested;
    uint32_t mark;
    body_list pending;
};

static bool gather_tested(struct node *node, void *data)
{
    if (node_has_path(node))
        VECTOR_PUSH((node_list *)data, node);
    return true;
}

static bool gather_use(struct node *node, void *data)
{
    struct gathering *gathering = data;
    if (node_is_target_value(node))
        VECTOR_PUSH(&gathering->uses, node);
    if (node->kind == NODE_DEFINED)
        node_walk(node->operand, gather_tested, &gathering->tested);
    for (size_t index = 0; node->kind == NODE_CALL && index < node->callees.count; index++) {
        struct body *callee = node->callees.items[index]->facts;
        if (callee->needs_probe && callee->mark != gathering->mark) {
            callee->mark = gathering->mark;
            VECTOR_PUSH(&gathering->pending, callee);
        }
    }
    return true;
}

/* Returns how many groups the sites can be in. */
static size_t partition(struct elaboration *elaboration, struct handler *handler)
{
    struct gathering gathering = {.mark = ++elaboration->mark};
    node_walk(handler->body, gather_use, &gathering);
    for (size_t index = 0; index < gathering.pending.count; index++)
        node_walk(*gathering.pending.items[index]->root, gather_use, &gathering);
    if (handler->sites.count && handler->sites.items[0]->is_model)
        values_vary_model(elaboration->translation, handler, &gathering.tested);
    else if (gathering.uses.count && handler->sites.count)
        values_partition(elaboration->translation, &handler->sites, &gathering.uses);
    VECTOR_RELEASE(&gathering.uses);
    VECTOR_RELEASE(&gathering.tested);
    VECTOR_RELEASE(&gathering.pending);
    size_t count = 1;
    VECTOR_EACH (site, &handler->sites)
        if ((*site)->group >= count)
            count = (*site)->group + 1;
    return count;
}

void expand_handler(struct elaboration *elaboration, struct handler *handler)
{
    struct arena *arena = elaboration->arena;
    enter_body(elaboration, handler->facts);
    bind_code(elaboration, handler->facts, handler->body);
    if (elaboration->overflowed)
        return;
    size_t count = partition(elaboration, handler);
    site_list *groups = arena_allocate(arena, count * sizeof *groups);
    VECTOR_EACH (site, &handler->sites)
        VECTOR_PUSH_IN(arena, &groups[(*site)->group], *site);
    for (size_t index = 0; index < count && !elaboration->overflowed; index++) {
        struct handler *part = handler;
        if (count > 1 && !groups[index].count)
            continue;
        if (count > 1) {
            part = new_handler(elaboration, handler->probe, groups[index],
                               copy_code(elaboration, handler->body));
            part->values = handler->values;
            part->serves = handler->serves;
            bind_code(elaboration, part->facts, part->body);
        }
        VECTOR_PUSH_IN(arena, &elaboration->program->handlers, part);
        expand_body(elaboration, part->facts, false);
    }
}

void expand_function(struct elaboration *elaboration, struct body *body)
{
    bind_code(elaboration, body, NULL);
    if (*body->root && !is_template(body))
        expand_body(elaboration, body, false);
}

bool expand_waiting(struct elaboration *elaboration, bool last_chance)
{
    body_list waiting = {0};
    VECTOR_EACH (handler, &elaboration->program->handlers)
        if ((*handler)->facts->is_waiting)
            VECTOR_PUSH(&waiting, (*handler)->facts);
    VECTOR_EACH (body, &elaboration->reached)
        if ((*body)->is_waiting)
            VECTOR_PUSH(&waiting, *body);
    if (waiting.count && !last_chance)
        propagate_details(elaboration);
    bool progressed = false;
    VECTOR_EACH (body, &waiting)
        progressed |= expand_body(elaboration, *body, last_chance);
    VECTOR_RELEASE(&waiting);
    return progressed;
}
