/* Stubs in a paused space, and the ways to them. */
#ifndef PTAP_RUNNER_PTRACE_PATCHING_STUBS_H
#define PTAP_RUNNER_PTRACE_PATCHING_STUBS_H

#include "runner/ptrace/patching/planning.h"
#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/threads/tracees.h"

enum installing {
    INSTALLING_DONE,
    INSTALLING_NEEDS_PLANS, /* some have turned out to be hopeless */
    INSTALLING_FAILED,
};

/* Maps and writes those that the changes need. Nothing leads to them yet. */
enum installing stubs_install(struct injection *injection, struct space *space,
                              const struct changes *changes);
/* Where the window's jump is to go; 0 if it is a trap. */
uint64_t stubs_landing(const struct mapping *mapping, uint32_t number, const struct window *window);
/* Makes its exits avoid the insides of the windows that there are now. */
void stubs_relink(const struct supervisor *supervisor, const struct space *space,
                  const struct mapping *mapping, uint32_t number);
void stubs_remove_relays(const struct space *space, const struct mapping *mapping);

#endif
