/* The text of an instruction, for insn_text(). */
#ifndef PTAP_RUNTIME_KERNEL_PROCESSES_TEXTS_H
#define PTAP_RUNTIME_KERNEL_PROCESSES_TEXTS_H

#include "runtime/kernel/run/workers.h"

/* NULL if the runner does not answer, or there is no memory. */
const char *ptap_text_of(struct ptap_event *event, uint64_t address, const struct ptap_code *code);
void ptap_texts_release(void);

#endif
