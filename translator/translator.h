/* Passes 1 and 2: from script text to an elaborated program. A call that returns false or NULL has
   printed its errors on stderr. */
#ifndef PTAP_TRANSLATOR_TRANSLATOR_H
#define PTAP_TRANSLATOR_TRANSLATOR_H

#include "translator/core/options.h"
#include "translator/syntax/library.h"

#include <stdbool.h>
#include <stdio.h>

struct program;
struct script;
struct translation;

struct translation *translator_new(const struct translator_options *options);
void translator_release(struct translation *translation);

/* Adds a user's script: the main one first, then each -E. Both are copied. `name` is the path, or
   "<input>". */
void translator_add_script(struct translation *translation, const char *name, const char *text,
                           size_t size);

/* Pass 1: the tapsets, and the scripts (there may be none, before a listing). */
bool translator_parse(struct translation *translation);
/* Pass 2. The program lives as long as the translation. */
struct program *translator_elaborate(struct translation *translation);

void translator_print_parsed(struct translation *translation, FILE *stream);     /* -p1 */
void translator_print_elaborated(struct translation *translation, FILE *stream); /* -p2 */

/* These follow translator_parse(), in the place of pass 2. -l and -L fail if nothing matches. */
bool translator_list(struct translation *translation, const char *points, bool with_variables,
                     FILE *stream);
bool translator_dump_probe_types(struct translation *translation, FILE *stream);
bool translator_dump_probe_aliases(struct translation *translation, FILE *stream);
bool translator_dump_functions(struct translation *translation, FILE *stream);

/* The parsed tapset files (translator/core/tree.h). After translator_type_tapsets(), which also
   takes the place of pass 2, their functions have the types that can be inferred. */
struct script *const *translator_tapsets(struct translation *translation, size_t *count);
bool translator_type_tapsets(struct translation *translation);

#endif
