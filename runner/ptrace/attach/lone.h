/* A *lone* writing patches libraries that the loader has just mapped. No thread can run their code
   yet, so only the one that waits in the loader is stopped. */
#ifndef PTAP_RUNNER_PTRACE_ATTACH_LONE_H
#define PTAP_RUNNER_PTRACE_ATTACH_LONE_H

#include "runner/ptrace/patching/planning.h"

bool lone_is_possible(const struct supervisor *supervisor, const struct space *space,
                      const struct changes *changes);
/* With that thread parked. False if the changes are still to be made, and must be planned again. */
bool lone_write(struct supervisor *supervisor, struct thread *thread,
                const struct changes *changes);

#endif
