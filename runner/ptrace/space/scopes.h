/* Which sites are meant for which processes. */
#ifndef PTAP_RUNNER_PTRACE_SPACE_SCOPES_H
#define PTAP_RUNNER_PTRACE_SPACE_SCOPES_H

#include "runner/ptrace/threads/tracees.h"

bool scope_has(const struct tenant *tenant, uint32_t scope, const struct space *space, pid_t pid);
/* Whether --no-descendants rules the process out. */
bool is_excluded(const struct tenant *tenant, pid_t pid);
/* Whether it is a front end, the supervisor, a helper or a command of system(), or stems from this
   front end. */
bool is_own_process(const struct tenant *tenant, pid_t pid);
/* Whether a site could ever fire in this process or in one that it starts. */
bool may_matter(const struct tenant *tenant, pid_t pid);
/* The kinds of site, as bits, that could fire in the program that the space is running. The kinds
   that lie in code count also if the program needs ptap's own hooks. */
uint32_t space_matters(const struct supervisor *supervisor, const struct space *space);
/* The kinds of one of the space's tenants that could fire in that program if its user were served.
 */
uint32_t space_could_matter(const struct tenant *tenant, const struct space *space);
/* Whether the site is armed, switched on and meant for the space. */
bool site_is_wanted(const struct tenant *tenant, const struct space *space, uint32_t index);
/* The tenants that have such a probe on system calls. */
tenant_set syscalls_are_armed(const struct supervisor *supervisor, const struct space *space);
/* Whether probes on system calls get hooks there. The code cache makes calls in a place of its own.
 */
bool space_hooks_calls(const struct supervisor *supervisor, const struct space *space);
/* The kinds of site whose handlers run inside the space, and so need the commons there. */
uint32_t space_inner_kinds(const struct supervisor *supervisor, const struct space *space);

#endif
