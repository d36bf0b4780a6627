/* Making the bindings of one file. That can take seconds and gigabytes, so it is done by a child of
   the supervisor, and the result is cached. */
#ifndef PTAP_RUNNER_BINDING_JOB_H
#define PTAP_RUNNER_BINDING_JOB_H

#include "runner/session/module.h"
#include "support/digest.h"
#include "support/vector.h"
#include "translator/binding.h"

struct binding_job {
    VECTOR(uint32_t) patterns; /* the caller sets this and the next */
    bool explains;             /* see binder_bind() */
    pid_t child;               /* the caller sets it to 0 when it has reaped it */
    int file;                  /* which the child writes */
    struct text bytes;         /* a binding for each pattern, once the job is done */
};

/* `task` has the file loaded. If the cache has the result, no child is started. */
void binding_job_start(struct binding_job *job, const struct module *module, struct binary *binary,
                       pid_t task);
/* For a job with no child. False if that has died without a result. */
bool binding_job_finish(struct binding_job *job);
void binding_job_release(struct binding_job *job);

#endif
