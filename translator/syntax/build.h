/* What the actions of grammar.y call. A builder that finds a fault reports it and still returns a
   node, so that parsing goes on. */
#ifndef PTAP_TRANSLATOR_SYNTAX_BUILD_H
#define PTAP_TRANSLATOR_SYNTAX_BUILD_H

#include "translator/syntax/parser.h"

/* From the start of `first` to the end of `last`, if they are on one line; else `first`. */
struct source_span span_through(struct source_span first, struct source_span last);

/* A node at the token, with its first three children. */
struct node *build_node(struct parser *parser, enum node_kind kind, const struct token *token,
                        struct node *first, struct node *second, struct node *third);
/* Notes the node's depth, once it has its children, and refuses one that is too deep. */
struct node *build_finish(struct parser *parser, struct node *node);
/* Lists are NODE_BLOCKs. Adds `item`, unless it is NULL, to `list`, or to a new one. */
struct node *build_list(struct parser *parser, struct node *list, struct node *item);

/* Expressions. */
struct node *build_number(struct parser *parser, const struct token *token, bool negative);
struct node *build_string(struct parser *parser, const struct token *token);
struct node *build_variable(struct parser *parser, const struct token *name);
struct node *build_operation(struct parser *parser, enum node_kind kind, const struct token *symbol,
                             struct node *left, struct node *right);
struct node *build_assignment(struct parser *parser, struct node *left, const struct token *symbol,
                              struct node *right);
struct node *build_match(struct parser *parser, struct node *operand, const struct token *symbol,
                         const struct token *pattern);
struct node *build_index(struct parser *parser, struct node *base, struct node *keys);
struct node *build_in(struct parser *parser, struct node *keys, const struct token *keyword,
                      struct node *base);
struct node *build_bracketed(struct parser *parser, const struct token *open, struct node *keys);
struct node *build_call(struct parser *parser, const struct token *name, struct node *arguments);
struct node *build_at_operator(struct parser *parser, const struct token *name,
                               struct node *arguments);
struct node *build_embedded_expression(struct parser *parser, const struct token *token);
struct node *build_target(struct parser *parser, const struct token *name);
struct node *build_member(struct parser *parser, struct node *base, const struct token *name);
struct node *build_subscript(struct parser *parser, struct node *base, const struct token *open,
                             struct node *index);
struct node *build_pretty(struct parser *parser, struct node *base, const struct token *dollars);
struct node *build_address(struct parser *parser, const struct token *symbol, struct node *base);
bool is_print_name(const char *name);
/* Completes a NODE_EXPORT, whose arguments have the right shape. */
void build_export(struct parser *parser, struct node *node, const struct token *name,
                  const node_list *arguments);
enum extractor extractor_named(const char *name);
/* The part and the whole, from one argument or two. */
node_list build_percentile(struct parser *parser, struct node *const *arguments, size_t count);
/* Reports unless the token's file may use what needs -g. */
void require_guru(struct parser *parser, const struct token *token, const char *what);
struct embedded *build_embedded(struct parser *parser, const struct token *token, const char *code);

/* Statements. */
struct node *build_block(struct parser *parser, const struct token *open, struct node *statements);
struct node *build_expression_statement(struct parser *parser, struct node *expression);
struct node *build_for(struct parser *parser, const struct token *keyword, struct node *initial,
                       struct node *condition, struct node *step, struct node *body);
struct node *build_try(struct parser *parser, const struct token *keyword, struct node *body,
                       struct node *variable, struct node *handler);
/* A foreach grows from its keys. `loop` may be NULL at first, and each `sign` may be NULL. */
struct node *build_foreach_key(struct parser *parser, struct node *loop, const struct token *name,
                               const struct token *sign);
struct node *build_foreach_value(struct parser *parser, struct node *loop, const struct token *name,
                                 const struct token *sign);
struct node *build_foreach_array(struct parser *parser, struct node *loop, struct node *base,
                                 struct node *slice);
struct node *build_foreach_order(struct parser *parser, struct node *loop,
                                 const struct token *extractor, const struct node *arguments,
                                 const struct token *sign);
struct node *build_foreach(struct parser *parser, const struct token *keyword, struct node *loop,
                           struct node *limit, struct node *body);

/* Top-level items. */
struct variable *build_declaration(struct parser *parser, const struct token *name, enum type type);
variable_list *build_declarations(struct parser *parser, variable_list *list,
                                  struct variable *variable);
struct variable *build_global(struct parser *parser, const struct token *name, bool wraps,
                              struct node *size, struct node *initial);
void script_add_globals(struct parser *parser, const variable_list *globals, bool is_private);
struct function *build_function(struct parser *parser, const struct token *name, enum type type,
                                const variable_list *parameters, struct node *priority);
/* `first` is `private` or `function`. It has either `body` or `code`. */
void script_add_function(struct parser *parser, const struct token *first,
                         struct function *function, struct node *body, const struct token *code);
void script_add_embedded(struct parser *parser, const struct token *code);

/* Probes. A point with braces in it is a list of points. */
point_list *build_component(struct parser *parser, const struct token *name, struct node *argument);
point_list *build_point_product(struct parser *parser, point_list *heads, const point_list *tails);
point_list *build_point_union(struct parser *parser, point_list *first, const point_list *second);
point_list *build_point_suffix(struct parser *parser, point_list *points, const struct token *mark,
                               struct node *condition);
struct probe_definition *build_probe(struct parser *parser, const struct token *keyword);
/* Adds "NAME =" or "NAME +=". */
struct probe_definition *build_alias_name(struct parser *parser, struct probe_definition *probe,
                                          const point_list *name, const struct token *symbol);
void script_add_probe(struct parser *parser, struct probe_definition *probe,
                      const point_list *points, struct node *body, struct node *epilogue);

/* Reports what the grammar lets through but the language forbids in a body. */
void check_body_syntax(struct parser *parser, struct node *body, bool in_function);

#endif
