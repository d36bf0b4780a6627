/* process.thread.final, in the threads that outlive the run. */
#ifndef PTAP_RUNTIME_KERNEL_PROBES_FINALS_H
#define PTAP_RUNTIME_KERNEL_PROBES_FINALS_H

/* Once no other handler can be running. It defers work. */
void ptap_finals_fire(void);

#endif
