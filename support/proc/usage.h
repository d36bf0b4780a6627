/* What /proc says in answer to a handler's question about a task. */
#ifndef PTAP_SUPPORT_PROC_USAGE_H
#define PTAP_SUPPORT_PROC_USAGE_H

#include "abi/usage.h"

#include <stdint.h>
#include <sys/types.h>

/* 0 if the task has gone. */
int64_t usage_read(pid_t task, enum ptap_usage usage);
/* In nanoseconds, as its own clock has it; 0 if the kernel does not say. */
int64_t usage_cpu_time(pid_t task);
/* The same for all the threads of a process, by one system call. */
uint64_t usage_process_time(pid_t pid);
/* A descriptor for the next, or -1. */
int usage_open_sizes(pid_t task);
/* The pages of its address space that are neither private data nor stack; 0 if it has gone. */
uint64_t usage_size_without_data(int sizes);

#endif
