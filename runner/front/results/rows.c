#include "runner/front/results/rows.h"

#include <ctype.h>
#include <stdio.h>

#define PER " per "

struct reader {
    const char *next, *end;
};

static const char *take_string(struct reader *reader)
{
    const char *string = reader->next, *zero = memchr(string, 0, reader->end - string);
    if (zero)
        reader->next = zero + 1;
    return zero ? string : NULL;
}

static bool take_bytes(struct reader *reader, void *to, size_t size)
{
    if ((size_t)(reader->end - reader->next) < size)
        return false;
    memcpy(to, reader->next, size);
    reader->next += size;
    return true;
}

/* Names go into every format as they are. `separator` may stand between several. */
static bool has_sound_names(const char *text, char separator)
{
    bool is_first = true;
    for (; *text; is_first = *text++ == separator) {
        unsigned char character = *text;
        if (!isascii(character) ||
            !(is_first ? isalpha(character)
                       : isalnum(character) || character == '_' || *text == separator))
            return false;
    }
    return !is_first;
}

static bool read_histogram(struct reader *reader, struct metric *metric, struct stack labels)
{
    struct ptap_row_samples samples;
    if (!take_bytes(reader, &samples, sizeof samples) || samples.count < 0 || !samples.buckets)
        return false;
    struct histogram_row *row = metric_add(metric, labels, samples.sum)->histogram;
    for (struct ptap_row_bucket bucket; samples.buckets; samples.buckets--) {
        if (!take_bytes(reader, &bucket, sizeof bucket) || bucket.count <= 0 ||
            bucket.number >= PTAP_FINE_BUCKETS)
            return false;
        histogram_add_bucket(row, &metric->weights.keys, bucket);
    }
    histogram_add_count(row, samples.count, samples.min, samples.max);
    return true;
}

static bool read_row(struct reader *reader, struct metric *metric, unsigned label_count)
{
    struct stack labels = {reader->next, 0, true};
    for (unsigned index = 0; index < label_count; index++)
        if (!take_string(reader))
            return false;
    labels.size = reader->next - labels.bytes;
    if (metric->kind == PTAP_METRIC_HISTOGRAM)
        return read_histogram(reader, metric, labels);
    int64_t value;
    return take_bytes(reader, &value, sizeof value) && metric_add(metric, labels, value);
}

bool rows_read(metric_list *list, const char *bytes, size_t size)
{
    struct reader reader = {bytes, bytes + size};
    struct ptap_rows_record header;
    struct metric like = {0};
    if (!take_bytes(&reader, &header, sizeof header) || header.kind >= PTAP_METRIC_KINDS ||
        !(like.name = take_string(&reader)) || !(like.labels = take_string(&reader)) ||
        !(like.unit = take_string(&reader)) || !(like.help = take_string(&reader)) ||
        !has_sound_names(like.name, 0) ||
        ((*like.labels || header.kind == PTAP_METRIC_NOTE) && !has_sound_names(like.labels, ',')))
        return false;
    like.kind = header.kind;
    unsigned label_count = metric_label_count(&like);
    if (label_count > PTAP_MOST_LABELS)
        return false;
    struct metric *metric = metrics_obtain(list, &like);
    while (reader.next < reader.end)
        if (!read_row(&reader, metric, label_count))
            return false;
    return true;
}

void rows_write(struct text *out, const struct metric *metric)
{
    const char *const strings[] = {metric->name, metric->labels, metric->unit, metric->help};
    text_add_bytes(out, &(struct ptap_rows_record){.kind = metric->kind},
                   sizeof(struct ptap_rows_record));
    for (size_t index = 0; index < COUNT_OF(strings); index++)
        text_add_bytes(out, strings[index], strlen(strings[index]) + 1);
    TABLE_EACH (entry, &metric->weights) {
        const struct weight *weight = entry->value;
        const struct histogram_row *row = weight->histogram;
        if (row && !row->buckets.count)
            continue;
        text_add_bytes(out, entry->key, entry->key_size);
        if (!row) {
            text_add_bytes(out, &weight->value, sizeof weight->value);
            continue;
        }
        struct ptap_row_samples samples = {row->count, weight->value, row->min, row->max,
                                           row->buckets.count};
        text_add_bytes(out, &samples, sizeof samples);
        text_add_bytes(out, row->buckets.items, row->buckets.count * sizeof *row->buckets.items);
    }
}

struct unit unit_of(const struct metric *metric)
{
    struct unit unit;
    const char *per = metric->kind == PTAP_METRIC_HISTOGRAM ? strstr(metric->unit, PER) : NULL;
    int length = (int)(per ? (size_t)(per - metric->unit) : strlen(metric->unit));
    snprintf(unit.name, sizeof unit.name, "%.*s", length, metric->unit);
    snprintf(unit.counted, sizeof unit.counted, "%s%s", per ? per + strlen(PER) : "",
             per ? "s" : "");
    if (!length)
        snprintf(unit.name, sizeof unit.name, "count");
    unit.is_time = strcmp(unit.name, "nanoseconds") == 0;
    unit.is_count = strcmp(unit.name, "count") == 0;
    return unit;
}
