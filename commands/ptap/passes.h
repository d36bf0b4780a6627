/* The five passes, in order, and the listings that take the place of the second. */
#ifndef PTAP_COMMANDS_PTAP_PASSES_H
#define PTAP_COMMANDS_PTAP_PASSES_H

#include "commands/ptap/options.h"

/* Each returns the command's exit status. */
int passes_run_script(struct options *options);
int passes_run_module(struct options *options);

#endif
