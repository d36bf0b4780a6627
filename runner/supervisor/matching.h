/* Which of a module's objects a loaded file is. Both runtimes ask. */
#ifndef PTAP_RUNNER_SUPERVISOR_MATCHING_H
#define PTAP_RUNNER_SUPERVISOR_MATCHING_H

#include "runner/supervisor/parts.h"

/* The object's index, or PTAP_NONE; then with a warning if the script seems to mean that file. */
uint32_t match_with_module(struct supervisor *supervisor, struct binary *binary);
/* For a module that was built earlier, and meets another build under another name. A library may
   still be loaded until the run is over. */
void match_warn_if_unmet(struct supervisor *supervisor, bool is_over);

#endif
