/* What the tapsets need of the kernel's constants and functions. It is here so that a script's own
   C reads none of the kernel's headers. */
#ifndef PTAP_RUNTIME_KERNEL_LIBRARY_SYSTEM_H
#define PTAP_RUNTIME_KERNEL_LIBRARY_SYSTEM_H

#include "runtime/core/strings.h"

/* In hundredths. `index` is 0, 1 or 2. */
int64_t ptap_load_average(unsigned index);
int64_t ptap_kernel_jiffies(void);

int64_t ptap_kernel_stack_size(void);
int64_t ptap_kernel_stack_used(struct ptap_context *context);

/* The address of one of the kernel's variables; 0 if it has none, or the handler cannot sleep. */
uint64_t ptap_kernel_variable(struct ptap_context *context, const char *name);

void ptap_kernel_trace(const char *line);
void ptap_kernel_log(int64_t level, const char *line);
void ptap_kernel_panic(const char *message);

/* `kind` is one of the VM_FAULT_ globals of tapset/kernel/vm.stp. */
bool ptap_fault_is_of_kind(uint64_t fault, int64_t kind);
int64_t ptap_node_of_address(uint64_t address);
void ptap_name_allocation_flags(char *destination, uint64_t flags);

#endif
