/* The grammar of the script language. Actions only call the builders of build.h.

   Statements need no separator, so after any expression a token such as '-', '(' or '[' could
   either continue it or start the next statement. It always continues it: every conflict is of this
   kind, or a dangling `else`, or an optional ';', and shifting is right in each. */

%require "3.6"
%define api.pure full
%define api.prefix {grammar_}
%define api.token.prefix {TOKEN_}
%define parse.error custom
%define parse.lac full
%param {struct parser *parser}
%expect 12

%code top {
#include "translator/syntax/build.h"

#define YYMAXDEPTH (10L * NESTING_MAX)
}

%code requires {
#include "translator/syntax/parser.h"
/* NOLINTBEGIN(bugprone-macro-parentheses): bison writes these macros. */
}

%code provides {
/* NOLINTEND(bugprone-macro-parentheses) */
int grammar_lex(GRAMMAR_STYPE *value, struct parser *parser);
void grammar_error(struct parser *parser, const char *message);
/* `names` are those of the tokens that could have come instead. */
void grammar_unexpected(struct parser *parser, const char *const *names, size_t count);
}

%union {
    const struct token *token;
    struct node *node;
    struct variable *variable;
    variable_list *variables;
    struct function *function;
    point_list *points;
    struct probe_definition *probe;
    enum type type;
}

/* Other files test for ranges of these: keywords, those that start an item, and directives. */
%token <token> PROBE "'probe'" GLOBAL "'global'" PRIVATE "'private'" FUNCTION "'function'"
%token <token> IF "'if'" ELSE "'else'" FOR "'for'" FOREACH "'foreach'" IN "'in'" LIMIT "'limit'"
%token <token> WHILE "'while'" BREAK "'break'" CONTINUE "'continue'" RETURN "'return'" NEXT "'next'"
%token <token> DELETE "'delete'" TRY "'try'" CATCH "'catch'"
%token <token> LONG_TYPE "'long'" STRING_TYPE "'string'"
%token OPEN_CONDITIONAL THEN_BRANCH ELSE_BRANCH CLOSE_CONDITIONAL

%token <token> NAME "a name" TARGET "a $variable" AT_NAME "an @operator" COMPONENT "a probe point"
%token <token> NUMBER "a number" STRING "a string" EMBEDDED "'%{'" DOLLARS "'$'"
%token <token> ASSIGNMENT PLUS_ASSIGN "'+='" COMPARISON MATCH OR AND SHIFT STEP ARROW
%token <token> OPEN_ANGLE "'<'" CLOSE_ANGLE "'>'" BARE_RETURN NODE JUNK
%token <token> '=' '|' '^' '&' '.' '+' '-' '*' '/' '%' '!' '~' '?' ';' '{' '['

%type <token> function_start function_name declared_name assignment_operator unary_operator
%type <token> sign optional_sign point_mark
%type <node> literal optional_literal_argument optional_size optional_initial optional_priority
%type <node> block probe_body statements statement simple_statement optional_catch_variable
%type <node> foreach_order foreach_array foreach_variables foreach_keys foreach_key_list
%type <node> optional_slice optional_limit optional_condition
%type <node> optional_expression expression ternary logical membership relation comparison
%type <node> arithmetic unary address access primary indexable at_operator
%type <node> arguments argument_list keys key
%type <variable> global parameter
%type <variables> globals parameters parameter_list
%type <function> function_header
%type <points> points point components component
%type <probe> probe_start
%type <type> optional_type

%left OR
%left AND
%left '|'
%left '^'
%left '&'
%left SHIFT
%left '.'
%left '+' '-'
%left '*' '/' '%'

%%

script
    : %empty
    | script item
    ;

item
    : EMBEDDED { script_add_embedded(parser, $1); }
    | GLOBAL globals optional_semicolon { script_add_globals(parser, $2, false); }
    | PRIVATE GLOBAL globals optional_semicolon { script_add_globals(parser, $3, true); }
    | PRIVATE globals optional_semicolon { script_add_globals(parser, $2, true); }
    | function_start function_header block { script_add_function(parser, $1, $2, $3, NULL); }
    | function_start function_header EMBEDDED { script_add_function(parser, $1, $2, NULL, $3); }
    | probe_start points probe_body { script_add_probe(parser, $1, $2, $3, NULL); }
    | probe_start points probe_body ',' block { script_add_probe(parser, $1, $2, $3, $5); }
    ;

optional_semicolon: %empty | ';' ;

literal
    : NUMBER { $$ = build_number(parser, $1, false); }
    | '-' NUMBER { $$ = build_number(parser, $2, true); }
    | STRING { $$ = build_string(parser, $1); }
    ;

/* Globals and functions. */

declared_name: NAME | TARGET ;

globals
    : global { $$ = build_declarations(parser, NULL, $1); }
    | globals ',' global { $$ = build_declarations(parser, $1, $3); }
    ;

global
    : declared_name optional_size optional_initial { $$ = build_global(parser, $1, false, $2, $3); }
    | declared_name '%' optional_size optional_initial
        { $$ = build_global(parser, $1, true, $3, $4); }
    ;

optional_size: %empty { $$ = NULL; } | '[' literal ']' { $$ = $2; } ;
optional_initial: %empty { $$ = NULL; } | '=' literal { $$ = $2; } ;

function_start: FUNCTION | PRIVATE FUNCTION { $$ = $1; } ;
function_name: declared_name | LONG_TYPE | STRING_TYPE ;

function_header
    : function_name optional_type '(' parameters ')' optional_priority
        { $$ = build_function(parser, $1, $2, $4, $6); }
    ;

optional_type
    : %empty { $$ = TYPE_NONE; }
    | ':' LONG_TYPE { $$ = TYPE_LONG; }
    | ':' STRING_TYPE { $$ = TYPE_STRING; }
    ;

optional_priority: %empty { $$ = NULL; } | ':' literal { $$ = $2; } ;
parameters: %empty { $$ = NULL; } | parameter_list | parameter_list ',' ;

parameter_list
    : parameter { $$ = build_declarations(parser, NULL, $1); }
    | parameter_list ',' parameter { $$ = build_declarations(parser, $1, $3); }
    ;

parameter: declared_name optional_type { $$ = build_declaration(parser, $1, $2); } ;

/* Probes and aliases. */

probe_start
    : PROBE { $$ = build_probe(parser, $1); }
    | probe_start point '=' { $$ = build_alias_name(parser, $1, $2, $3); }
    | probe_start point PLUS_ASSIGN { $$ = build_alias_name(parser, $1, $2, $3); }
    ;

points: point | points ',' point { $$ = build_point_union(parser, $1, $3); } ;
point: components point_mark optional_condition { $$ = build_point_suffix(parser, $1, $2, $3); } ;
point_mark: %empty { $$ = NULL; } | '?' | '!' ;
optional_condition: %empty { $$ = NULL; } | IF '(' expression ')' { $$ = $3; } ;
components: component | components '.' component { $$ = build_point_product(parser, $1, $3); } ;

component
    : COMPONENT optional_literal_argument { $$ = build_component(parser, $1, $2); }
    | '{' points '}' { $$ = $2; }
    ;

optional_literal_argument: %empty { $$ = NULL; } | '(' literal ')' { $$ = $2; } ;
probe_body: block | OPEN_ANGLE statements CLOSE_ANGLE { $$ = build_block(parser, $1, $2); } ;

/* Statements. */

block: '{' statements '}' { $$ = build_block(parser, $1, $2); } ;

statements
    : %empty { $$ = build_list(parser, NULL, NULL); }
    | statements statement { $$ = build_list(parser, $1, $2); }
    | statements error { if (!resume_at_statement(parser)) YYABORT; yyclearin; yyerrok; }
    ;

statement
    : ';' { $$ = build_node(parser, NODE_BLOCK, $1, NULL, NULL, NULL); }
    | block
    | simple_statement optional_semicolon
    | RETURN ';' { $$ = build_node(parser, NODE_RETURN, $1, NULL, NULL, NULL); }
    | BARE_RETURN { $$ = build_node(parser, NODE_RETURN, $1, NULL, NULL, NULL); }
    | IF '(' expression ')' statement { $$ = build_node(parser, NODE_IF, $1, $3, $5, NULL); }
    | IF '(' expression ')' statement ELSE statement
        { $$ = build_node(parser, NODE_IF, $1, $3, $5, $7); }
    | WHILE '(' expression ')' statement { $$ = build_for(parser, $1, NULL, $3, NULL, $5); }
    | FOR '(' optional_expression ';' optional_expression ';' optional_expression ')' statement
        { $$ = build_for(parser, $1, $3, $5, $7, $9); }
    | FOREACH '(' foreach_order optional_limit ')' statement
        { $$ = build_foreach(parser, $1, $3, $4, $6); }
    | TRY block CATCH optional_catch_variable block { $$ = build_try(parser, $1, $2, $4, $5); }
    ;

simple_statement
    : expression { $$ = build_expression_statement(parser, $1); }
    | RETURN expression { $$ = build_node(parser, NODE_RETURN, $1, $2, NULL, NULL); }
    | DELETE expression { $$ = build_node(parser, NODE_DELETE, $1, $2, NULL, NULL); }
    | NEXT { $$ = build_node(parser, NODE_NEXT, $1, NULL, NULL, NULL); }
    | BREAK { $$ = build_node(parser, NODE_BREAK, $1, NULL, NULL, NULL); }
    | CONTINUE { $$ = build_node(parser, NODE_CONTINUE, $1, NULL, NULL, NULL); }
    ;

optional_catch_variable: %empty { $$ = NULL; } | '(' NAME ')' { $$ = build_variable(parser, $2); } ;

foreach_order
    : foreach_array optional_sign { $$ = build_foreach_order(parser, $1, NULL, NULL, $2); }
    | foreach_array AT_NAME sign { $$ = build_foreach_order(parser, $1, $2, NULL, $3); }
    | foreach_array AT_NAME '(' arguments ')' sign
        { $$ = build_foreach_order(parser, $1, $2, $4, $6); }
    ;

foreach_array
    : foreach_variables IN indexable optional_slice { $$ = build_foreach_array(parser, $1, $3, $4); }
    ;

foreach_variables
    : foreach_keys
    | NAME optional_sign '=' foreach_keys { $$ = build_foreach_value(parser, $4, $1, $2); }
    ;

foreach_keys
    : NAME optional_sign { $$ = build_foreach_key(parser, NULL, $1, $2); }
    | '[' foreach_key_list ']' { $$ = $2; }
    ;

foreach_key_list
    : NAME optional_sign { $$ = build_foreach_key(parser, NULL, $1, $2); }
    | foreach_key_list ',' NAME optional_sign { $$ = build_foreach_key(parser, $1, $3, $4); }
    ;

sign: '+' | '-' ;
optional_sign: %empty { $$ = NULL; } | sign ;
optional_slice: %empty { $$ = NULL; } | '[' keys ']' { $$ = $2; } ;
optional_limit: %empty { $$ = NULL; } | LIMIT expression { $$ = $2; } ;

/* Expressions, loosest first. */

optional_expression: %empty { $$ = NULL; } | expression ;

expression
    : ternary
    | ternary assignment_operator expression { $$ = build_assignment(parser, $1, $2, $3); }
    ;

assignment_operator: '=' | PLUS_ASSIGN | ASSIGNMENT ;

ternary
    : logical
    | logical '?' expression ':' ternary { $$ = build_node(parser, NODE_TERNARY, $2, $1, $3, $5); }
    ;

logical
    : membership
    | logical OR logical { $$ = build_operation(parser, NODE_BINARY, $2, $1, $3); }
    | logical AND logical { $$ = build_operation(parser, NODE_BINARY, $2, $1, $3); }
    | logical '|' logical { $$ = build_operation(parser, NODE_BINARY, $2, $1, $3); }
    | logical '^' logical { $$ = build_operation(parser, NODE_BINARY, $2, $1, $3); }
    | logical '&' logical { $$ = build_operation(parser, NODE_BINARY, $2, $1, $3); }
    ;

membership
    : relation
    | relation IN indexable { $$ = build_in(parser, build_list(parser, NULL, $1), $2, $3); }
    | '[' keys ']' IN indexable { $$ = build_in(parser, $2, $4, $5); }
    | '[' keys ']' { $$ = build_bracketed(parser, $1, $2); }
    ;

relation: comparison | arithmetic MATCH STRING { $$ = build_match(parser, $1, $2, $3); } ;

comparison
    : arithmetic
    | comparison COMPARISON arithmetic { $$ = build_operation(parser, NODE_BINARY, $2, $1, $3); }
    ;

arithmetic
    : unary
    | arithmetic SHIFT arithmetic { $$ = build_operation(parser, NODE_BINARY, $2, $1, $3); }
    | arithmetic '.' arithmetic { $$ = build_operation(parser, NODE_BINARY, $2, $1, $3); }
    | arithmetic '+' arithmetic { $$ = build_operation(parser, NODE_BINARY, $2, $1, $3); }
    | arithmetic '-' arithmetic { $$ = build_operation(parser, NODE_BINARY, $2, $1, $3); }
    | arithmetic '*' arithmetic { $$ = build_operation(parser, NODE_BINARY, $2, $1, $3); }
    | arithmetic '/' arithmetic { $$ = build_operation(parser, NODE_BINARY, $2, $1, $3); }
    | arithmetic '%' arithmetic { $$ = build_operation(parser, NODE_BINARY, $2, $1, $3); }
    ;

unary
    : address
    | address STEP { $$ = build_operation(parser, NODE_POSTFIX, $2, $1, NULL); }
    | STEP address { $$ = build_operation(parser, NODE_PREFIX, $1, $2, NULL); }
    | unary_operator unary { $$ = build_operation(parser, NODE_UNARY, $1, $2, NULL); }
    ;

unary_operator: '+' | '-' | '!' | '~' ;
address: access | '&' access { $$ = build_address(parser, $1, $2); } ;

access
    : primary
    | access ARROW NAME { $$ = build_member(parser, $1, $3); }
    | access '[' expression ']' { $$ = build_subscript(parser, $1, $2, $3); }
    | access DOLLARS { $$ = build_pretty(parser, $1, $2); }
    ;

primary
    : NUMBER { $$ = build_number(parser, $1, false); }
    | STRING { $$ = build_string(parser, $1); }
    | NAME { $$ = build_variable(parser, $1); }
    | NAME '[' keys ']' { $$ = build_index(parser, build_variable(parser, $1), $3); }
    | NAME '(' arguments ')' { $$ = build_call(parser, $1, $3); }
    | TARGET { $$ = build_target(parser, $1); }
    | at_operator
    | EMBEDDED { $$ = build_embedded_expression(parser, $1); }
    | NODE { $$ = node_copy(parser->arena, $1->node); }
    | '(' expression ')' { $$ = $2; }
    ;

indexable: NAME { $$ = build_variable(parser, $1); } | at_operator ;
at_operator: AT_NAME '(' arguments ')' { $$ = build_at_operator(parser, $1, $3); } ;
arguments: %empty { $$ = build_list(parser, NULL, NULL); } | argument_list ;

argument_list
    : expression { $$ = build_list(parser, NULL, $1); }
    | argument_list ',' expression { $$ = build_list(parser, $1, $3); }
    ;

keys
    : key { $$ = build_list(parser, NULL, $1); }
    | keys ',' key { $$ = build_list(parser, $1, $3); }
    ;

key: expression | '*' { $$ = build_node(parser, NODE_WILDCARD, $1, NULL, NULL, NULL); } ;

%%

static int yyreport_syntax_error(const yypcontext_t *context, struct parser *parser)
{
    yysymbol_kind_t kinds[YYNTOKENS];
    const char *names[YYNTOKENS];
    int count = yypcontext_expected_tokens(context, kinds, YYNTOKENS);
    for (int index = 0; index < count; index++)
        names[index] = yysymbol_name(kinds[index]);
    grammar_unexpected(parser, names, count < 0 ? 0 : count);
    return 0;
}
