/* A thread has its context in the GS base, so the supervisor keeps no table of keys. */
#ifndef PTAP_MACHINE_PTRACE_CONTEXTS_H
#define PTAP_MACHINE_PTRACE_CONTEXTS_H

#define MACHINE_HAS_KEYS 0

struct machine_keys {
};

#endif
