/* Builds globals, functions, probes and aliases, and adds them to the script. */
#include "translator/syntax/build.h"
#include "translator/syntax/grammar.h"

#include <string.h>

struct variable *build_declaration(struct parser *parser, const struct token *name, enum type type)
{
    struct variable *variable = ARENA_NEW(parser->arena, struct variable);
    variable->name = name->text;
    variable->span = name->span;
    variable->scope = VARIABLE_PARAMETER;
    variable->type = type;
    variable->script = parser->script;
    return variable;
}

variable_list *build_declarations(struct parser *parser, variable_list *list,
                                  struct variable *variable)
{
    if (!list)
        list = ARENA_NEW(parser->arena, variable_list);
    VECTOR_PUSH_IN(parser->arena, list, variable);
    return list;
}

struct variable *build_global(struct parser *parser, const struct token *name, bool wraps,
                              struct node *size, struct node *initial)
{
    struct variable *global = build_declaration(parser, name, TYPE_NONE);
    global->scope = VARIABLE_GLOBAL;
    global->wraps = wraps;
    global->size = size ? size->number : 0;
    global->initial = initial;
    if (size && (size->kind != NODE_NUMBER || size->number < 1 || size->number > INT32_MAX))
        parser_error(parser, size->span, "an array's size must be a number from 1 to %d",
                     INT32_MAX);
    if (initial && (size || wraps))
        parser_error(parser, initial->span, "an array cannot have an initial value");
    return global;
}

/* Enters the variable in `names`, unless one of its name is there. */
static void declare_once(struct parser *parser, struct table *names, struct variable *variable)
{
    struct variable **place = (struct variable **)table_slot(names, variable->name);
    if (!*place) {
        *place = variable;
        return;
    }
    struct diagnostic *problem =
        parser_problem(parser, variable->span, "the %s '%s' is declared twice",
                       variable->scope == VARIABLE_GLOBAL ? "global" : "parameter", variable->name);
    diagnostic_note(problem, (*place)->span, "it is first declared here");
    parser_report(parser, problem);
}

void script_add_globals(struct parser *parser, const variable_list *globals, bool is_private)
{
    VECTOR_EACH (global, globals) {
        (*global)->is_private = is_private;
        declare_once(parser, &parser->global_names, *global);
        VECTOR_PUSH_IN(parser->arena, &parser->script->globals, *global);
    }
}

struct function *build_function(struct parser *parser, const struct token *name, enum type type,
                                const variable_list *parameters, struct node *priority)
{
    struct function *function = ARENA_NEW(parser->arena, struct function);
    function->name = name->text;
    function->span = name->span;
    function->type = type;
    function->script = parser->script;
    function->priority = priority ? priority->number : parser->source->kind != SOURCE_USER;
    if (priority && (priority->kind != NODE_NUMBER || priority->number < 1))
        parser_error(parser, priority->span, "a function's priority must be a number above 0");
    if (parameters)
        function->parameters = *parameters;
    if (function->parameters.count > 1) {
        struct table names = {0};
        VECTOR_EACH (parameter, &function->parameters)
            declare_once(parser, &names, *parameter);
        table_release(&names);
    }
    return function;
}

void script_add_function(struct parser *parser, const struct token *first,
                         struct function *function, struct node *body, const struct token *code)
{
    function->is_private = first->kind == TOKEN_PRIVATE;
    function->comment = first->comment;
    function->body = body;
    if (code) {
        require_guru(parser, code, "embedded C");
        function->embedded = build_embedded(parser, code, code->text);
    } else {
        check_body_syntax(parser, body, true);
    }
    VECTOR_PUSH_IN(parser->arena, &parser->script->functions, function);
}

void script_add_embedded(struct parser *parser, const struct token *code)
{
    require_guru(parser, code, "embedded C");
    VECTOR_PUSH_IN(parser->arena, &parser->script->embedded,
                   build_embedded(parser, code, code->text));
}

point_list *build_component(struct parser *parser, const struct token *name, struct node *argument)
{
    struct point *point = ARENA_NEW(parser->arena, struct point);
    point->span = name->span;
    if (argument) {
        point->span = span_through(name->span, argument->span);
        point->span.length += point->span.length > name->span.length;
    }
    VECTOR_PUSH_IN(parser->arena, &point->components, {name->text, argument, point->span});
    point_list *points = ARENA_NEW(parser->arena, point_list);
    VECTOR_PUSH_IN(parser->arena, points, point);
    return points;
}

static struct point *join_points(struct parser *parser, const struct point *head,
                                 const struct point *tail)
{
    struct point *point = arena_copy(parser->arena, tail, sizeof *tail);
    point->span = span_through(head->span, tail->span);
    memset(&point->components, 0, sizeof point->components);
    VECTOR_EACH (component, &head->components)
        VECTOR_PUSH_IN(parser->arena, &point->components, *component);
    VECTOR_EACH (component, &tail->components)
        VECTOR_PUSH_IN(parser->arena, &point->components, *component);
    return point;
}

static bool can_continue(struct parser *parser, const struct point *head)
{
    enum {
        COMPONENTS_MAX = 64
    };
    if (head->optional || head->condition)
        parser_error(parser, head->span,
                     "'?', '!' and conditions can only come at the end of a probe point");
    else if (head->components.count >= COMPONENTS_MAX)
        parser_error(parser, head->span, "a probe point can have at most %d components",
                     COMPONENTS_MAX);
    else
        return true;
    return false;
}

point_list *build_point_product(struct parser *parser, point_list *heads, const point_list *tails)
{
    if (parser->failed) /* No tree will be used, and the same error need not be made again. */
        return heads;
    if (heads->count * tails->count > BRACE_POINTS_MAX) {
        parser_error(parser, heads->items[0]->span,
                     "these braces expand to more than %d probe points", BRACE_POINTS_MAX);
        heads->count = 1;
        return heads;
    }
    point_list *points = ARENA_NEW(parser->arena, point_list);
    VECTOR_EACH (head, heads) {
        if (!can_continue(parser, *head))
            return heads;
        VECTOR_EACH (tail, tails) {
            size_t size = (*head)->components.count + (*tail)->components.count;
            if (!parser_may_copy(parser, size, (*head)->span))
                return heads;
            VECTOR_PUSH_IN(parser->arena, points, join_points(parser, *head, *tail));
        }
    }
    return points;
}

point_list *build_point_union(struct parser *parser, point_list *first, const point_list *second)
{
    VECTOR_EACH (point, second)
        VECTOR_PUSH_IN(parser->arena, first, *point);
    return first;
}

point_list *build_point_suffix(struct parser *parser, point_list *points, const struct token *mark,
                               struct node *condition)
{
    if (condition)
        check_body_syntax(parser, build_expression_statement(parser, condition), false);
    VECTOR_EACH (place, points) {
        struct point *point = *place;
        point->optional |= mark != NULL;
        point->sufficient |= mark && mark->kind == '!';
        if (condition && point->condition)
            point->condition =
                build_finish(parser, node_binary(parser->arena, point->condition, OPERATOR_AND,
                                                 condition, condition->span));
        else if (condition)
            point->condition = condition;
    }
    return points;
}

struct probe_definition *build_probe(struct parser *parser, const struct token *keyword)
{
    struct probe_definition *probe = ARENA_NEW(parser->arena, struct probe_definition);
    probe->span = keyword->span;
    probe->comment = keyword->comment;
    probe->script = parser->script;
    return probe;
}

struct probe_definition *build_alias_name(struct parser *parser, struct probe_definition *probe,
                                          const point_list *name, const struct token *symbol)
{
    struct point *point = name->items[0];
    if (name->count > 1)
        parser_error(parser, point->span, "the name of an alias cannot have braces");
    else if (point->optional)
        parser_error(parser, point->span, "the name of an alias cannot have '?' or '!'");
    VECTOR_PUSH_IN(parser->arena, &probe->names, point);
    /* An empty epilogue stands for "+=" until script_add_probe() has the body. */
    if (symbol->kind == TOKEN_PLUS_ASSIGN)
        probe->epilogue = build_node(parser, NODE_BLOCK, symbol, NULL, NULL, NULL);
    return probe;
}

void script_add_probe(struct parser *parser, struct probe_definition *probe,
                      const point_list *points, struct node *body, struct node *epilogue)
{
    if (epilogue && (!probe->names.count || probe->epilogue))
        parser_error(parser, epilogue->span,
                     "only an alias that is defined with '=' can have a second body");
    check_body_syntax(parser, body, false);
    if (epilogue)
        check_body_syntax(parser, epilogue, false);
    probe->points = *points;
    probe->body = probe->epilogue ? NULL : body;
    probe->epilogue = probe->epilogue ? body : epilogue;
    if (probe->names.count)
        VECTOR_PUSH_IN(parser->arena, &parser->script->aliases, probe);
    else
        VECTOR_PUSH_IN(parser->arena, &parser->script->probes, probe);
}
