/* Having the module run its procfs and input probes, through live control (abi/control.h). */
#ifndef PTAP_RUNNER_FRONT_PROCFS_FIRING_H
#define PTAP_RUNNER_FRONT_PROCFS_FIRING_H

#include "abi/control.h"
#include "runner/front/control/asking.h"
#include "support/vector.h"

typedef VECTOR(uint32_t) site_numbers;

/* Texts on their way to the module. A zeroed feed with an asker is empty. */
struct feed {
    const struct asker *asker;
    bool is_refused; /* the run is ending */
    size_t count;
    struct ptap_control request;
};

/* Has each of the sites fire with the text, which has at most PTAP_LONGEST_FED bytes. */
void feed_add(struct feed *feed, const site_numbers *sites, const char *text, size_t length);
/* Returns once all that was added has fired. */
void feed_flush(struct feed *feed);
/* Returns once the probes whose conditions have come true are in place. */
void await_arming(const struct asker *asker);

/* Runs the handler of a read probe, and adds what it gives, up to `most` bytes, to an empty text.
   False if the run is ending. */
bool fire_read(const struct asker *asker, uint32_t site, uint64_t most, struct text *text);

#endif
