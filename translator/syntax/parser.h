/* The stages that turn one file into a tree. Each reads a list of tokens:

       lexer.l, tokens.c          characters to tokens; script arguments
       macros.c, conditionals.c   @define and %( %)
       context.c                  tokens whose meaning depends on where they stand
       grammar.y, build*.c        tokens to nodes */
#ifndef PTAP_TRANSLATOR_SYNTAX_PARSER_H
#define PTAP_TRANSLATOR_SYNTAX_PARSER_H

#include "translator/syntax/syntax.h"

/* Far above real use. They bound time, memory and the depth of every recursive pass. */
enum {
    TOKENS_MAX = 2000000,
    NESTING_MAX = 2000,
    MACRO_PARAMETERS_MAX = 100,
    MACRO_DEPTH_MAX = 200,
    MACRO_TOKENS_MAX = 2000000,
    BRACE_POINTS_MAX = 10000,
    PARSED_COPIES_MAX = 2000000,
};

struct token {
    int kind;    /* a character, or a TOKEN_ of grammar.h; 0 ends the list */
    bool spaced; /* white space or a comment precedes it */
    struct source_span span;
    const char *text; /* a string's value, the code of embedded C, else the spelling */
    union {
        uint64_t number;
        enum operator_kind operation; /* of an assignment or a comparison */
        const char *comment;          /* before a keyword */
        struct diagnostic *problem;   /* TOKEN_JUNK: an error, unless a conditional skips it */
        struct node *node;            /* TOKEN_NODE */
    };
};

typedef VECTOR(struct token) token_list;

struct parser {
    struct translation *translation;
    struct arena *arena;
    const struct source *source;
    struct script *script;
    bool failed;

    bool synthetic;
    struct source_span synthetic_span;
    struct node *const *nodes;
    size_t node_count;

    token_list tokens;
    size_t position; /* of the next token for the grammar */
    size_t resumed;  /* the position at which the grammar last went on after an error, or 0 */
    struct table global_names;
    size_t copies; /* of nodes and of the components of probe points */
};

/* Makes an error without reporting it. */
struct diagnostic *parser_problem(struct parser *parser, struct source_span span,
                                  const char *format, ...) PRINTF_LIKE(3, 4);
void parser_report(struct parser *parser, struct diagnostic *problem);
#define parser_error(parser, ...) parser_report(parser, parser_problem(parser, __VA_ARGS__))
/* "expected WHAT, found ...", or the token's own problem if it is junk. */
struct diagnostic *parser_expectation(struct parser *parser, const struct token *found,
                                      const char *what);
/* Reports that. */
void parser_expected(struct parser *parser, const struct token *found, const char *what);

/* Counts copies that are about to be made. False, after an error, once they are too many. */
bool parser_may_copy(struct parser *parser, size_t count, struct source_span span);

/* Each replaces parser->tokens, which always end with a token of kind 0. */
bool scan_source(struct parser *parser);
bool preprocess(struct parser *parser, bool is_library);
void apply_context(struct parser *parser);

/* recovery.c. After an error at the token last read, these move to the next statement of its block,
   or to the next top-level item. False if there is none. */
bool resume_at_statement(struct parser *parser);
bool resume_at_item(struct parser *parser);
/* Whether the error at the token last read probably comes of resuming. */
bool error_is_echo(const struct parser *parser);

bool token_starts_item(const struct token *token);
bool token_is_keyword(const struct token *token);
/* Whether "@name" is built in. */
bool is_builtin_operator(const char *name);
void offer_builtin_operators(struct near_names *near);

#endif
