/* What the rules of lexer.l do with the text that they match. */
#ifndef PTAP_TRANSLATOR_SYNTAX_TOKENS_H
#define PTAP_TRANSLATOR_SYNTAX_TOKENS_H

#include "translator/syntax/parser.h"

struct token_scan {
    struct parser *parser;
    struct source_span span; /* of the text just matched */
    uint32_t line, column;   /* of what follows it */
    bool pasted;             /* the text is a script argument, and `span` its use */
    bool spaced;
    const char *comment;
    const char *text;
    size_t length;
};

/* Runs the lexer over the text. */
void scan_text(struct token_scan *scan, const char *text, size_t size);

/* Precedes each of the calls below. False if there are too many tokens. */
bool scan_advance(struct token_scan *scan, const char *text, size_t length);

struct token *scan_token(struct token_scan *scan, int kind);
void scan_operator(struct token_scan *scan, int kind, enum operator_kind operation);
void scan_keyword(struct token_scan *scan, int kind);
void scan_comment(struct token_scan *scan);
void scan_open_comment(struct token_scan *scan);
void scan_number(struct token_scan *scan);
void scan_string(struct token_scan *scan);
void scan_embedded(struct token_scan *scan);
void scan_argument(struct token_scan *scan);
void scan_argument_count(struct token_scan *scan);
void scan_junk(struct token_scan *scan, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
