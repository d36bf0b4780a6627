/* A tool is built before its arguments are known, with a placeholder for each. */
#ifndef PTAP_RUNNER_BINDING_PLACEHOLDERS_H
#define PTAP_RUNNER_BINDING_PLACEHOLDERS_H

#include "runner/session/module.h"
#include "runner/session/options.h"

/* Puts the tool's arguments in their place, in the patterns and the names of the probes, and sets
   its rate of sampling. It does nothing for any other module. */
void placeholders_fill(struct module *module, const struct runner_options *options);

#endif
