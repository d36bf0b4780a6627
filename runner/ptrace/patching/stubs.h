/* Stubs in a paused space, and the ways to them. */
#ifndef PTAP_RUNNER_PTRACE_PATCHING_STUBS_H
#define PTAP_RUNNER_PTRACE_PATCHING_STUBS_H

#include "runner/ptrace/patching/planning.h"
#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/threads/tracees.h"

enum installing {
    INSTALLING_DONE,
    INSTALLING_NEEDS_PLANS, /* some stubs have turned out to be hopeless */
    INSTALLING_FAILED,
};

/* Maps and writes the stubs that the changes need. Nothing leads to them yet. */
enum installing stubs_install(struct injection *injection, struct space *space,
                              const struct changes *changes);
/* Puts a secondary's commons in the journal, as the primary's is with every region. */
void stubs_record_commons(struct injection *injection, struct space *space,
                          const struct tenant *secondary);
/* Whether any jump leads to a stub that has hooks for the secondary. */
bool stubs_are_active(const struct mapping *mapping, tenant_set secondary);
/* Forgets those stubs, none of which may be active. If it `unmaps`, their regions become unused;
   otherwise they stay until the space is let go. */
void stubs_forget(struct space *space, struct mapping *mapping, tenant_set secondary, bool unmaps);
/* Makes the stub's exits avoid the insides of the windows that there are now. */
void stubs_relink(const struct supervisor *supervisor, const struct space *space,
                  const struct mapping *mapping, uint32_t number);
void stubs_remove_relays(const struct space *space, const struct mapping *mapping);
/* For a mapping with no relays, whose jumps have not been written or are about to be wiped. */
void stubs_abandon(struct space *space, struct mapping *mapping);

#endif
