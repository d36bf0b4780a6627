/* The state of one translation, and the services that probe families and translator/values/ use. */
#ifndef PTAP_TRANSLATOR_TRANSLATION_H
#define PTAP_TRANSLATOR_TRANSLATION_H

#include "support/digest.h"
#include "translator/program.h"
#include "translator/translator.h"

typedef VECTOR(struct script *) script_list;

/* A tapset that did not come with ptap. */
struct own_tapset {
    const struct source *source;
    struct digest digest; /* of its file */
};

/* One file has used a macro that another defines. */
struct macro_use {
    const struct source *user, *library;
};

struct translation {
    const struct translator_options *options;
    struct arena arena;
    struct diagnostics diagnostics;
    struct program program;
    bool listing; /* -l or -L: no program will be run */

    /* The rest is for passes 1 and 2 alone. */
    VECTOR(struct source *) sources;
    VECTOR(const struct source *) library; /* every tapset's text */
    VECTOR(struct own_tapset) own_tapsets;
    VECTOR(struct macro_use) macro_uses; /* of those tapsets' macros */
    script_list scripts, tapsets;
    struct syntax *syntax;
    struct elaboration *elaboration;
    struct table states;
};

/* A zeroed block of `size` bytes that is made at the first call with this `name`, for caches such
   as open binaries. `release`, if not NULL, gets it when the translation ends, newest first. */
void *translation_state(struct translation *translation, const char *name, size_t size,
                        void (*release)(void *state));

/* Whether --compatible names a version before this one. */
bool translation_is_before(const struct translation *translation, const char *version);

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
