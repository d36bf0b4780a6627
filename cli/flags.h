/* The flags of the command line. */
#ifndef PTAP_CLI_FLAGS_H
#define PTAP_CLI_FLAGS_H

#include "cli/options.h"

/* Moves the operands to the end of `words`, from `optind` on. False after reporting what is wrong.
 */
bool flags_read(struct options *options, int count, char **words);

#endif
