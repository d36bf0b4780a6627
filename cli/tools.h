/* --tool: the ready-made scripts in tools/. Each opens with "# NAME ARGUMENT [OPTIONAL]" and a line
   that says what it does. A later line "# Format: FORMAT FILE" says what it writes by default. */
#ifndef PTAP_CLI_TOOLS_H
#define PTAP_CLI_TOOLS_H

#include "cli/options.h"

/* Makes `options->tool` the script, once its arguments are known. False after a message. */
bool tools_choose(struct options *options);
bool tools_list(struct arena *arena);

#endif
