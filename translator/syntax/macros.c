/* Macros. A use pushes the macro's body on a stack of token runs; its arguments stay unexpanded,
   with the scope of their caller, until a parameter pushes them in turn. */
#include "translator/syntax/macros.h"

#include "translator/syntax/build.h"
#include "translator/syntax/grammar.h"
#include "translator/syntax/library.h"

#include <string.h>

struct run {
    const struct token *next, *end;
};

struct macro {
    const char *name; /* without the @ */
    struct source_span span;
    VECTOR(const char *) parameters;
    struct run body;
    bool in_library;
};

/* One use of a macro. */
struct invocation {
    const struct macro *macro;
    VECTOR(struct run) arguments;
    const struct invocation *caller; /* in whose body the use is, or NULL */
    struct provenance origin;
};

struct activation {
    struct run run;
    const struct invocation *scope; /* in whose body these tokens are, or NULL */
    struct activation *below;
    unsigned depth;
};

static bool give_up(struct expander *expander, struct diagnostic *problem)
{
    parser_report(expander->parser, problem);
    expander->failed = true;
    return false;
}

static struct token placed(const struct activation *activation, const struct token *token)
{
    struct token copy = *token;
    if (activation->scope)
        copy.span.origin = &activation->scope->origin;
    return copy;
}

static bool accept(struct expander *expander, int kind)
{
    struct run *run = &expander->top->run;
    if (run->next == run->end || run->next->kind != kind)
        return false;
    run->next++;
    return true;
}

static const struct token *expect(struct expander *expander, int kind, const char *what)
{
    struct run *run = &expander->top->run;
    if (accept(expander, kind))
        return run->next - 1;
    struct token found = run->next < run->end ? placed(expander->top, run->next) : expander->end;
    parser_expected(expander->parser, &found, what);
    expander->failed = true;
    return NULL;
}

static bool read_parameters(struct expander *expander, struct macro *macro)
{
    if (!accept(expander, '('))
        return true;
    do {
        const struct token *name = expect(expander, TOKEN_NAME, "the name of a parameter");
        if (!name)
            return false;
        if (macro->parameters.count == MACRO_PARAMETERS_MAX)
            return give_up(expander, parser_problem(expander->parser, name->span,
                                                    "a macro can have at most %d parameters",
                                                    MACRO_PARAMETERS_MAX));
        VECTOR_PUSH_IN(expander->parser->arena, &macro->parameters, name->text);
    } while (accept(expander, ','));
    return expect(expander, ')', "',' or ')'");
}

static bool read_body(struct expander *expander, struct macro *macro)
{
    struct run *run = &expander->top->run;
    const struct token *open =
        expect(expander, TOKEN_OPEN_CONDITIONAL, "'%(' and the macro's body");
    if (!open)
        return false;
    for (size_t depth = 1; depth; run->next++) {
        if (run->next == run->end)
            return give_up(expander,
                           parser_problem(expander->parser, open->span,
                                          "the body of '@%s' has no closing '%%)'", macro->name));
        depth += run->next->kind == TOKEN_OPEN_CONDITIONAL;
        depth -= run->next->kind == TOKEN_CLOSE_CONDITIONAL;
    }
    size_t count = run->next - open - 2;
    macro->body.next = arena_copy(expander->parser->arena, open + 1, count * sizeof *open);
    macro->body.end = macro->body.next + count;
    return true;
}

static void add_macro(struct expander *expander, struct macro *macro)
{
    struct parser *parser = expander->parser;
    struct table *table =
        expander->is_library ? &parser->translation->syntax->library_macros : &expander->macros;
    struct macro **place = (struct macro **)table_slot(table, macro->name);
    if (!*place) {
        *place = macro;
    } else if (!macro->span.source->is_shipped || (*place)->span.source->is_shipped) {
        struct diagnostic *problem =
            parser_problem(parser, macro->span, "the macro '@%s' is already defined", macro->name);
        diagnostic_note(problem, (*place)->span, "its first definition is here");
        parser_report(parser, problem);
    }
    const char *spelling = arena_format(parser->arena, "@%s", macro->name);
    if (parser->source->kind == SOURCE_USER && is_builtin_operator(spelling) &&
        strcmp(spelling, "@choose_defined") != 0)
        report_warning(&parser->translation->diagnostics, macro->span,
                       "this macro hides the built-in operator '%s'", spelling);
}

static void define(struct expander *expander, const struct token *keyword)
{
    struct parser *parser = expander->parser;
    if (expander->top->below) {
        give_up(expander,
                parser_problem(parser, keyword->span, "'@define' cannot be used in a macro"));
        return;
    }
    const struct token *name = expect(expander, TOKEN_NAME, "the name of a macro");
    if (!name)
        return;
    struct macro *macro = ARENA_NEW(parser->arena, struct macro);
    macro->name = name->text;
    macro->span = name->span;
    macro->in_library = expander->is_library;
    if (!read_parameters(expander, macro) || !read_body(expander, macro) || expander->skipping)
        return;
    if (strcmp(macro->name, "define") == 0)
        parser_error(parser, name->span, "'@define' cannot be redefined");
    else
        add_macro(expander, macro);
}

static void push(struct expander *expander, struct run run, const struct invocation *scope,
                 const struct token *use)
{
    struct parser *parser = expander->parser;
    expander->expanded += run.end - run.next + 1;
    for (const struct token *token = run.next; token < run.end; token++)
        expander->expanded_bytes += strlen(token->text);
    if (expander->top->depth >= MACRO_DEPTH_MAX) {
        give_up(expander,
                parser_problem(parser, use->span,
                               "macros are nested more than %d deep: does '%s' use itself?",
                               MACRO_DEPTH_MAX, use->text));
    } else if (expander->expanded > MACRO_TOKENS_MAX) {
        give_up(expander, parser_problem(parser, span_in_file(use->span),
                                         "macros expand to more than %d tokens", MACRO_TOKENS_MAX));
    } else if (expander->expanded_bytes > SOURCE_SIZE_MAX) {
        give_up(expander,
                parser_problem(parser, span_in_file(use->span), "macros expand to more than %d MB",
                               SOURCE_SIZE_MAX >> 20));
    } else {
        struct activation *activation = memory_allocate(sizeof *activation);
        *activation = (struct activation){run, scope, expander->top, expander->top->depth + 1};
        expander->top = activation;
    }
}

static void pop(struct expander *expander)
{
    struct activation *top = expander->top;
    expander->top = top->below;
    free(top);
}

/* An argument ends at a comma or a parenthesis that is outside all brackets. */
static struct run read_argument(struct run *run)
{
    const struct token *start = run->next;
    for (size_t depth = 0; run->next < run->end; run->next++) {
        int kind = run->next->kind;
        if (!depth && (kind == ',' || kind == ')'))
            break;
        if (kind == '(' || kind == '[' || kind == '{' || kind == TOKEN_OPEN_CONDITIONAL)
            depth++;
        else if (depth &&
                 (kind == ')' || kind == ']' || kind == '}' || kind == TOKEN_CLOSE_CONDITIONAL))
            depth--;
    }
    return (struct run){start, run->next};
}

static bool read_arguments(struct expander *expander, struct invocation *invocation,
                           const struct token *use)
{
    struct parser *parser = expander->parser;
    const struct macro *macro = invocation->macro;
    if (accept(expander, '(')) {
        do
            VECTOR_PUSH_IN(parser->arena, &invocation->arguments,
                           read_argument(&expander->top->run));
        while (accept(expander, ','));
        if (!accept(expander, ')'))
            return give_up(expander,
                           parser_problem(parser, use->span,
                                          "the arguments of '%s' have no closing ')'", use->text));
    }
    size_t wanted = macro->parameters.count, given = invocation->arguments.count;
    if (given == wanted)
        return true;
    struct diagnostic *problem =
        parser_problem(parser, use->span, "the macro '%s' takes %zu argument%s, not %zu", use->text,
                       wanted, wanted == 1 ? "" : "s", given);
    diagnostic_note(problem, macro->span, "it is defined here");
    return give_up(expander, problem);
}

static void note_use(struct parser *parser, const struct macro *macro)
{
    struct translation *translation = parser->translation;
    struct macro_use use = {parser->source, macro->span.source};
    if (!macro->in_library || use.library->is_shipped)
        return;
    VECTOR_EACH (known, &translation->macro_uses)
        if (known->user == use.user && known->library == use.library)
            return;
    VECTOR_PUSH_IN(&translation->arena, &translation->macro_uses, use);
}

static void invoke(struct expander *expander, const struct macro *macro, const struct token *use)
{
    struct invocation *invocation = ARENA_NEW(expander->parser->arena, struct invocation);
    invocation->macro = macro;
    invocation->caller = expander->top->scope;
    invocation->origin = (struct provenance){"macro", use->text, use->span};
    note_use(expander->parser, macro);
    if (!macro->parameters.count || read_arguments(expander, invocation, use))
        push(expander, macro->body, invocation, use);
}

/* False if the token names no parameter and no macro. */
static bool expand(struct expander *expander, const struct token *use)
{
    const char *name = use->text + 1;
    const struct invocation *scope = expander->top->scope;
    for (size_t index = scope ? scope->arguments.count : 0; index--;) {
        if (strcmp(scope->macro->parameters.items[index], name) == 0) {
            push(expander, scope->arguments.items[index], scope->caller, use);
            return true;
        }
    }
    const struct macro *macro = NULL;
    if (!scope || !scope->macro->in_library)
        macro = table_get(&expander->macros, name);
    if (!macro)
        macro = table_get(&expander->parser->translation->syntax->library_macros, name);
    if (macro)
        invoke(expander, macro, use);
    return macro;
}

static struct token unknown_operator(struct expander *expander, struct token token)
{
    struct parser *parser = expander->parser;
    struct near_names near = {.wanted = token.text};
    if (!expander->skipping && !diagnostics_saturated(&parser->translation->diagnostics)) {
        offer_builtin_operators(&near);
        TABLE_EACH (entry, &expander->macros)
            near_offer(&near, arena_format(parser->arena, "@%s", entry->key));
        TABLE_EACH (entry, &parser->translation->syntax->library_macros)
            near_offer(&near, arena_format(parser->arena, "@%s", entry->key));
    }
    token.kind = TOKEN_JUNK;
    if (library_kernel_defines(parser->translation, "@define", token.text + 1)) {
        token.problem = parser_problem(parser, token.span, "the macro '%s' %s", token.text,
                                       translation_need_kernel(parser->translation));
        return token;
    }
    token.problem =
        parser_problem(parser, token.span, "unknown macro or operator '%s'", token.text);
    diagnostic_suggest_near(token.problem, &near);
    return token;
}

struct token expander_next(struct expander *expander)
{
    while (!expander->failed) {
        struct activation *top = expander->top;
        if (top->run.next == top->run.end) {
            if (!top->below)
                break;
            pop(expander);
            continue;
        }
        struct token token = placed(top, top->run.next++);
        if (token.kind != TOKEN_AT_NAME)
            return token;
        if (strcmp(token.text, "@define") == 0)
            define(expander, &token);
        else if (!expand(expander, &token))
            return is_builtin_operator(token.text) ? token : unknown_operator(expander, token);
    }
    return expander->end;
}

void expander_start(struct expander *expander, struct parser *parser, bool is_library)
{
    const struct token *end = &VECTOR_LAST(&parser->tokens);
    *expander = (struct expander){.parser = parser, .is_library = is_library, .end = *end};
    expander->top = memory_allocate(sizeof *expander->top);
    expander->top->run = (struct run){parser->tokens.items, end};
}

void expander_release(struct expander *expander)
{
    while (expander->top)
        pop(expander);
    table_release(&expander->macros);
}
