/* Copies that a program has made of some probed code, at another address. */
#ifndef PTAP_RUNNER_PTRACE_PATCHING_COPIES_H
#define PTAP_RUNNER_PTRACE_PATCHING_COPIES_H

#include "runner/ptrace/space/inject.h"

/* Whether a copy starts at `start`, which the program has just made executable. It is rid of the
   jumps that were copied with it, and is noted for the next update. */
bool copies_notice(struct injection *injection, const struct loaded_region *region, uint64_t start);
/* Likewise in all of the map. True if there is any. */
bool copies_search(struct supervisor *supervisor, struct space *space);
/* Before the stubs go: takes the jumps out of copies that are not executable yet, as far as they
   can be found without reading all the memory. */
void copies_clean_spares(struct space *space);
/* If a copied jump has led a thread to `landing`: the address at which it can go on. Otherwise 0.
 */
uint64_t copies_recover(struct supervisor *supervisor, struct space *space, uint64_t landing);

#endif
