/* What glibc's loader makes of this machine, which depends on its version, on how it was built, on
   the processor and on GLIBC_TUNABLES. */
#ifndef PTAP_SUPPORT_INSTALL_OWN_LOADER_H
#define PTAP_SUPPORT_INSTALL_OWN_LOADER_H

#include "support/vector.h"

struct own_loader {
    const char *lib, *platform; /* what $LIB and $PLATFORM stand for; or NULL */
    /* What it adds to a folder's name, best first: "/glibc-hwcaps/NAME" and the like, and last "".
     */
    VECTOR(const char *) variants;
};

/* Asks the loader that ptap itself has, which takes a new process. The answer is in `arena`. */
struct own_loader own_loader_ask(struct arena *arena);

#endif
