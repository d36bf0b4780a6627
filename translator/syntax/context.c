/* Settles the tokens whose meaning depends on their neighbours, so that the grammar needs no help
   from the lexer: the words of probe points, bodies between < and >, reserved words after ->,
   adjacent strings, and a `return` with no value. The list is rewritten in place. */
#include "translator/syntax/build.h"
#include "translator/syntax/grammar.h"

struct context {
    struct parser *parser;
    const struct token *next;
    struct token *out;
};

static bool is_word(const struct token *token)
{
    return token->kind == TOKEN_NAME || token->kind == TOKEN_TARGET || token_is_keyword(token);
}

static bool is_comparison(const struct token *token, enum operator_kind operation)
{
    return token->kind == TOKEN_COMPARISON && token->operation == operation;
}

static bool is_string(const struct token *token)
{
    return token->kind == TOKEN_STRING;
}

static bool continues_component(const struct token *token)
{
    return !token->spaced && (is_word(token) || token->kind == '*');
}

/* Moves one token to the output, with the text of all that `continues` it. */
static void take_joined(struct context *context, int kind, bool (*continues)(const struct token *))
{
    struct token token = *context->next++;
    token.kind = kind;
    if (continues(context->next)) {
        struct text text = {0};
        text_add(&text, token.text);
        for (; continues(context->next); context->next++) {
            text_add(&text, context->next->text);
            token.span = span_through(token.span, context->next->span);
        }
        token.text = arena_string(context->parser->arena, text_string(&text));
        text_release(&text);
    }
    *context->out++ = token;
}

static void take_as(struct context *context, int kind)
{
    *context->out = *context->next++;
    context->out++->kind = kind;
}

static void take(struct context *context)
{
    int kind = context->next->kind;
    if (kind == TOKEN_STRING)
        return take_joined(context, kind, is_string);
    if (kind == TOKEN_RETURN && context->next[1].kind == '}')
        return take_as(context, TOKEN_BARE_RETURN);
    take_as(context, kind);
    if (kind == TOKEN_ARROW && is_word(context->next))
        take_as(context, TOKEN_NAME);
}

/* Whether a top-level item, or the end, is here. Embedded C could be an operand instead. */
static bool starts_item(const struct token *token)
{
    while (token->kind == TOKEN_EMBEDDED)
        token++;
    return !token->kind || token_starts_item(token);
}

static void take_angle_body(struct context *context)
{
    take_as(context, TOKEN_OPEN_ANGLE);
    while (context->next->kind && context->next->kind != TOKEN_PROBE) {
        if (is_comparison(context->next, OPERATOR_GREATER) && starts_item(context->next + 1))
            return take_as(context, TOKEN_CLOSE_ANGLE);
        take(context);
    }
}

/* From `probe` to the start of its body. */
static void take_probe_header(struct context *context)
{
    take(context);
    bool wants_component = true;
    for (int depth = 0; context->next->kind;) {
        const struct token *token = context->next;
        int kind = token->kind;
        if (wants_component && (is_word(token) || kind == '*')) {
            take_joined(context, TOKEN_COMPONENT, continues_component);
            wants_component = false;
            continue;
        }
        if (!wants_component && (kind == '{' || kind == TOKEN_PROBE))
            return;
        if (depth <= 0 && is_comparison(token, OPERATOR_LESS))
            return take_angle_body(context);
        depth += (kind == '(') - (kind == ')');
        wants_component = depth <= 0 && (kind == '.' || kind == ',' || kind == '{' || kind == '=' ||
                                         kind == TOKEN_PLUS_ASSIGN);
        take(context);
    }
}

void apply_context(struct parser *parser)
{
    struct context context = {parser, parser->tokens.items, parser->tokens.items};
    while (context.next->kind) {
        if (context.next->kind == TOKEN_PROBE)
            take_probe_header(&context);
        else
            take(&context);
    }
    take_as(&context, 0);
    parser->tokens.count = context.out - parser->tokens.items;
}
