/* Exclusive accesses in blocks. Where a load runs straight on to its store, nothing of ptap's comes
   between them. But a compiler may put the store behind a branch, and a handler that runs there
   could make it fail for ever. So the thread notes what such a load has read. A store that fails is
   then tried once more, if the memory still has that value. */
#ifndef PTAP_ARCH_AARCH64_CODECACHE_EXCLUSIVES_H
#define PTAP_ARCH_AARCH64_CODECACHE_EXCLUSIVES_H

#include "arch/aarch64/codecache/search.h"

void exclusive_add(struct assembler *code, const struct movable *movable);

#endif
