/* What the user wrote: the scripts, and the tapsets that did not come with ptap. */
#ifndef PTAP_COMMANDS_PTAP_USER_SCRIPTS_H
#define PTAP_COMMANDS_PTAP_USER_SCRIPTS_H

#include "support/text.h"
#include "translator/translator.h"

/* Whether any that is part of the elaborated program has this in its text. */
bool user_scripts_contain(const struct translation *translation, const char *part);
/* Whether their embedded C may include a header. */
bool user_scripts_include_headers(const struct translation *translation);

/* After pass 1: adds their functions and aliases as coverage lines that say "never ran". A module
   reports only on code that it holds, and what nothing calls is not in it. */
void user_scripts_list_coverage(const struct translation *translation, struct text *lines);

#endif
