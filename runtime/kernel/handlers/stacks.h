/* The kernel's own stack, at a kprobe. Its addresses have names from the kernel's symbol table. */
#ifndef PTAP_RUNTIME_KERNEL_HANDLERS_STACKS_H
#define PTAP_RUNTIME_KERNEL_HANDLERS_STACKS_H

#include "runtime/core/context.h"

/* Fills a string's result with addresses, each followed by a space. */
void ptap_kernel_stack_addresses(struct ptap_context *context, char *result);
/* Whether such a string starts with an address in the kernel. */
bool ptap_is_kernel_stack(const char *addresses);
/* A line for each address: printed if `result` is NULL, or else as many as fit there. */
void ptap_kernel_stack_lines(struct ptap_context *context, char *result, const char *addresses);

#endif
