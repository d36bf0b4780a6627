/* A task's memory and processor time, from /proc. */
#ifndef PTAP_SUPPORT_PROC_USAGE_H
#define PTAP_SUPPORT_PROC_USAGE_H

#include "abi/usage.h"

#include <stdint.h>

/* Pages or ticks; 0 if there is no such task. */
uint32_t usage_read(uint32_t task, enum ptap_usage usage);

#endif
