/* Which sites are meant for which processes. */
#ifndef PTAP_RUNNER_PTRACE_SPACE_SCOPES_H
#define PTAP_RUNNER_PTRACE_SPACE_SCOPES_H

#include "runner/ptrace/threads/tracees.h"

bool scope_has(const struct supervisor *supervisor, uint32_t scope, const struct space *space,
               pid_t pid);
/* Whether --no-descendants rules the process out. */
bool is_excluded(const struct supervisor *supervisor, pid_t pid);
/* Whether a site could ever fire in this process or in one that it starts. */
bool may_matter(const struct supervisor *supervisor, pid_t pid);
/* The kinds of site, as bits, that could fire in the program that the space is running. The kinds
   that lie in code count also if the program needs ptap's own hooks. */
uint32_t space_matters(const struct supervisor *supervisor, const struct space *space);
/* The kinds that could fire in that program if the run served its user. */
uint32_t space_could_matter(const struct supervisor *supervisor, const struct space *space);
/* Whether the site is armed, switched on and meant for the space. */
bool site_is_wanted(const struct supervisor *supervisor, const struct space *space, uint32_t index);
bool syscalls_are_armed(const struct supervisor *supervisor, const struct space *space);

#endif
