/* The LTTng-UST tracepoint of markers.c. LTTng includes this file several times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "markers_lttng.h"

#if !defined PTAP_BENCH_MARKERS_LTTNG_H || defined LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ
#define PTAP_BENCH_MARKERS_LTTNG_H

#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(bench, hit, LTTNG_UST_TP_ARGS(int, first, int, second),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(int, first, first)
                                                   lttng_ust_field_integer(int, second, second)))

#endif

#include <lttng/tracepoint-event.h>
