/* --tool: the ready-made scripts in tools/. Each opens with "# NAME ARGUMENT [OPTIONAL]" and a line
   that says what it does. A later line "# Format: FORMAT FILE" says what it writes by default. */
#ifndef PTAP_COMMANDS_PTAP_TOOLS_H
#define PTAP_COMMANDS_PTAP_TOOLS_H

#include "commands/ptap/options.h"

/* Makes `options->tool` the script, once its arguments are known. False after a message. */
/* With `is_plain` no flag bears on the build, so the tool's prebuilt module is run if it is there.
 */
bool tools_choose(struct options *options, bool is_plain);
bool tools_list(struct arena *arena);

#endif
