/* The process that serves a run's procfs files on the user runtime. It is one of its own so that it
   goes on while the front end is stopped, and can remove them after that has been killed. It runs
   none of the module's code.

   On its channel to the front end it first sends MESSAGE_DONE with the folder's path, or
   MESSAGE_ERROR. It is then sent the channel to the supervisor. */
#ifndef PTAP_RUNNER_FRONT_PROCFS_SERVER_H
#define PTAP_RUNNER_FRONT_PROCFS_SERVER_H

#include "runner/session/session.h"

/* For a new child of the front end. It ends when the channel is shut down, or the front end dies.
 */
_Noreturn void procfs_server_main(const struct session *session, int front);

#endif
