/* The flags of the command line. */
#ifndef PTAP_COMMANDS_PTAP_FLAGS_H
#define PTAP_COMMANDS_PTAP_FLAGS_H

#include "commands/ptap/options.h"

/* Moves the operands to the end of `words`, from `optind` on. False after reporting what is wrong.
 */
bool flags_read(struct options *options, int count, char **words);

/* Whether a module carries the flag of this name, such as "-D". */
bool flags_shapes_module(const char *name);
/* Takes such a flag as if it had been given. False after reporting that its value is wrong. */
bool flags_apply_shaping(struct options *options, const char *name, const char *value);

#endif
