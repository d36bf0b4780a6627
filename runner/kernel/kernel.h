/* Running a .ko. The front end is the same as for the user runtime. In the place of the supervisor
   a process loads the module, tells it what only user space can know, and passes its records on to
   the front end's ring. It outlives the front end, to unload the module. */
#ifndef PTAP_RUNNER_KERNEL_KERNEL_H
#define PTAP_RUNNER_KERNEL_KERNEL_H

#include "runner/session/session.h"

#include <libelf.h>

/* Lays out the data of a .ko as an image, and describes the module from that. */
bool kernel_read_module(struct module *module, Elf *elf, struct failure *failure);

/* As supervisor_main(). */
void kernel_supervisor_main(struct session *session, int front, int commands)
    __attribute__((noreturn));

#endif
