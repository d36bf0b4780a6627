/* Builds the nodes of expressions, but for calls and @operators. */
#include "abi/module.h"
#include "translator/syntax/build.h"

#include <string.h>

struct source_span span_through(struct source_span first, struct source_span last)
{
    if (first.source == last.source && first.line == last.line && first.origin == last.origin &&
        last.column >= first.column)
        first.length = last.column + last.length - first.column;
    return first;
}

struct node *build_finish(struct parser *parser, struct node *node)
{
    node->is_synthetic = parser->synthetic;
    NODE_EACH_CHILD (place, node)
        if ((*place)->depth >= node->depth)
            node->depth = (*place)->depth + 1;
    if (node->depth <= NESTING_MAX)
        return node;
    if (!parser->failed)
        parser_error(parser, node->span, "the script is nested more than %d deep", NESTING_MAX);
    return node_number(parser->arena, 0, node->span);
}

struct node *build_node(struct parser *parser, enum node_kind kind, const struct token *token,
                        struct node *first, struct node *second, struct node *third)
{
    struct node *node = node_new(parser->arena, kind, token->span);
    node->children[0] = first;
    node->children[1] = second;
    node->children[2] = third;
    return build_finish(parser, node);
}

struct node *build_list(struct parser *parser, struct node *list, struct node *item)
{
    if (!list)
        list = node_new(parser->arena, NODE_BLOCK, NOWHERE);
    if (item)
        VECTOR_PUSH_IN(parser->arena, &list->items, item);
    return list;
}

struct node *build_number(struct parser *parser, const struct token *token, bool negative)
{
    if (negative && token->number > 1ULL << 63)
        parser_error(parser, token->span, "the number -%s does not fit in 64 bits", token->text);
    uint64_t value = negative ? -token->number : token->number;
    return build_finish(parser, node_number(parser->arena, value, token->span));
}

struct node *build_string(struct parser *parser, const struct token *token)
{
    return build_finish(parser, node_string(parser->arena, token->text, token->span));
}

struct node *build_variable(struct parser *parser, const struct token *name)
{
    if (is_print_name(name->text))
        parser_error(parser, name->span, "expected '(' after '%s', which is a built-in function",
                     name->text);
    struct node *node = build_node(parser, NODE_VARIABLE, name, NULL, NULL, NULL);
    node->name = name->text;
    return node;
}

struct node *build_operation(struct parser *parser, enum node_kind kind, const struct token *symbol,
                             struct node *left, struct node *right)
{
    if (kind == NODE_UNARY && symbol->operation == OPERATOR_SUBTRACT && left->kind == NODE_NUMBER) {
        left->number = -(uint64_t)left->number;
        left->span = span_through(symbol->span, left->span);
        return left;
    }
    struct node *node = build_node(parser, kind, symbol, left, right, NULL);
    node->operation = symbol->operation;
    return node;
}

/* Up to version 3.3, `a ? b : c = d` assigned to c. */
struct node *build_assignment(struct parser *parser, struct node *left, const struct token *symbol,
                              struct node *right)
{
    if (left->kind != NODE_TERNARY || !translation_is_before(parser->translation, "4.0"))
        return build_operation(parser, NODE_ASSIGN, symbol, left, right);
    left->otherwise = build_assignment(parser, left->otherwise, symbol, right);
    return build_finish(parser, left);
}

struct node *build_match(struct parser *parser, struct node *operand, const struct token *symbol,
                         const struct token *pattern)
{
    struct node *node = build_operation(parser, NODE_MATCH, symbol, operand, NULL);
    node->string = pattern->text;
    node->span = span_through(symbol->span, pattern->span);
    return node;
}

static struct node *build_keyed(struct parser *parser, enum node_kind kind, struct source_span span,
                                struct node *base, struct node *keys)
{
    struct node *node = node_new(parser->arena, kind, span);
    node->base = base;
    node->items = keys->items;
    return build_finish(parser, node);
}

struct node *build_index(struct parser *parser, struct node *base, struct node *keys)
{
    return build_keyed(parser, NODE_INDEX, base->span, base, keys);
}

struct node *build_in(struct parser *parser, struct node *keys, const struct token *keyword,
                      struct node *base)
{
    return build_keyed(parser, NODE_IN, keyword->span, base, keys);
}

struct node *build_bracketed(struct parser *parser, const struct token *open, struct node *keys)
{
    struct node *first = keys->items.items[0];
    if (keys->items.count > 1 || first->kind == NODE_WILDCARD)
        parser_error(parser, open->span, "expected 'in' and an array after these keys");
    return first;
}

void require_guru(struct parser *parser, const struct token *token, const char *what)
{
    const struct source *source = token->span.source;
    if (!parser->synthetic && source->kind == SOURCE_USER && !parser->translation->options->guru)
        parser_error(parser, token->span, "%s needs guru mode (-g)", what);
}

static void read_pragma(struct parser *parser, struct embedded *embedded, const char *marker)
{
    static const struct {
        const char *name;
        enum ptap_need need;
    } needs[] = {
        {"unwind", PTAP_NEEDS_UNWIND},
        {"symbols", PTAP_NEEDS_SYMBOLS},
        {"lines", PTAP_NEEDS_LINES},
        {"system", PTAP_NEEDS_SYSTEM},
        {"files", PTAP_NEEDS_FILES},
        {"vectors", PTAP_NEEDS_VECTORS},
        {"execname", PTAP_NEEDS_EXECNAME},
        {"image", PTAP_NEEDS_IMAGE},
        {"disassembly", PTAP_NEEDS_DISASSEMBLY},
        {"cputime", PTAP_NEEDS_CPU_TIME},
        {"kin", PTAP_NEEDS_KIN},
    };
    if (strncmp(marker, "read:", 5) == 0) {
        VECTOR_PUSH_IN(parser->arena, &embedded->reads, marker + 5);
    } else if (strncmp(marker, "write:", 6) == 0) {
        VECTOR_PUSH_IN(parser->arena, &embedded->writes, marker + 6);
    } else if (strncmp(marker, "needs:", 6) == 0) {
        for (size_t index = 0; index < COUNT_OF(needs); index++) {
            if (strcmp(marker + 6, needs[index].name) == 0) {
                embedded->needs |= needs[index].need;
                return;
            }
        }
        parser_error(parser, embedded->span, "unknown marker 'pragma:%s'", marker);
    }
}

static void read_marker(struct parser *parser, struct embedded *embedded, const char *marker)
{
    embedded->pure |= strcmp(marker, "pure") == 0;
    embedded->guru |= strcmp(marker, "guru") == 0;
    embedded->string |= strcmp(marker, "string") == 0;
    embedded->unmangled |= strcmp(marker, "unmangled") == 0;
    embedded->unmodified_arguments |= strcmp(marker, "unmodified-fnargs") == 0;
    if (strncmp(marker, "pragma:", 7) == 0)
        read_pragma(parser, embedded, marker + 7);
}

/* A marker is a comment that holds one word. */
struct embedded *build_embedded(struct parser *parser, const struct token *token, const char *code)
{
    struct embedded *embedded = ARENA_NEW(parser->arena, struct embedded);
    embedded->code = code;
    embedded->span = token->span;
    embedded->unmangled = !parser->synthetic && parser->source->kind == SOURCE_USER &&
                          translation_is_before(parser->translation, "1.8");
    embedded->is_scripts = !parser->synthetic && !parser->source->is_shipped;
    if (embedded->is_scripts)
        embedded->needs |= PTAP_NEEDS_CALLS;
    for (const char *cursor = code; (cursor = strstr(cursor, "/*"));) {
        const char *word = cursor + 2 + strspn(cursor + 2, " ");
        size_t length = strcspn(word, " *\n");
        cursor = word + length + strspn(word + length, " ");
        if (strncmp(cursor, "*/", 2) == 0)
            read_marker(parser, embedded, arena_copy(parser->arena, word, length));
    }
    return embedded;
}

struct node *build_embedded_expression(struct parser *parser, const struct token *token)
{
    require_guru(parser, token, "embedded C");
    struct node *node = build_node(parser, NODE_EMBEDDED, token, NULL, NULL, NULL);
    node->embedded = build_embedded(parser, token, token->text);
    return node;
}

/* Returns the name without the dollars that end it, and counts those in `target`. */
static const char *take_dollars(struct parser *parser, struct node *target, const char *name)
{
    size_t length = strlen(name);
    for (; length && name[length - 1] == '$'; length--)
        target->pretty++;
    return arena_copy(parser->arena, name, length);
}

struct node *build_target(struct parser *parser, const struct token *name)
{
    struct node *node = build_node(parser, NODE_TARGET, name, NULL, NULL, NULL);
    node->name = take_dollars(parser, node, name->text);
    return node;
}

/* The node whose path the token continues: `base` itself, or a new one around it. */
static struct node *path_owner(struct parser *parser, struct node *base, const struct token *token)
{
    if (node_has_path(base) && base->pretty)
        parser_error(parser, token->span,
                     "nothing can follow the '$' that turns a value into text");
    if (node_has_path(base) && !base->address_of)
        return base;
    return build_node(parser, NODE_DEREFERENCE, token, base, NULL, NULL);
}

static struct node *add_step(struct parser *parser, struct node *owner, struct node *step)
{
    VECTOR_PUSH_IN(parser->arena, &owner->items, step);
    if (owner->items.count > NESTING_MAX)
        owner->depth = NESTING_MAX + 1;
    return build_finish(parser, owner);
}

struct node *build_member(struct parser *parser, struct node *base, const struct token *name)
{
    struct node *owner = path_owner(parser, base, name);
    struct node *member = build_node(parser, NODE_MEMBER, name, NULL, NULL, NULL);
    member->name = take_dollars(parser, owner, name->text);
    return add_step(parser, owner, member);
}

struct node *build_subscript(struct parser *parser, struct node *base, const struct token *open,
                             struct node *index)
{
    if (base->kind == NODE_HISTOGRAM)
        return build_index(parser, base, build_list(parser, NULL, index));
    return add_step(parser, path_owner(parser, base, open),
                    build_node(parser, NODE_SUBSCRIPT, open, index, NULL, NULL));
}

struct node *build_pretty(struct parser *parser, struct node *base, const struct token *dollars)
{
    struct node *owner = path_owner(parser, base, dollars);
    take_dollars(parser, owner, dollars->text);
    return owner;
}

struct node *build_address(struct parser *parser, const struct token *symbol, struct node *base)
{
    if (!node_has_path(base) || base->address_of)
        base = build_node(parser, NODE_DEREFERENCE, symbol, base, NULL, NULL);
    else if (base->pretty)
        parser_error(parser, symbol->span, "a value that '$' turns into text has no address");
    base->address_of = true;
    return base;
}
