/* Runs a built module. */
#ifndef PTAP_RUNNER_RUNNER_H
#define PTAP_RUNNER_RUNNER_H

#include "runner/session/options.h"

/* Runs the module to its end, reports on stderr whatever goes wrong, and returns the command's exit
   status. It forks: call it with no other thread running and no output buffered. */
int runner_run(const struct runner_options *options);

/* Whether the file is a built module rather than a script. */
bool runner_is_module(const char *path);
/* Whether a built module is a .ko. */
bool runner_is_kernel_module(const char *path);

#endif
