/* Which of a module's objects a loaded file is. Both runtimes ask. */
#ifndef PTAP_RUNNER_SUPERVISOR_MATCHING_H
#define PTAP_RUNNER_SUPERVISOR_MATCHING_H

#include "runner/supervisor/parts.h"

/* The object's index, or PTAP_NONE; then with a warning if the script seems to mean that file. */
uint32_t match_with_module(struct supervisor *supervisor, struct binary *binary);

#endif
