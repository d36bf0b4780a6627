/* A file's tokens with macros expanded, one at a time, for conditionals.c to choose among. */
#ifndef PTAP_TRANSLATOR_SYNTAX_MACROS_H
#define PTAP_TRANSLATOR_SYNTAX_MACROS_H

#include "translator/syntax/parser.h"

struct expander {
    struct parser *parser;
    struct activation *top;
    struct table macros; /* the file's own */
    bool is_library;
    bool skipping; /* in a branch that is not taken, where a definition has no effect */
    bool failed;   /* it has reported an error, and gives only the end from then on */
    size_t expanded, expanded_bytes;
    struct token end;
};

/* It reads parser->tokens. */
void expander_start(struct expander *expander, struct parser *parser, bool is_library);
struct token expander_next(struct expander *expander);
void expander_release(struct expander *expander);

#endif
