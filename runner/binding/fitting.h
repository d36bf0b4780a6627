/* Fitting a built module to the options of a run. The front end does it, and so does the supervisor
   that a run joins. */
#ifndef PTAP_RUNNER_BINDING_FITTING_H
#define PTAP_RUNNER_BINDING_FITTING_H

#include "runner/session/session.h"

/* Reads the session's module for that address, in the place of any that it has, with the tool's
   arguments and the settings of -G. */
bool fitting_read_module(struct session *session, const char *path, uint64_t base,
                         module_reader *reader, struct failure *failure);

#endif
