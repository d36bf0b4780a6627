/* The kernel's own stack, at an event in the kernel, and names for its addresses. */
#ifndef PTAP_RUNTIME_KERNEL_HANDLERS_STACKS_H
#define PTAP_RUNTIME_KERNEL_HANDLERS_STACKS_H

#include "runtime/stacks/symbols.h"

/* Fills a string's result with the addresses of up to `most` frames, each followed by a space. With
   0, MAXBACKTRACE is the limit. */
void ptap_kernel_stack_addresses(struct ptap_context *context, char *result, uint64_t most);
/* 0 if the stack is not that deep. */
uint64_t ptap_kernel_stack_frame(struct ptap_context *context, uint64_t level);
/* Whether a string of addresses starts with one in the kernel. */
bool ptap_is_kernel_stack(const char *addresses);
/* A line for each address, or for each frame of the event if `addresses` is NULL. They are printed
   if `result` is NULL, and otherwise it gets as many as fit. */
void ptap_kernel_stack_lines(struct ptap_context *context, char *result, const char *addresses);
/* Has the runner print the event's stack with its source lines. */
void ptap_kernel_stack_send(struct ptap_context *context);

/* Fills a string's result with the symbol's name, or with its offset, size and module too. */
void ptap_kernel_describe(struct ptap_context *context, char *result, uint64_t address,
                          bool is_whole);
/* The module that holds the address, or "kernel". NULL if neither does. */
const char *ptap_kernel_module_at(struct ptap_context *context, uint64_t address);

#endif
