/* The bundle: this ptap as a host needs it that has none. It has the program, every library that
   the program was loaded with, the loader itself, the tapsets and the tools. */
#ifndef PTAP_RUNNER_FLEET_BUNDLE_H
#define PTAP_RUNNER_FLEET_BUNDLE_H

#include "support/digest.h"
#include "support/file.h"

#include <pthread.h>

/* The loader has the first name, so that the processes go by it. */
#define BUNDLE_LOADER "ptap"
#define BUNDLE_PROGRAM "ptap.program"

struct bundle_file {
    const char *name;
    struct text bytes;
};

struct bundle {
    VECTOR(struct bundle_file) files;
    struct digest digest;
    pthread_mutex_t packing;
    struct text archive;
    struct arena arena;
};

/* Release the bundle in either case. */
bool bundle_gather(struct bundle *bundle, struct failure *failure);
/* As a compressed tar archive; or NULL. Any thread may ask. */
const struct text *bundle_archive(struct bundle *bundle, struct failure *failure);
void bundle_release(struct bundle *bundle);

#endif
