/* What is in a space, whatever its protection. */
#ifndef PTAP_RUNNER_PTRACE_SPACE_MEMORY_H
#define PTAP_RUNNER_PTRACE_SPACE_MEMORY_H

#include "runner/ptrace/threads/tracees.h"

/* Opens the memory through this thread if it is not open, as when the last thread was exiting, and
   returns whether that was so. The first thread is preferred, being the likeliest to last. */
bool space_open_memory(struct space *space, pid_t task);
/* Returns how many bytes there were. */
size_t space_read_some(const struct space *space, uint64_t address, void *bytes, size_t most);
bool space_read(const struct space *space, uint64_t address, void *bytes, size_t size);
bool space_write(const struct space *space, uint64_t address, const void *bytes, size_t size);

#endif
