/* The tapsets that a translation reads. */
#ifndef PTAP_TRANSLATOR_SYNTAX_LIBRARY_H
#define PTAP_TRANSLATOR_SYNTAX_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

struct source;
struct translation;

/* Adds a tapset, named by its path, that comes before those of `tapset_path`. Both are copied. */
void translator_add_tapset(struct translation *translation, const char *path, const char *text,
                           size_t size);

/* After pass 2: whether the program has anything of this tapset in it, if only a macro. */
bool translator_needs_tapset(const struct translation *translation, const struct source *tapset);

/* Under the user runtime, whether a line of the kernel's tapsets, which are not parsed then, starts
   with `keyword` ("function", "probe" or "@define") and a name whose first component is `name`. */
bool library_kernel_defines(struct translation *translation, const char *keyword, const char *name);

#endif
