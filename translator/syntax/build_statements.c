/* Builds the nodes of statements. */
#include "translator/syntax/build.h"

struct node *build_block(struct parser *parser, const struct token *open, struct node *statements)
{
    statements->span = open->span;
    return build_finish(parser, statements);
}

struct node *build_expression_statement(struct parser *parser, struct node *expression)
{
    struct node *node = node_new(parser->arena, NODE_EXPRESSION, expression->span);
    node->operand = expression;
    return build_finish(parser, node);
}

struct node *build_for(struct parser *parser, const struct token *keyword, struct node *initial,
                       struct node *condition, struct node *step, struct node *body)
{
    struct node *node = build_node(parser, NODE_FOR, keyword, condition, body, initial);
    node->step = step;
    return build_finish(parser, node);
}

struct node *build_try(struct parser *parser, const struct token *keyword, struct node *body,
                       struct node *variable, struct node *handler)
{
    struct node *node = build_node(parser, NODE_TRY, keyword, NULL, body, handler);
    node->value = variable;
    return node;
}

static void set_order(struct parser *parser, struct node *loop, const struct token *sign,
                      unsigned column)
{
    if (!sign)
        return;
    if (loop->sort.direction)
        parser_error(parser, sign->span, "a foreach can sort by only one column");
    loop->sort.direction = sign->kind == '+' ? 1 : -1;
    loop->sort.column = column;
}

struct node *build_foreach_key(struct parser *parser, struct node *loop, const struct token *name,
                               const struct token *sign)
{
    if (!loop)
        loop = node_new(parser->arena, NODE_FOREACH, name->span);
    loop->keys = build_list(parser, loop->keys, build_variable(parser, name));
    set_order(parser, loop, sign, loop->keys->items.count);
    return loop;
}

struct node *build_foreach_value(struct parser *parser, struct node *loop, const struct token *name,
                                 const struct token *sign)
{
    loop->value = build_variable(parser, name);
    set_order(parser, loop, sign, 0);
    return loop;
}

struct node *build_foreach_array(struct parser *parser, struct node *loop, struct node *base,
                                 struct node *slice)
{
    (void)parser;
    loop->base = base;
    if (slice)
        loop->items = slice->items;
    return loop;
}

static void set_percentile(struct parser *parser, struct node *loop, const struct token *name,
                           node_list arguments)
{
    bool fits = arguments.count == 1 || arguments.count == 2;
    VECTOR_EACH (argument, &arguments)
        fits &= (*argument)->kind == NODE_NUMBER;
    if (!fits)
        return parser_error(parser, name->span,
                            "sort by a percentile with literal numbers, as in @percentile(99)- or "
                            "@percentile(999, 1000)+");
    node_list share = build_percentile(parser, arguments.items, arguments.count);
    loop->sort.part = (int32_t)share.items[0]->number;
    loop->sort.whole = (int32_t)share.items[1]->number;
}

struct node *build_foreach_order(struct parser *parser, struct node *loop,
                                 const struct token *extractor, const struct node *arguments,
                                 const struct token *sign)
{
    set_order(parser, loop, sign, 0);
    if (!extractor)
        return loop;
    if (!(loop->sort.extractor = extractor_named(extractor->text)))
        parser_expected(parser, extractor,
                        "@count, @sum, @min, @max, @avg, @variance or @percentile");
    else if (loop->sort.extractor == EXTRACTOR_PERCENTILE)
        set_percentile(parser, loop, extractor, arguments ? arguments->items : (node_list){0});
    else if (arguments)
        parser_error(parser, extractor->span, "as the order of a foreach, %s takes no arguments",
                     extractor->text);
    return loop;
}

struct node *build_foreach(struct parser *parser, const struct token *keyword, struct node *loop,
                           struct node *limit, struct node *body)
{
    loop->span = keyword->span;
    loop->limit = limit;
    loop->body = body;
    return build_finish(parser, loop);
}

static bool may_hold_histogram(const struct node *parent, const struct node *child)
{
    if (parent->kind == NODE_PRINT)
        return parent->items.count == 1 && !parent->print.format && !parent->print.delimiter;
    return child == parent->base &&
           (parent->kind == NODE_INDEX || parent->kind == NODE_FOREACH || parent->kind == NODE_IN);
}

void check_body_syntax(struct parser *parser, struct node *body, bool in_function)
{
    if (body->kind == NODE_RETURN && !in_function)
        parser_error(parser, body->span, "'return' is only for functions; 'next' leaves a probe");
    if ((body->kind == NODE_FOREACH || body->kind == NODE_IN) &&
        body->base->kind != NODE_VARIABLE && body->base->kind != NODE_HISTOGRAM && !parser->failed)
        parser_error(parser, body->base->span, "expected an array or a histogram after 'in'");
    NODE_EACH_CHILD (place, body) {
        if ((*place)->kind == NODE_HISTOGRAM && !may_hold_histogram(body, *place))
            parser_error(parser, (*place)->span,
                         "a histogram can only be indexed, iterated over, or be the one argument "
                         "of print, println, sprint or sprintln");
        check_body_syntax(parser, *place, in_function);
    }
}
