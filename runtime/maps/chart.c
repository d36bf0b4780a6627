/* A few empty buckets stay around those in use, and a longer run of them becomes a "~". */
#include "runtime/maps/chart.h"

#define LABEL_SIZE 24

struct layout {
    int64_t first, last; /* the buckets that are shown */
    int label_width, count_width;
    int64_t scale; /* samples to a mark */
};

static int label(const struct ptap_chart *chart, int64_t bucket, char text[LABEL_SIZE])
{
    const char *prefix = "";
    uint64_t value = 0;
    int64_t bits = bucket - chart->buckets / 2;
    if (!chart->step) {
        if (bits)
            value = bits > 0 ? 1ULL << (bits - 1) : 0 - (1ULL << (-bits - 1));
    } else if (bucket == 0) {
        prefix = "<";
        value = chart->low;
    } else if (bucket == chart->buckets - 1) {
        prefix = ">";
        value = chart->low + (bucket - 2) * chart->step;
    } else {
        value = chart->low + (bucket - 1) * chart->step;
    }
    return (int)chart->format(text, LABEL_SIZE, "%s%lld", prefix, (long long)value);
}

/* The margin reaches neither below zero nor into an empty bucket for what is out of range. */
static void choose_buckets(const struct ptap_chart *chart, struct layout *layout)
{
    layout->first = 0;
    layout->last = chart->buckets - 1;
    while (layout->first < layout->last && !chart->counts[layout->first])
        layout->first++;
    while (layout->last > layout->first && !chart->counts[layout->last])
        layout->last--;
    int64_t lowest = chart->step ? 1 : 0;
    if (!chart->step && layout->first >= chart->buckets / 2)
        lowest = chart->buckets / 2;
    int64_t highest = chart->buckets - (chart->step ? 2 : 1);
    for (int margin = 0; margin < 2; margin++) {
        layout->first -= layout->first > lowest;
        layout->last += layout->last < highest;
    }
}

static void choose_widths(const struct ptap_chart *chart, struct layout *layout)
{
    char text[LABEL_SIZE];
    int64_t most = 1;
    layout->label_width = sizeof "value" - 1;
    for (int64_t bucket = layout->first; bucket <= layout->last; bucket++) {
        int width = label(chart, bucket, text);
        if (width > layout->label_width)
            layout->label_width = width;
        if (chart->counts[bucket] > most)
            most = chart->counts[bucket];
    }
    layout->count_width = (int)chart->format(text, sizeof text, "%lld", (long long)most);
    layout->scale = (most - 1) / chart->width + 1;
}

static bool is_elided(const struct ptap_chart *chart, const struct layout *layout, int64_t bucket)
{
    int64_t reach = chart->elision;
    int64_t near = bucket - reach > layout->first ? bucket - reach : layout->first;
    for (; near <= bucket + reach && near <= layout->last; near++)
        if (chart->counts[near])
            return false;
    return reach >= 0;
}

/* Adds the text at the right of a field, and then `after`. */
static void add_field(const struct ptap_chart *chart, int width, const char *text,
                      const char *after)
{
    char field[2 * LABEL_SIZE];
    chart->format(field, sizeof field, "%*s%s", width, text, after);
    for (const char *next = field; *next; next++)
        chart->repeat(chart->data, *next, 1);
}

static void draw_row(const struct ptap_chart *chart, const struct layout *layout, int64_t bucket)
{
    char text[LABEL_SIZE];
    int64_t marks = chart->counts[bucket] / layout->scale;
    label(chart, bucket, text);
    add_field(chart, layout->label_width, text, " |");
    chart->repeat(chart->data, '@', marks);
    chart->repeat(chart->data, ' ', chart->width - marks + 1);
    chart->format(text, sizeof text, "%lld", (long long)chart->counts[bucket]);
    add_field(chart, layout->count_width, text, "\n");
}

void ptap_draw_chart(const struct ptap_chart *chart)
{
    struct layout layout;
    choose_buckets(chart, &layout);
    choose_widths(chart, &layout);
    add_field(chart, layout.label_width, "value", " |");
    chart->repeat(chart->data, '-', chart->width);
    add_field(chart, 0, " count", "\n");
    bool after_gap = false;
    for (int64_t bucket = layout.first; bucket <= layout.last; bucket++) {
        if (is_elided(chart, &layout, bucket)) {
            after_gap = true;
            continue;
        }
        if (after_gap)
            add_field(chart, layout.label_width, "", " ~\n");
        after_gap = false;
        draw_row(chart, &layout, bucket);
    }
    chart->repeat(chart->data, '\n', 1);
}
