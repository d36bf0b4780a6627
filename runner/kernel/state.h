/* What the kernel runtime's supervisor keeps about its run. */
#ifndef PTAP_RUNNER_KERNEL_STATE_H
#define PTAP_RUNNER_KERNEL_STATE_H

#include "abi/kernel/control.h"
#include "binary/elf/binary.h"
#include "runner/kernel/description.h"
#include "runner/session/run.h"

struct kernel_run {
    struct run base;
    char name[KERNEL_NAME_SIZE]; /* of the loaded module, or "" */
    int control, signals;
    bool has_run;          /* it got past its begin probes */
    uint64_t next_listing; /* of the cgroup */
    struct ptap_progress progress;
    char *records; /* read, and not yet passed on */
    size_t record_bytes;
    VECTOR(uint32_t) image_ids; /* the front end's, by the module's */
    uint32_t image_count;
    VECTOR(struct binary *) files; /* by the module's numbers; NULL until asked about */
    bool *has_hooks;               /* by probe */
    VECTOR(struct message) posts;  /* requests for procfs, of which the module has the first */
    struct table loaders;          /* the files that have been searched for one */
};

#endif
