/* The tokens of the script language. A rule only names what it matched: tokens.c does the rest. */

%top{
#include "translator/syntax/tokens.h"
#include "translator/syntax/build.h"
#include "translator/syntax/grammar.h"
}

%option reentrant prefix="script_" outfile="lex.yy.c" extra-type="struct token_scan *"
%option 8bit never-interactive nodefault noinput nounput noyywrap warn

%{
#define YY_USER_ACTION if (!scan_advance(yyextra, yytext, yyleng)) return 0;
#define TOKEN(kind) scan_token(yyextra, kind)
#define KEYWORD(kind) scan_keyword(yyextra, kind)
#define ASSIGNMENT(operation) scan_operator(yyextra, TOKEN_ASSIGNMENT, operation)
#define COMPARISON(kind, operation) scan_operator(yyextra, kind, operation)
#define JUNK(...) scan_junk(yyextra, __VA_ARGS__)
%}

WORD        [A-Za-z0-9_$]
IN_STRING   [^"\\\n]|\\(.|\n)
IN_COMMENT  [^*]|\*+[^*/]
IN_EMBEDDED [^%]|%+[^%}]
CURLY       \xe2\x80[\x98-\x9f]

%%

[ \t\n\r\f\v]+              yyextra->spaced = true;
("#"|"//").*                yyextra->spaced = true;
"/*"{IN_COMMENT}*\*+"/"     scan_comment(yyextra);
"/*"{IN_COMMENT}*\**        scan_open_comment(yyextra);
"%{"{IN_EMBEDDED}*%+"}"     scan_embedded(yyextra);
"%{"{IN_EMBEDDED}*%*        JUNK("this embedded C has no closing '%%}'");
\"{IN_STRING}*\"            scan_string(yyextra);
\"{IN_STRING}*              JUNK("this string has no closing quote on its line");
[0-9][A-Za-z0-9]*           scan_number(yyextra);

[$@]"#"                     scan_argument_count(yyextra);
"$"[0-9]{WORD}*             |
"@"[0-9]+                   scan_argument(yyextra);

"probe"                     KEYWORD(TOKEN_PROBE);
"global"                    KEYWORD(TOKEN_GLOBAL);
"private"                   KEYWORD(TOKEN_PRIVATE);
"function"                  KEYWORD(TOKEN_FUNCTION);
"if"                        KEYWORD(TOKEN_IF);
"else"                      KEYWORD(TOKEN_ELSE);
"for"                       KEYWORD(TOKEN_FOR);
"foreach"                   KEYWORD(TOKEN_FOREACH);
"in"                        KEYWORD(TOKEN_IN);
"limit"                     KEYWORD(TOKEN_LIMIT);
"while"                     KEYWORD(TOKEN_WHILE);
"break"                     KEYWORD(TOKEN_BREAK);
"continue"                  KEYWORD(TOKEN_CONTINUE);
"return"                    KEYWORD(TOKEN_RETURN);
"next"                      KEYWORD(TOKEN_NEXT);
"delete"                    KEYWORD(TOKEN_DELETE);
"try"                       KEYWORD(TOKEN_TRY);
"catch"                     KEYWORD(TOKEN_CATCH);
"long"                      KEYWORD(TOKEN_LONG_TYPE);
"string"                    KEYWORD(TOKEN_STRING_TYPE);

[A-Za-z_]{WORD}*            TOKEN(TOKEN_NAME);
"$"+                        TOKEN(TOKEN_DOLLARS);
"$"{WORD}+                  TOKEN(TOKEN_TARGET);
"@"[A-Za-z_$]{WORD}*        TOKEN(TOKEN_AT_NAME);

"%("                        TOKEN(TOKEN_OPEN_CONDITIONAL);
"%?"                        TOKEN(TOKEN_THEN_BRANCH);
"%:"                        TOKEN(TOKEN_ELSE_BRANCH);
"%)"                        TOKEN(TOKEN_CLOSE_CONDITIONAL);

"="                         scan_operator(yyextra, '=', OPERATOR_NONE);
"+="                        scan_operator(yyextra, TOKEN_PLUS_ASSIGN, OPERATOR_ADD);
"-="                        ASSIGNMENT(OPERATOR_SUBTRACT);
"*="                        ASSIGNMENT(OPERATOR_MULTIPLY);
"/="                        ASSIGNMENT(OPERATOR_DIVIDE);
"%="                        ASSIGNMENT(OPERATOR_REMAINDER);
"<<="                       ASSIGNMENT(OPERATOR_SHIFT_LEFT);
">>="                       ASSIGNMENT(OPERATOR_SHIFT_RIGHT);
"&="                        ASSIGNMENT(OPERATOR_BIT_AND);
"|="                        ASSIGNMENT(OPERATOR_BIT_OR);
"^="                        ASSIGNMENT(OPERATOR_BIT_XOR);
".="                        ASSIGNMENT(OPERATOR_CONCATENATE);
"<<<"                       ASSIGNMENT(OPERATOR_SAMPLE);

"=="                        COMPARISON(TOKEN_COMPARISON, OPERATOR_EQUAL);
"!="                        COMPARISON(TOKEN_COMPARISON, OPERATOR_UNEQUAL);
"<"                         COMPARISON(TOKEN_COMPARISON, OPERATOR_LESS);
"<="                        COMPARISON(TOKEN_COMPARISON, OPERATOR_LESS_EQUAL);
">"                         COMPARISON(TOKEN_COMPARISON, OPERATOR_GREATER);
">="                        COMPARISON(TOKEN_COMPARISON, OPERATOR_GREATER_EQUAL);
"=~"                        COMPARISON(TOKEN_MATCH, OPERATOR_EQUAL);
"!~"                        COMPARISON(TOKEN_MATCH, OPERATOR_UNEQUAL);

"||"                        scan_operator(yyextra, TOKEN_OR, OPERATOR_OR);
"&&"                        scan_operator(yyextra, TOKEN_AND, OPERATOR_AND);
"|"                         scan_operator(yyextra, '|', OPERATOR_BIT_OR);
"^"                         scan_operator(yyextra, '^', OPERATOR_BIT_XOR);
"&"                         scan_operator(yyextra, '&', OPERATOR_BIT_AND);
"<<"                        scan_operator(yyextra, TOKEN_SHIFT, OPERATOR_SHIFT_LEFT);
">>"                        scan_operator(yyextra, TOKEN_SHIFT, OPERATOR_SHIFT_RIGHT);
">>>"                       scan_operator(yyextra, TOKEN_SHIFT, OPERATOR_SHIFT_RIGHT_UNSIGNED);
"."                         scan_operator(yyextra, '.', OPERATOR_CONCATENATE);
"+"                         scan_operator(yyextra, '+', OPERATOR_ADD);
"-"                         scan_operator(yyextra, '-', OPERATOR_SUBTRACT);
"*"                         scan_operator(yyextra, '*', OPERATOR_MULTIPLY);
"/"                         scan_operator(yyextra, '/', OPERATOR_DIVIDE);
"%"                         scan_operator(yyextra, '%', OPERATOR_REMAINDER);
"!"                         scan_operator(yyextra, '!', OPERATOR_NOT);
"~"                         scan_operator(yyextra, '~', OPERATOR_COMPLEMENT);
"++"                        scan_operator(yyextra, TOKEN_STEP, OPERATOR_ADD);
"--"                        scan_operator(yyextra, TOKEN_STEP, OPERATOR_SUBTRACT);
"->"                        TOKEN(TOKEN_ARROW);
[(){}\[\],;:?]              TOKEN(yytext[0]);

{CURLY}                     JUNK("%s is a curly quote, as word processors make; type a plain \" instead", yytext);
\xc2\xa0                    JUNK("this is a no-break space (U+00A0); type a plain space instead");
\xe2\x80[\x90-\x95]         |
\xe2\x88\x92                JUNK("%s is a typographic dash; type a plain - instead", yytext);
\xe2\x80[\x8b-\x8f]         |
\xef\xbb\xbf                JUNK("there is an invisible Unicode character here; delete it");
[\xc2-\xf4][\x80-\xbf]{1,3} JUNK("'%s' can only be used in a string or a comment", yytext);
"'"                         JUNK("strings are written in double quotes");
[[:graph:]]                 JUNK("stray '%s' in the script", yytext);
.                           JUNK("stray byte 0x%02x in the script", (unsigned char)yytext[0]);

%%

void scan_text(struct token_scan *scan, const char *text, size_t size)
{
    yyscan_t scanner;
    if (yylex_init_extra(scan, &scanner) != 0)
        abort();
    yy_scan_bytes(text, (int)size, scanner);
    yylex(scanner);
    yylex_destroy(scanner);
}
