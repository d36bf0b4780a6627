/* Which of the kernel's code must not be probed. The running kernel has the last word, but it knows
   only some of the dangers. Each function gives the reason, to follow "it", or NULL. */
#ifndef PTAP_TRANSLATOR_PROBES_KERNEL_SAFETY_H
#define PTAP_TRANSLATOR_PROBES_KERNEL_SAFETY_H

#include "binary/search/search.h"
#include "translator/core/translation.h"

/* What can be told from the name of a function's symbol. */
const char *kernel_danger_of_name(const char *name, bool returns);
/* For a point in a file that kernel_file() gave. */
const char *kernel_danger_at(struct translation *translation, const struct found_point *found,
                             bool returns);

#endif
