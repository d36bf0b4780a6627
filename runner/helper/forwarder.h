/* The forwarder is a process that passes on the output of a confined target's commands. */
#ifndef PTAP_RUNNER_HELPER_FORWARDER_H
#define PTAP_RUNNER_HELPER_FORWARDER_H

/* Makes this process's stdout and stderr pipes, which lead to what they were until the descriptor
   that is returned is written to or closed. -1 is a failure. */
int forwarder_start(void);

#endif
