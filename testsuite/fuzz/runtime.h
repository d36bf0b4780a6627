/* A host for the parts of the runtime that are fuzzed, in which the target has one run of memory.
 */
#ifndef PTAP_TESTSUITE_FUZZ_RUNTIME_H
#define PTAP_TESTSUITE_FUZZ_RUNTIME_H

#include "runtime/core/context.h"

#define STRING_SIZE 512
#define REGEX_SIZE (1 << 20)
#define MEMORY_START 0x10000

/* A context with no error and no output. The target's memory is some text at MEMORY_START. */
struct ptap_context *fuzz_context(void);

#endif
