/* Where parsing goes on after a syntax error, so that one run reports several. Statements need no
   separator, so the start of the next is a guess; a missed error is better than a false one. */
#include "translator/syntax/grammar.h"

bool token_starts_item(const struct token *token)
{
    return token->kind >= TOKEN_PROBE && token->kind <= TOKEN_FUNCTION;
}

static bool ends_operand(int kind)
{
    return kind == ')' || kind == ']' || kind == TOKEN_NAME || kind == TOKEN_TARGET ||
           kind == TOKEN_NUMBER || kind == TOKEN_STRING || kind == TOKEN_STEP || kind == TOKEN_JUNK;
}

static bool starts_statement(const struct token *token)
{
    const struct token *previous = token - 1;
    bool is_word =
        token->kind == TOKEN_NAME ||
        (token_is_keyword(token) && token->kind != TOKEN_ELSE && token->kind != TOKEN_CATCH &&
         token->kind != TOKEN_IN && token->kind != TOKEN_LIMIT);
    bool starts_line = span_in_file(token->span).line > span_in_file(previous->span).line;
    return is_word && (previous->kind == ';' || previous->kind == '}' ||
                       (starts_line && ends_operand(previous->kind)));
}

/* A guess is dropped if a bracket then closes that opened before it, as in the head of a `for`, or
   if an `else` follows whose `if` would be lost. */
static const struct token *next_statement(const struct token *found)
{
    const struct token *guess = NULL;
    int braces = 0, brackets = 0, ifs = 0;
    for (const struct token *token = found; token->kind && !token_starts_item(token); token++) {
        int kind = token->kind;
        if (!braces && (kind == '}' || kind == TOKEN_CLOSE_ANGLE))
            return guess ? guess : token;
        if (!braces && !guess && token > found && starts_statement(token)) {
            guess = token;
            brackets = ifs = 0;
        }
        braces += (kind == '{') - (kind == '}');
        if (braces)
            continue;
        brackets += (kind == '(' || kind == '[') - (kind == ')' || kind == ']');
        ifs += (kind == TOKEN_IF) - (kind == TOKEN_ELSE);
        if (brackets < 0 || ifs < 0)
            guess = NULL;
    }
    return NULL;
}

static const struct token *last_read(const struct parser *parser)
{
    return &parser->tokens.items[parser->position - 1];
}

static bool resume(struct parser *parser, const struct token *token)
{
    size_t position = token - parser->tokens.items;
    if (position <= parser->resumed || diagnostics_saturated(&parser->translation->diagnostics))
        return false;
    parser->position = parser->resumed = position;
    return true;
}

bool resume_at_statement(struct parser *parser)
{
    const struct token *token = next_statement(last_read(parser));
    return token && resume(parser, token);
}

/* At a keyword: embedded C could be a part of the broken item. */
bool resume_at_item(struct parser *parser)
{
    for (const struct token *token = last_read(parser); token->kind; token++)
        if (token_starts_item(token) && resume(parser, token))
            return true;
    return false;
}

/* The keyword at which an item resumed may lie in a body, as in `{ global x }`, and a `}` that was
   an error may have been meant for something else, as in `f(})`. */
bool error_is_echo(const struct parser *parser)
{
    const struct token *start = &parser->tokens.items[parser->resumed];
    if (!parser->resumed || !token_starts_item(start))
        return start->kind == '}' && parser->resumed && last_read(parser) == start + 1;
    int braces = 0;
    for (const struct token *token = start; token->kind; token++) {
        if (token > last_read(parser) && token_starts_item(token))
            break;
        braces += (token->kind == '{') - (token->kind == '}');
    }
    return braces < 0 && start[-1].kind != '}';
}
