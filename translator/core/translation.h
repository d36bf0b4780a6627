/* The state of one translation, which every pass shares. */
#ifndef PTAP_TRANSLATOR_CORE_TRANSLATION_H
#define PTAP_TRANSLATOR_CORE_TRANSLATION_H

#include "support/digest.h"
#include "translator/core/options.h"
#include "translator/core/program.h"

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
    bool listing;              /* -l or -L: no program will be run */
    bool lists_variables;      /* -L, and not -l */
    struct binary *bound;      /* the file for which bindings are being made, or NULL */
    bool has_read_others;      /* for those */
    bool needs_kernel_runtime; /* the script has named something that only that runtime has */
    bool lacks_target; /* a point has no process to fire in, where that runtime would take all */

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
void translation_release_states(struct translation *translation);

/* Sets `needs_kernel_runtime`, and returns the words that follow the thing's name in the error. */
const char *translation_need_kernel(struct translation *translation);

/* Whether --compatible names a version before this one. */
bool translation_is_before(const struct translation *translation, const char *version);

#endif
