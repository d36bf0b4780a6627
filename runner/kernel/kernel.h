/* Running a .ko. The front end is the same as for the user runtime. Its supervisor
   loads the module, tells it what only user space can know, and passes its records on to
   the front end's ring. It outlives the front end, to unload the module. */
#ifndef PTAP_RUNNER_KERNEL_KERNEL_H
#define PTAP_RUNNER_KERNEL_KERNEL_H

#include "runner/session/session.h"

/* A module_reader. It lays out the data of a .ko as an image, and describes the module from it. */
bool kernel_read_module(struct module *module, Elf *elf, struct failure *failure);

/* Whether this user could load a kernel module now, for that process or 0. If not, `failure` says
   what would help. */
bool kernel_check_loading(pid_t target, struct failure *failure);

/* `front` is the channel to the front end; `commands` is the one on which system() is asked for. */
void kernel_supervisor_main(struct session *session, int front, int commands)
    __attribute__((noreturn));

#endif
