/* A PTAP_SITE_PERF has the event's config in `address`, and its type and these flags in `spread`.
   It fires after every `parameter` events, unless it has a `name`: then it only counts, for @perf.
   With a scope it is in each thread of those processes, and otherwise on each processor. */
#ifndef PTAP_ABI_KERNEL_PERF_H
#define PTAP_ABI_KERNEL_PERF_H

#define PTAP_PERF_TYPE 0xffffffffULL
#define PTAP_PERF_IS_RATE (1ULL << 32) /* it fires `parameter` times a second instead */
#define PTAP_PERF_IS_OPTIONAL (1ULL << 33)

#endif
