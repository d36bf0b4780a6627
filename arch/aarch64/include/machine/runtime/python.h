/* The shim through which CPython enters its compiled code is not known on arm64. A walk goes
 * through that code by its frame pointers, or else finds Python's frames when it is salvaged. */
#ifndef PTAP_MACHINE_RUNTIME_PYTHON_H
#define PTAP_MACHINE_RUNTIME_PYTHON_H

#include "runtime/stacks/language.h"

static inline uint64_t ptap_python_leave_shim(const struct ptap_language_walk *walk, uint64_t pc,
                                              uint64_t top, const uint64_t *frame_pointer)
{
    (void)walk, (void)pc, (void)top, (void)frame_pointer;
    return 0;
}

#endif
