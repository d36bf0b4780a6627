/* The tapsets that packages install for SystemTap. Some are megabytes long, so one is read only if
   a script has a probe point or calls a function that no other tapset has. */
#ifndef PTAP_TRANSLATOR_SYNTAX_PACKAGES_H
#define PTAP_TRANSLATOR_SYNTAX_PACKAGES_H

#include "translator/core/translation.h"

/* Adds to `tapsets` those that mention the word and are not there yet. They are returned too. */
script_list packages_load(struct translation *translation, const char *word);

#endif
