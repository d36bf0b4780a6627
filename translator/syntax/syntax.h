/* Pass 1, as the rest of the translator sees it. */
#ifndef PTAP_TRANSLATOR_SYNTAX_SYNTAX_H
#define PTAP_TRANSLATOR_SYNTAX_SYNTAX_H

#include "translator/core/translation.h"

/* What outlasts the parsing of one file. */
struct syntax {
    struct table library_macros;
    struct table kernel_configuration;
    bool kernel_configuration_read;
    size_t argument_count;
    bool *argument_used;
    struct script *argument_script; /* which declares argv */
};

void syntax_start(struct translation *translation);
void syntax_release(struct translation *translation);

/* Copies the text, without a byte-order mark and with plain newlines. */
struct source *source_new(struct arena *arena, const char *name, const char *text, size_t size,
                          enum source_kind kind);

/* NULL after errors, which for a tapset are shown as warnings. */
struct script *parse_script(struct translation *translation, const struct source *source);
void parse_macro_library(struct translation *translation, const struct source *source);
/* Text of the translator's own, in which @N is a copy of an argument. */
struct script *parse_synthetic(struct translation *translation, const char *text,
                               struct node *const *arguments, size_t count,
                               struct source_span span);

/* Fills in translation->tapsets. */
void library_load(struct translation *translation);
/* Whether a file in or below that folder is a tapset for this machine. */
bool library_takes_file(const char *folder, const char *path);
/* Parses the sources of translation->library from that one on. */
void library_parse_from(struct translation *translation, size_t first);

#endif
