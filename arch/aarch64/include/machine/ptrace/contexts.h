/* What the supervisor knows of a thread's entries in the table of keys: see machine/abi/contexts.h.
 */
#ifndef PTAP_MACHINE_PTRACE_CONTEXTS_H
#define PTAP_MACHINE_PTRACE_CONTEXTS_H

#include <stdint.h>

#define MACHINE_HAS_KEYS 1

struct machine_keys {
    uint64_t context, space; /* for which they were entered; or 0 */
    uint64_t present;        /* or 0 */
    uint64_t coming;         /* with the thread pointer that it is about to set; or 0 */
};

#endif
