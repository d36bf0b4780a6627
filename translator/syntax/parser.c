/* Runs the stages of parser.h over one file, and words the syntax errors. */
#include "translator/syntax/build.h"
#include "translator/syntax/grammar.h"

#include <string.h>

struct diagnostic *parser_problem(struct parser *parser, struct source_span span,
                                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct diagnostic *problem =
        diagnostic_new_list(&parser->translation->diagnostics, span, format, arguments);
    va_end(arguments);
    return problem;
}

/* One broken tapset must not stop the scripts that do not use it. */
void parser_report(struct parser *parser, struct diagnostic *problem)
{
    bool in_tapset = parser->source->kind == SOURCE_TAPSET;
    if (in_tapset && parser->failed)
        return;
    parser->failed = true;
    problem->is_warning = in_tapset;
    if (in_tapset)
        diagnostic_note(problem, NOWHERE, "the tapset %s has errors, and is skipped",
                        parser->source->name);
    diagnostic_report(&parser->translation->diagnostics, problem);
}

static const char *describe(struct parser *parser, const struct token *token)
{
    if (!token->kind)
        return "the end of the input";
    if (token->kind == TOKEN_STRING)
        return "a string";
    if (token->kind == TOKEN_EMBEDDED)
        return "embedded C";
    return arena_format(parser->arena, "%s'%.60s'",
                        token_is_keyword(token) ? "the reserved word " : "", token->text);
}

struct diagnostic *parser_expectation(struct parser *parser, const struct token *found,
                                      const char *what)
{
    if (found->kind == TOKEN_JUNK)
        return found->problem;
    return parser_problem(parser, found->span, "expected %s, found %s", what,
                          describe(parser, found));
}

void parser_expected(struct parser *parser, const struct token *found, const char *what)
{
    parser_report(parser, parser_expectation(parser, found, what));
}

bool parser_may_copy(struct parser *parser, size_t count, struct source_span span)
{
    if (parser->copies > PARSED_COPIES_MAX)
        return false;
    parser->copies += count;
    if (parser->copies > PARSED_COPIES_MAX)
        parser_error(parser, span, "braces and @choose_defined expand to more than %d items",
                     PARSED_COPIES_MAX);
    return parser->copies <= PARSED_COPIES_MAX;
}

int grammar_lex(GRAMMAR_STYPE *value, struct parser *parser)
{
    if (parser->position < parser->tokens.count)
        parser->position++;
    value->token = &parser->tokens.items[parser->position - 1];
    return value->token->kind;
}

/* Only a full stack gets here. */
void grammar_error(struct parser *parser, const char *message)
{
    (void)message;
    parser_error(parser, parser->tokens.items[parser->position - 1].span,
                 "the script is nested more than %d deep", NESTING_MAX);
}

struct expected {
    const char *const *names;
    size_t count;
};

static bool expects(const struct expected *expected, const char *name)
{
    for (size_t index = 0; index < expected->count; index++)
        if (strcmp(expected->names[index], name) == 0)
            return true;
    return false;
}

/* Where an operator could also follow, only the tokens that would end the construct are named. */
static const char *list_expected(struct parser *parser, const struct expected *expected)
{
    static const char *const closers[] = {"','", "')'", "']'", "':'", "';'"};
    const char *chosen[COUNT_OF(closers) + 16];
    size_t count = 0;
    if (expects(expected, "OR")) {
        for (size_t index = 0; index < COUNT_OF(closers); index++)
            if (expects(expected, closers[index]))
                chosen[count++] = closers[index];
    } else {
        for (size_t index = 0; index < expected->count && count < COUNT_OF(chosen); index++)
            if (strcmp(expected->names[index], "a $variable") != 0)
                chosen[count++] = expected->names[index];
    }
    const char *list = "";
    for (size_t index = 0; index < count; index++) {
        const char *separator = !index ? "" : index + 1 < count ? ", " : " or ";
        list = arena_format(parser->arena, "%s%s%s", list, separator, chosen[index]);
    }
    return list;
}

static const char *summarize(struct parser *parser, const struct expected *expected)
{
    if (expects(expected, "'probe'"))
        return "'probe', 'global', 'private', 'function' or '%{'";
    if (expects(expected, "'while'"))
        return expects(expected, "'}'")   ? "a statement or '}'"
               : expects(expected, "'>'") ? "a statement or the closing '>'"
                                          : "a statement";
    if (expects(expected, "'~'"))
        return "an expression";
    if (expects(expected, "an @operator") && expects(expected, "a string"))
        return "a variable";
    if (expects(expected, "a probe point"))
        return "a probe point";
    if (expects(expected, "'<'"))
        return "'{' and the probe's body, or more of the probe point";
    return list_expected(parser, expected);
}

/* The innermost bracket that is still open at `token`, within its top-level item. */
static const struct token *open_bracket(const struct parser *parser, const struct token *token)
{
    for (int depth = 0; token-- > parser->tokens.items;) {
        int kind = token->kind;
        if (token_starts_item(token))
            break;
        depth += kind == ')' || kind == ']' || kind == '}';
        if ((kind == '(' || kind == '[' || kind == '{' || kind == TOKEN_OPEN_ANGLE) && !depth--)
            return token;
    }
    return NULL;
}

static void add_hint(struct parser *parser, struct diagnostic *problem, const struct token *found,
                     const struct expected *expected)
{
    int previous = found > parser->tokens.items ? found[-1].kind : 0;
    bool ends_item = !found->kind || token_starts_item(found);
    const struct token *open = open_bracket(parser, found);
    if (found->kind == TOKEN_ELSE && previous == ';')
        diagnostic_note(problem, found[-1].span, "this ';' ends the 'if'");
    else if (open && (ends_item || (open->kind != '{' && expects(expected, "OR"))))
        diagnostic_note(problem, open->span, "this '%s' is still open", open->text);
    else if (open && open->kind == '{' && open[1].kind == TOKEN_COMPONENT)
        diagnostic_note(
            problem, open->span,
            "a probe point is missing before this '{', so it was taken to start a list of them");
    else if (found->kind == TOKEN_NAME && expects(expected, "'probe'"))
        diagnostic_suggest(problem, found->text,
                           (const char *[]){"probe", "global", "private", "function"}, 4);
}

void grammar_unexpected(struct parser *parser, const char *const *names, size_t count)
{
    if (diagnostics_saturated(&parser->translation->diagnostics) || error_is_echo(parser))
        return;
    const struct token *found = &parser->tokens.items[parser->position - 1];
    struct expected expected = {names, count};
    struct diagnostic *problem = parser_expectation(parser, found, summarize(parser, &expected));
    if (found->kind != TOKEN_JUNK)
        add_hint(parser, problem, found, &expected);
    parser_report(parser, problem);
}

struct source *source_new(struct arena *arena, const char *name, const char *text, size_t size,
                          enum source_kind kind)
{
    bool is_whole = size <= SOURCE_SIZE_MAX; /* One that may have been cut must stay too large. */
    size_t skipped = is_whole && size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    size -= skipped;
    char *copy = arena_copy(arena, text + skipped, size);
    if (is_whole && memchr(copy, '\r', size)) {
        bool has_newlines = memchr(copy, '\n', size);
        size_t kept = 0;
        for (size_t index = 0; index < size; index++)
            if (copy[index] != '\r' || copy[index + 1] != '\n')
                copy[kept++] = copy[index] == '\r' && !has_newlines ? '\n' : copy[index];
        copy[size = kept] = '\0';
    }
    struct source *source = ARENA_NEW(arena, struct source);
    *source = (struct source){arena_string(arena, name), copy, size, kind, false};
    return source;
}

static bool looks_like_utf16(const struct source *source)
{
    const char *text = source->text;
    return source->size >= 4 &&
           (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0 ||
            (text[0] && !text[1] && text[2] && !text[3]) ||
            (!text[0] && text[1] && !text[2] && text[3]));
}

static bool check_text(struct parser *parser)
{
    const struct source *source = parser->source;
    size_t length = strlen(source->text);
    if (source->size > SOURCE_SIZE_MAX) {
        parser_error(parser, NOWHERE, "%s is larger than %d MB, the limit for a script",
                     source->name, SOURCE_SIZE_MAX >> 20);
    } else if (looks_like_utf16(source)) {
        parser_error(parser, NOWHERE, "%s is saved as UTF-16; save it as UTF-8", source->name);
    } else if (length < source->size) {
        unsigned line = 1;
        for (size_t index = 0; index < length; index++)
            line += source->text[index] == '\n';
        parser_error(parser, NOWHERE, "%s has a NUL byte in line %u: it is not a text file",
                     source->name, line);
    }
    return !parser->failed;
}

static struct parser new_parser(struct translation *translation, const struct source *source)
{
    return (struct parser){
        .translation = translation, .arena = &translation->arena, .source = source};
}

static struct script *run_parser(struct parser *parser)
{
    parser->script = ARENA_NEW(parser->arena, struct script);
    parser->script->source = parser->source;
    if (!check_text(parser))
        return NULL;
    if (scan_source(parser) && preprocess(parser, false)) {
        apply_context(parser);
        while (grammar_parse(parser) != 0) {
            parser->failed = true;
            if (!resume_at_item(parser))
                break;
        }
    }
    VECTOR_RELEASE(&parser->tokens);
    table_release(&parser->global_names);
    return parser->failed ? NULL : parser->script;
}

struct script *parse_script(struct translation *translation, const struct source *source)
{
    struct parser parser = new_parser(translation, source);
    return run_parser(&parser);
}

struct script *parse_synthetic(struct translation *translation, const char *text,
                               struct node *const *arguments, size_t count, struct source_span span)
{
    struct parser parser =
        new_parser(translation, source_new(&translation->arena, "<generated>", text, strlen(text),
                                           SOURCE_SYNTHETIC));
    parser.synthetic = true;
    parser.synthetic_span = span;
    parser.nodes = arguments;
    parser.node_count = count;
    return run_parser(&parser);
}

void parse_macro_library(struct translation *translation, const struct source *source)
{
    struct parser parser = new_parser(translation, source);
    if (!check_text(&parser))
        return;
    if (scan_source(&parser) && preprocess(&parser, true) && parser.tokens.items[0].kind)
        parser_expected(&parser, parser.tokens.items, "only '@define' in a macro library");
    VECTOR_RELEASE(&parser.tokens);
}

void syntax_start(struct translation *translation)
{
    struct syntax *syntax = translation->syntax = ARENA_NEW(&translation->arena, struct syntax);
    const char *const *arguments = translation->options->arguments;
    while (arguments && arguments[syntax->argument_count])
        syntax->argument_count++;
    syntax->argument_used = arena_allocate(&translation->arena, syntax->argument_count + 1);
}

void syntax_release(struct translation *translation)
{
    table_release(&translation->syntax->library_macros);
    table_release(&translation->syntax->kernel_configuration);
}
