/* A thread that stops in an inlay is at once put where the rest of the supervisor knows it: before
   the hook, after it, or in the handler itself, as if it had come by the trampoline. */
#ifndef PTAP_RUNNER_PTRACE_SIGNALS_INLAYS_H
#define PTAP_RUNNER_PTRACE_SIGNALS_INLAYS_H

#include "runner/ptrace/patching/whereabouts.h"

/* A thread at an inlay's first instruction is left there: it is not yet in it. */
void inlays_take_out(struct supervisor *supervisor, struct thread *thread);
/* A step would overwrite what an inlay has saved. So a thread that is about to be stepped into one
   is sent to its twin. */
void inlays_avoid(struct supervisor *supervisor, struct thread *thread);

/* The rest is the architecture's. */

struct inlay_stop {
    struct inlay_address at;
    const struct module *module;
    struct ptap_context *context;
    int memory; /* a descriptor for the process's */
};

void machine_leave_inlay(struct machine *machine, const struct inlay_stop *stop);
/* For a thread between the landmarks `midway_first` and `midway_end`: does what it was about to. */
void machine_finish_midway(struct machine *machine, struct ptap_context *context,
                           const struct ptap_landmarks *marks);

#endif
