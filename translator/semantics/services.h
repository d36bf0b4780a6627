/* What probe families and translator/values/ may add to a program during pass 2. */
#ifndef PTAP_TRANSLATOR_SEMANTICS_SERVICES_H
#define PTAP_TRANSLATOR_SEMANTICS_SERVICES_H

#include "translator/core/translation.h"

/* In pass 2: parses globals, functions and top-level embedded C and adds them to the program;
   what nothing uses is dropped later. Names should start with "__". Errors in the text, and at run
   time, are reported at `span`. */
bool translation_add_text(struct translation *translation, const char *text,
                          struct source_span span);
/* Parses one expression, or statements (into a NODE_BLOCK). In the text, @N stands for a copy of
   `arguments[N - 1]`, which may be any expression. Embedded C is allowed. */
struct node *translation_parse_expression(struct translation *translation, const char *text,
                                          struct node *const *arguments, size_t count,
                                          struct source_span span);
struct node *translation_parse_statements(struct translation *translation, const char *text,
                                          struct node *const *arguments, size_t count,
                                          struct source_span span);

/* In pass 2: a copy of a site that belongs to no handler yet. */
struct site *translation_copy_site(struct translation *translation, const struct site *site);
/* In pass 2: adds a handler on new sites, as for the entry half of @entry. Its probe has
   the name of `beside`'s, and no condition. Its target values are expanded later, as any handler's.
   The caller may add to `body` until its own handler has been expanded. */
struct handler *translation_add_handler(struct translation *translation,
                                        const struct handler *beside, struct site *const *sites,
                                        size_t count, struct node *body);
/* In pass 2: puts a statement at the very start of a handler that is being expanded. */
void translation_add_prologue(struct translation *translation, struct handler *handler,
                              struct node *statement);

#endif
