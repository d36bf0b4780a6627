/* Tasks by their addresses. No reference is held, and any address may be given: a bad one raises an
   error, and 0 gives 0. Ids are those of the runner's namespace. */
#ifndef PTAP_RUNTIME_KERNEL_LIBRARY_TASKS_H
#define PTAP_RUNTIME_KERNEL_LIBRARY_TASKS_H

#include "runtime/kernel/library/memory.h"

/* The task that pid() and execname() describe. */
uint64_t ptap_task_of_event(struct ptap_context *context);
/* 0 if no thread has that id. */
uint64_t ptap_task_with_id(int64_t id);

/* A script names a task by its address, which lies in the upper half, or by its thread's id. */
static inline uint64_t ptap_task_address(int64_t task)
{
    return task < -INT16_MAX ? (uint64_t)task : ptap_task_with_id(task);
}

int64_t ptap_task_id(struct ptap_context *context, uint64_t task, bool of_process);
/* The id in a struct pid. */
int64_t ptap_task_id_in(struct ptap_context *context, uint64_t pid);
/* Whether it has been told that a signal is pending. */
bool ptap_task_has_signal(struct ptap_context *context, uint64_t task);
/* The addresses in the kernel's stack of a task that is on no processor; otherwise "". */
void ptap_task_stack(struct ptap_context *context, char *destination, uint64_t task);

#endif
