/* Makes tokens from what the lexer matched: decodes literals and pastes script arguments. A bad
   token becomes junk, which is an error only if it reaches the grammar. */
#include "translator/syntax/tokens.h"

#include "translator/syntax/build.h"
#include "translator/syntax/grammar.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

bool scan_advance(struct token_scan *scan, const char *text, size_t length)
{
    scan->text = text;
    scan->length = length;
    if (scan->parser->tokens.count > TOKENS_MAX)
        return false;
    if (scan->pasted || scan->parser->synthetic)
        return true;
    scan->span = (struct source_span){scan->parser->source, scan->line, scan->column, length, NULL};
    for (size_t index = 0; index < length; index++) {
        scan->line += text[index] == '\n';
        scan->column = text[index] == '\n' ? 1 : scan->column + 1;
    }
    return true;
}

static struct token *add_token(struct token_scan *scan, int kind, const char *text)
{
    token_list *tokens = &scan->parser->tokens;
    VECTOR_PUSH(tokens, {.kind = kind, .spaced = scan->spaced, .span = scan->span, .text = text});
    scan->spaced = false;
    scan->comment = NULL;
    return &VECTOR_LAST(tokens);
}

struct token *scan_token(struct token_scan *scan, int kind)
{
    return add_token(scan, kind, arena_copy(scan->parser->arena, scan->text, scan->length));
}

void scan_operator(struct token_scan *scan, int kind, enum operator_kind operation)
{
    scan_token(scan, kind)->operation = operation;
}

void scan_keyword(struct token_scan *scan, int kind)
{
    const struct translation *translation = scan->parser->translation;
    if (kind == TOKEN_PRIVATE && scan->parser->source->kind == SOURCE_USER &&
        translation_is_before(translation, "3.0"))
        kind = TOKEN_NAME;
    const char *comment = scan->comment;
    scan_token(scan, kind)->comment = comment;
}

bool token_is_keyword(const struct token *token)
{
    return token->kind >= TOKEN_PROBE && token->kind <= TOKEN_STRING_TYPE;
}

void scan_comment(struct token_scan *scan)
{
    scan->spaced = true;
    if (scan->text[2] == '*' && scan->length > 4)
        scan->comment = arena_copy(scan->parser->arena, scan->text, scan->length);
}

void scan_open_comment(struct token_scan *scan)
{
    report_warning(&scan->parser->translation->diagnostics, scan->span,
                   "this comment has no closing '*/', so it hides the rest of the file");
}

void scan_junk(struct token_scan *scan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct diagnostic *problem =
        diagnostic_new_list(&scan->parser->translation->diagnostics, scan->span, format, arguments);
    va_end(arguments);
    add_token(scan, TOKEN_JUNK, "")->problem = problem;
}

void scan_number(struct token_scan *scan)
{
    const char *text = scan->text;
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, 0);
    if (errno)
        scan_junk(scan, "the number %s does not fit in 64 bits", text);
    else if (text[0] == '0' && isdigit((unsigned char)*end))
        scan_junk(scan, "invalid number '%s': a leading 0 makes it octal", text);
    else if (*end || (text[0] == '0' && tolower((unsigned char)text[1]) == 'b'))
        scan_junk(scan, "invalid number '%s'", text);
    else
        scan_token(scan, TOKEN_NUMBER)->number = number;
}

/* Reads up to `most` digits. */
static char decode_digits(const char **cursor, int base, size_t most)
{
    char digits[4] = {0};
    size_t count = strspn(*cursor, base == 8 ? "01234567" : "0123456789abcdefABCDEF");
    count = count < most ? count : most;
    memcpy(digits, *cursor, count);
    *cursor += count;
    return (char)strtol(digits, NULL, base);
}

/* `cursor` is just past the backslash. An unknown escape is the character itself. */
static char decode_escape(const char **cursor)
{
    static const char letters[] = "abtnvfr", values[] = "\a\b\t\n\v\f\r";
    if (**cursor >= '0' && **cursor <= '7')
        return decode_digits(cursor, 8, 3);
    char letter = *(*cursor)++;
    if (letter == 'x' && isxdigit((unsigned char)**cursor))
        return decode_digits(cursor, 16, 2);
    const char *known = strchr(letters, letter);
    return known ? values[known - letters] : letter;
}

void scan_string(struct token_scan *scan)
{
    char *value = arena_allocate(scan->parser->arena, scan->length), *next = value;
    const char *cursor = scan->text + 1, *end = scan->text + scan->length - 1;
    while (cursor < end) {
        char character = *cursor++;
        if (character != '\\')
            *next++ = character;
        else if (*cursor == '\n')
            cursor++;
        else
            *next++ = decode_escape(&cursor);
    }
    add_token(scan, TOKEN_STRING, value);
}

void scan_embedded(struct token_scan *scan)
{
    add_token(scan, TOKEN_EMBEDDED,
              arena_copy(scan->parser->arena, scan->text + 2, scan->length - 4));
}

void scan_argument_count(struct token_scan *scan)
{
    size_t count = scan->parser->translation->syntax->argument_count;
    const char *text = arena_format(scan->parser->arena, "%zu", count);
    add_token(scan, scan->text[0] == '$' ? TOKEN_NUMBER : TOKEN_STRING, text)->number = count;
}

/* `rest` is what follows the digits with no space between: $1_suffix makes one name. */
static void paste(struct token_scan *scan, const char *argument, const char *rest)
{
    const char *text = arena_format(scan->parser->arena, "%s%s", argument, rest);
    struct token_scan inner = *scan;
    inner.pasted = true;
    scan_text(&inner, text, strlen(text));
    scan->spaced = inner.spaced;
}

void scan_argument(struct token_scan *scan)
{
    struct parser *parser = scan->parser;
    struct syntax *syntax = parser->translation->syntax;
    char *rest;
    size_t number = strtoull(scan->text + 1, &rest, 10), given = syntax->argument_count;
    if (parser->synthetic && number >= 1 && number <= parser->node_count) {
        scan_token(scan, TOKEN_NODE)->node = parser->nodes[number - 1];
    } else if (scan->pasted) {
        scan_junk(scan, "a script argument cannot refer to another, as '%s' does", scan->text);
    } else if (number == 0) {
        scan_junk(scan, "script arguments are numbered from 1");
    } else if (number > given) {
        scan_junk(scan, "'%.*s' needs script argument %zu, but %zu %s given",
                  (int)(rest - scan->text), scan->text, number, given, given == 1 ? "was" : "were");
    } else {
        const char *argument = parser->translation->options->arguments[number - 1];
        syntax->argument_used[number - 1] = true;
        if (scan->text[0] == '@')
            add_token(scan, TOKEN_STRING, argument);
        else
            paste(scan, argument, rest);
    }
}

bool scan_source(struct parser *parser)
{
    struct token_scan scan = {
        .parser = parser, .span = parser->synthetic_span, .line = 1, .column = 1};
    scan_text(&scan, parser->source->text, parser->source->size);
    if (parser->tokens.count > TOKENS_MAX) {
        parser_error(parser, scan.span, "the script has more than %d tokens", TOKENS_MAX);
        return false;
    }
    /* The end is shown just after the last token, where something is missing. */
    if (!parser->synthetic && parser->tokens.count) {
        scan.span = VECTOR_LAST(&parser->tokens).span;
        scan.span.column += scan.span.length;
        scan.span.length = 1;
    }
    add_token(&scan, 0, "");
    return true;
}
