/* Running a .ko. The front end is the same as for the user runtime. Its supervisor
   loads the module, tells it what only user space can know, and passes its records on to
   the front end's ring. It outlives the front end, to unload the module. */
#ifndef PTAP_RUNNER_KERNEL_KERNEL_H
#define PTAP_RUNNER_KERNEL_KERNEL_H

#include "runner/session/session.h"

/* `front` is the channel to the front end; `commands` is the one on which system() is asked for. */
void kernel_supervisor_main(struct session *session, int front, int commands)
    __attribute__((noreturn));

#endif
