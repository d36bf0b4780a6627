/* The arguments of the tools that work on system calls. Each function gives what the script takes
   for one, or NULL after reporting what is wrong with it. */
#ifndef PTAP_COMMANDS_PTAP_CALL_ARGUMENTS_H
#define PTAP_COMMANDS_PTAP_CALL_ARGUMENTS_H

#include "support/arena.h"

/* A list such as "read,open*" is only checked. */
const char *call_arguments_names(const char *text, struct arena *arena);
/* From "ENOENT" or "10ms", a negative result or a number of nanoseconds. */
const char *call_arguments_fault(const char *text, struct arena *arena);
/* From "0.25" or "25%", a number of millionths. */
const char *call_arguments_probability(const char *text, struct arena *arena);

#endif
