/* Prints a statistic's histogram. */
#include "runtime/core/format.h"
#include "runtime/core/sink.h"
#include "runtime/maps/chart.h"
#include "runtime/maps/statistics.h"

static void repeat(void *sink, char byte, int64_t count)
{
    ptap_sink_repeat(sink, byte, count);
}

void ptap_print_histogram(struct ptap_context *context, char *destination,
                          struct ptap_statistic *statistic, const struct ptap_shape *shape)
{
    struct ptap_sink sink;
    if (destination)
        sink = ptap_sink_to_buffer(destination, ptap_limits.string_size);
    else
        ptap_sink_to_output(&sink, context);
    ptap_draw_chart(&(struct ptap_chart){ptap_buckets(statistic), shape->buckets, shape->low,
                                         shape->step, ptap_limits.histogram_width,
                                         (int32_t)ptap_limits.histogram_elision, ptap_format,
                                         repeat, &sink});
    ptap_sink_close(&sink);
}
