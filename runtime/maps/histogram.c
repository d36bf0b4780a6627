/* Draws a histogram as a bar chart. A few empty buckets stay around those in use, and a longer run
   of them becomes a "~". */
#include "runtime/core/format.h"
#include "runtime/core/sink.h"
#include "runtime/maps/statistics.h"

#define LABEL_SIZE 24

struct chart {
    const struct ptap_shape *shape;
    const int64_t *counts;
    int64_t first, last; /* the buckets that are shown */
    int label_width, count_width;
    int64_t scale; /* samples to a mark */
};

static int label(const struct ptap_shape *shape, int64_t bucket, char text[LABEL_SIZE])
{
    const char *prefix = "";
    uint64_t value = 0;
    int64_t bits = bucket - PTAP_LOG_BUCKETS / 2;
    if (!shape->step) {
        if (bits)
            value = bits > 0 ? 1ULL << (bits - 1) : 0 - (1ULL << (-bits - 1));
    } else if (bucket == 0) {
        prefix = "<";
        value = shape->low;
    } else if (bucket == shape->buckets - 1) {
        prefix = ">";
        value = shape->low + (bucket - 2) * shape->step;
    } else {
        value = shape->low + (bucket - 1) * shape->step;
    }
    return ptap_format(text, LABEL_SIZE, "%s%lld", prefix, (long long)value);
}

/* The margin reaches neither below zero nor into an empty bucket for what is out of range. */
static void choose_buckets(struct chart *chart)
{
    const struct ptap_shape *shape = chart->shape;
    chart->first = 0;
    chart->last = shape->buckets - 1;
    while (chart->first < chart->last && !chart->counts[chart->first])
        chart->first++;
    while (chart->last > chart->first && !chart->counts[chart->last])
        chart->last--;
    int64_t lowest = shape->step ? 1 : 0;
    if (!shape->step && chart->first >= PTAP_LOG_BUCKETS / 2)
        lowest = PTAP_LOG_BUCKETS / 2;
    int64_t highest = shape->buckets - (shape->step ? 2 : 1);
    for (int margin = 0; margin < 2; margin++) {
        chart->first -= chart->first > lowest;
        chart->last += chart->last < highest;
    }
}

static void choose_widths(struct chart *chart)
{
    char text[LABEL_SIZE];
    int64_t most = 1;
    chart->label_width = sizeof "value" - 1;
    for (int64_t bucket = chart->first; bucket <= chart->last; bucket++) {
        int width = label(chart->shape, bucket, text);
        if (width > chart->label_width)
            chart->label_width = width;
        if (chart->counts[bucket] > most)
            most = chart->counts[bucket];
    }
    chart->count_width = ptap_format(text, sizeof text, "%lld", (long long)most);
    chart->scale = (most - 1) / ptap_limits.histogram_width + 1;
}

static bool is_elided(const struct chart *chart, int64_t bucket)
{
    int64_t reach = (int32_t)ptap_limits.histogram_elision;
    int64_t near = bucket - reach > chart->first ? bucket - reach : chart->first;
    for (; near <= bucket + reach && near <= chart->last; near++)
        if (chart->counts[near])
            return false;
    return reach >= 0;
}

static void draw_row(struct ptap_sink *sink, const struct chart *chart, int64_t bucket)
{
    char text[LABEL_SIZE];
    label(chart->shape, bucket, text);
    int64_t marks = chart->counts[bucket] / chart->scale;
    ptap_sink_format(sink, "%*s |", chart->label_width, text);
    ptap_sink_repeat(sink, '@', marks);
    ptap_sink_repeat(sink, ' ', ptap_limits.histogram_width - marks);
    ptap_sink_format(sink, " %*lld\n", chart->count_width, (long long)chart->counts[bucket]);
}

static void draw(struct ptap_sink *sink, const struct chart *chart)
{
    ptap_sink_format(sink, "%*s |", chart->label_width, "value");
    ptap_sink_repeat(sink, '-', ptap_limits.histogram_width);
    ptap_sink_format(sink, " count\n");
    bool after_gap = false;
    for (int64_t bucket = chart->first; bucket <= chart->last; bucket++) {
        if (is_elided(chart, bucket)) {
            after_gap = true;
            continue;
        }
        if (after_gap)
            ptap_sink_format(sink, "%*s ~\n", chart->label_width, "");
        after_gap = false;
        draw_row(sink, chart, bucket);
    }
    ptap_sink_add_byte(sink, '\n');
}

void ptap_print_histogram(struct ptap_context *context, char *destination,
                          struct ptap_statistic *statistic, const struct ptap_shape *shape)
{
    struct chart chart = {.shape = shape, .counts = ptap_buckets(statistic)};
    choose_buckets(&chart);
    choose_widths(&chart);
    struct ptap_sink sink;
    if (destination)
        sink = ptap_sink_to_buffer(destination, ptap_limits.string_size);
    else
        ptap_sink_to_output(&sink, context);
    draw(&sink, &chart);
    ptap_sink_close(&sink);
}
