/* Draws a histogram as a bar chart, for a script and for the runner alike. */
#ifndef PTAP_RUNTIME_MAPS_CHART_H
#define PTAP_RUNTIME_MAPS_CHART_H

#include "abi/types.h"

struct ptap_chart {
    const int64_t *counts; /* not all 0 */
    int64_t buckets;
    int64_t low, step; /* as in struct ptap_shape */
    int64_t width, elision;
    size_t (*format)(char *text, size_t size, const char *format, ...);
    void (*repeat)(void *data, char byte, int64_t count);
    void *data;
};

void ptap_draw_chart(const struct ptap_chart *chart);

#endif
