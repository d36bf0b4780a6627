/* The output ring, as the rest of the host uses it. */
#ifndef PTAP_RUNTIME_KERNEL_RUN_OUTPUT_H
#define PTAP_RUNTIME_KERNEL_RUN_OUTPUT_H

#include "runtime/kernel/run/run.h"

int ptap_ring_start(void);
void ptap_ring_release(void);
bool ptap_ring_has_records(void);
/* Sleeps until no handler waits for room, or the run is ending. */
void ptap_wait_with_writers(void);
ssize_t ptap_ring_read(char __user *to, size_t size);
/* Sends a warning, or an error that ends the run. For the host's own threads. */
void ptap_report(enum ptap_record_kind kind, const char *format, ...) PTAP_PRINTF_LIKE(2, 3);

#endif
