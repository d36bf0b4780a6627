/* Preprocessor conditionals: %( CONDITION %? TOKENS %: TOKENS %). */
#include "machine/abi/name.h"
#include "translator/core/target_kernel.h"
#include "translator/syntax/build.h"
#include "translator/syntax/grammar.h"
#include "translator/syntax/macros.h"

#include <fnmatch.h>
#include <string.h>

struct conditional {
    struct source_span span;
    bool taken; /* the first branch */
    bool in_second_branch;
};

struct preprocessor {
    struct parser *parser;
    struct expander expander;
    VECTOR(struct conditional) open;
    token_list output;
    const struct token *remainder; /* a %( being read that looks like `x%(y)`, or NULL */
};

struct comparison {
    struct token left, middle, right;
};

static bool expected(struct preprocessor *state, const struct token *found, const char *what)
{
    if (state->expander.failed)
        return false;
    struct diagnostic *problem = parser_expectation(state->parser, found, what);
    if (state->remainder)
        diagnostic_note(problem, state->remainder->span,
                        "'%%(' opens a conditional; for a remainder, write '%% ('");
    parser_report(state->parser, problem);
    return false;
}

static const char *kernel_release(struct parser *parser)
{
    return target_kernel_release(parser->translation->options, parser->arena);
}

/* False if the next option is to try again: a missing configuration is not warned of for ptap's own
   tapsets, which every script reads. */
static bool read_kernel_configuration(struct parser *parser, const struct token *option,
                                      struct table *table)
{
    struct text text = {0};
    bool is_read =
        target_kernel_read_configuration(parser->translation->options, parser->arena, &text);
    bool is_due = !is_read && !option->span.source->is_shipped;
    if (is_due)
        report_warning(&parser->translation->diagnostics, option->span,
                       "the configuration of Linux %s is not installed, so every CONFIG_ option "
                       "counts as unset",
                       kernel_release(parser));
    char *rest = arena_string(parser->arena, text_string(&text));
    text_release(&text);
    while (rest) {
        char *value = strsep(&rest, "\n"), *name = strsep(&value, "=");
        if (value)
            *table_slot(table, name) = value;
    }
    return is_read || is_due;
}

/* "" if the option is not set. */
static const char *kernel_option(struct parser *parser, const struct token *option)
{
    struct syntax *syntax = parser->translation->syntax;
    if (!syntax->kernel_configuration_read)
        syntax->kernel_configuration_read =
            read_kernel_configuration(parser, option, &syntax->kernel_configuration);
    const char *value = table_get(&syntax->kernel_configuration, option->text);
    return value ? value : "";
}

static bool is_kernel_option(const struct token *token)
{
    return token->kind == TOKEN_NAME && strncmp(token->text, "CONFIG_", 7) == 0;
}

static const char *version_named(struct parser *parser, const char *name)
{
    const char *compatible = parser->translation->options->compatible;
    if (strcmp(name, "systemtap_v") == 0)
        return compatible ? compatible : LANGUAGE_VERSION;
    if (strcmp(name, "kernel_vr") == 0)
        return kernel_release(parser);
    if (strcmp(name, "kernel_v") != 0)
        return NULL;
    const char *release = kernel_release(parser);
    return arena_copy(parser->arena, release, strcspn(release, "-"));
}

static const char *setting_named(struct parser *parser, const char *name)
{
    if (strcmp(name, "arch") == 0)
        return PTAP_MACHINE_IN_LINUX;
    if (strcmp(name, "runtime") == 0)
        return parser->translation->options->kernel_runtime ? "kernel" : "user";
    if (strcmp(name, "systemtap_privilege") != 0)
        return NULL;
    const char *privilege = parser->translation->options->privilege;
    return privilege ? privilege : "stapdev";
}

static bool tests_equality(const struct comparison *test)
{
    return test->middle.operation == OPERATOR_EQUAL || test->middle.operation == OPERATOR_UNEQUAL;
}

static int order_of(int64_t first, int64_t second)
{
    return (first > second) - (first < second);
}

static bool match_setting(struct preprocessor *state, const struct comparison *test,
                          const char *value, int *order)
{
    if (!tests_equality(test))
        return expected(state, &test->middle, "'==' or '!='");
    if (test->right.kind != TOKEN_STRING)
        return expected(state, &test->right, "a string");
    *order = fnmatch(test->right.text, value, FNM_NOESCAPE) != 0;
    return true;
}

static bool compare_version(struct preprocessor *state, const struct comparison *test,
                            const char *version, int *order)
{
    if (test->right.kind != TOKEN_STRING)
        return expected(state, &test->right, "a version, as a string");
    if (strpbrk(test->right.text, "*?["))
        return match_setting(state, test, version, order);
    *order = strverscmp(version, test->right.text);
    return true;
}

static bool compare_kernel_option(struct preprocessor *state, const struct comparison *test,
                                  int *order)
{
    const char *value = kernel_option(state->parser, &test->left);
    if (test->right.kind == TOKEN_NUMBER) {
        *order = order_of(strtoll(value, NULL, 0), test->right.number);
    } else if (is_kernel_option(&test->right)) {
        *order = strverscmp(value, kernel_option(state->parser, &test->right));
    } else {
        return match_setting(state, test, value, order);
    }
    return true;
}

static bool compare_guru_mode(struct preprocessor *state, const struct comparison *test, int *order)
{
    if (!tests_equality(test))
        return expected(state, &test->middle, "'==' or '!='");
    if (test->right.kind != TOKEN_NUMBER || test->right.number > 1)
        return expected(state, &test->right, "0 or 1");
    *order = order_of(state->parser->translation->options->guru, test->right.number);
    return true;
}

static bool compare_literals(struct preprocessor *state, const struct comparison *test, int *order)
{
    bool numbers = test->left.kind == TOKEN_NUMBER;
    if (test->right.kind != test->left.kind)
        return expected(state, &test->right,
                        numbers ? "a number, as on the left" : "a string, as on the left");
    *order = numbers ? order_of(test->left.number, test->right.number)
                     : strcmp(test->left.text, test->right.text);
    return true;
}

static bool read_comparison(struct preprocessor *state, bool *result)
{
    struct comparison test = {.left = expander_next(&state->expander)};
    const char *name = test.left.kind == TOKEN_NAME ? test.left.text : "";
    const char *version = version_named(state->parser, name);
    const char *setting = setting_named(state->parser, name);
    bool literal = test.left.kind == TOKEN_NUMBER || test.left.kind == TOKEN_STRING;
    bool guru = strcmp(name, "guru_mode") == 0;
    if (!version && !setting && !literal && !guru && !is_kernel_option(&test.left))
        return expected(state, &test.left,
                        "a number, a string, arch, runtime, guru_mode, kernel_v, kernel_vr, "
                        "systemtap_v, systemtap_privilege or CONFIG_...");
    test.middle = expander_next(&state->expander);
    if (test.middle.kind != TOKEN_COMPARISON)
        return expected(state, &test.middle, "a comparison");
    test.right = expander_next(&state->expander);

    int order = 0;
    bool valid = version   ? compare_version(state, &test, version, &order)
                 : setting ? match_setting(state, &test, setting, &order)
                 : literal ? compare_literals(state, &test, &order)
                 : guru    ? compare_guru_mode(state, &test, &order)
                           : compare_kernel_option(state, &test, &order);
    *result = operator_accepts_order(test.middle.operation, order);
    return valid;
}

/* Reads through the %?. && binds more tightly than ||. */
static bool read_condition(struct preprocessor *state, bool *result)
{
    bool any = false, all = true;
    for (;;) {
        bool holds = false;
        if (!read_comparison(state, &holds))
            return false;
        all = all && holds;
        struct token token = expander_next(&state->expander);
        if (token.kind == TOKEN_AND)
            continue;
        *result = any = any || all;
        all = true;
        if (token.kind != TOKEN_OR)
            return token.kind == TOKEN_THEN_BRANCH || expected(state, &token, "'%?', '&&' or '||'");
    }
}

/* Returns the %: or %) that ends the branch, or the end of the file. */
static struct token skip_branch(struct preprocessor *state)
{
    state->expander.skipping = true;
    struct token token;
    for (size_t depth = 0; (token = expander_next(&state->expander)).kind;) {
        if (!depth && (token.kind == TOKEN_ELSE_BRANCH || token.kind == TOKEN_CLOSE_CONDITIONAL ||
                       token.kind == TOKEN_THEN_BRANCH))
            break;
        depth += token.kind == TOKEN_OPEN_CONDITIONAL;
        depth -= token.kind == TOKEN_CLOSE_CONDITIONAL;
    }
    state->expander.skipping = false;
    return token;
}

static bool take_directive(struct preprocessor *state, const struct token *token)
{
    if (token->kind == TOKEN_OPEN_CONDITIONAL) {
        struct conditional conditional = {.span = token->span};
        int before = state->output.count ? VECTOR_LAST(&state->output).kind : 0;
        bool follows_value = before == TOKEN_NAME || before == TOKEN_TARGET ||
                             before == TOKEN_NUMBER || before == ')' || before == ']';
        state->remainder = follows_value ? token : NULL;
        bool is_valid = read_condition(state, &conditional.taken);
        state->remainder = NULL;
        if (!is_valid)
            return false;
        VECTOR_PUSH(&state->open, conditional);
    } else if (!state->open.count) {
        parser_error(state->parser, token->span, "'%s' has no '%%(' before it", token->text);
        return false;
    } else if (token->kind == TOKEN_CLOSE_CONDITIONAL) {
        state->open.count--;
    } else if (token->kind == TOKEN_THEN_BRANCH || VECTOR_LAST(&state->open).in_second_branch) {
        parser_error(state->parser, token->span, "this conditional already has a '%s'",
                     token->text);
        return false;
    } else {
        VECTOR_LAST(&state->open).in_second_branch = true;
    }
    return true;
}

static bool filter_tokens(struct preprocessor *state)
{
    for (;;) {
        const struct conditional *inner = state->open.count ? &VECTOR_LAST(&state->open) : NULL;
        bool skips = inner && inner->taken == inner->in_second_branch;
        struct token token = skips ? skip_branch(state) : expander_next(&state->expander);
        if (token.kind >= TOKEN_OPEN_CONDITIONAL && token.kind <= TOKEN_CLOSE_CONDITIONAL) {
            if (!take_directive(state, &token))
                return false;
            continue;
        }
        VECTOR_PUSH(&state->output, token);
        if (token.kind)
            continue;
        if (inner && !state->expander.failed)
            parser_error(state->parser, inner->span, "this conditional has no closing '%%)'");
        return !inner && !state->expander.failed;
    }
}

bool preprocess(struct parser *parser, bool is_library)
{
    struct preprocessor state = {.parser = parser};
    expander_start(&state.expander, parser, is_library);
    bool done = filter_tokens(&state);
    expander_release(&state.expander);
    VECTOR_RELEASE(&state.open);
    VECTOR_RELEASE(&parser->tokens);
    parser->tokens = state.output;
    return done;
}
