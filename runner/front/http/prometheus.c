/* Each metric is a family of series. One of stacks is a single series, its total. Times are in
   seconds, as Prometheus would have them. */
#include "runner/front/http/prometheus.h"

#include "runner/front/results/rows.h"
#include "runner/front/views/escape.h"
#include "support/file.h"

#include <ctype.h>
#include <inttypes.h>

#define OWN_PREFIX "ptap_"
#define OVERFLOW_LABELS PTAP_OVERFLOW_LABEL "=\"true\""

/* A histogram's bounds are 2^k - 1, which fine buckets give exactly. Every scrape and host has the
   same ones, so that they can be added up; only a greater sample brings more. */
enum {
    FIRST_TIME_BOUND = 6, /* 63 ns */
    LAST_TIME_BOUND = 36, /* 69 s */
    LAST_BOUND = 30,
    OTHER_SERIES = 3, /* +Inf, the sum and the count */
};

struct scrape {
    struct text *out;
    const struct runner_options *options;
    const metric_list *earlier;
    metric_list shown;
    struct table names; /* of the families so far */
    struct metric dropped;
    struct text start, labels;
};

struct family {
    struct text name;
    unsigned decimals;
    int first_bound, last_bound;
    struct text bounds[DOUBLING_BUCKETS / 2]; /* what follows the other labels */
};

static void add_name_part(struct text *name, const char *part)
{
    if (name->length && name->bytes[name->length - 1] != '_')
        text_add_character(name, '_');
    for (; *part; part++)
        text_add_character(name, isascii(*part) && isalnum((unsigned char)*part) ? *part : '_');
}

static bool ends_with_part(const struct text *name, const char *part)
{
    size_t length = strlen(part);
    return name->length > length && name->bytes[name->length - length - 1] == '_' &&
           file_has_suffix(name->bytes, part);
}

/* A script's exported metrics have the names that it gave them. */
static void name_family(struct family *family, const struct scrape *scrape,
                        const struct metric *metric, bool is_exported)
{
    struct text *name = &family->name;
    struct unit unit = unit_of(metric);
    const char *tool = scrape->options->tool, *unit_name = unit.is_time ? "seconds" : unit.name;
    if (strncmp(metric->name, OWN_PREFIX, strlen(OWN_PREFIX)) != 0 && (tool || !is_exported))
        add_name_part(name, OWN_PREFIX);
    if (name->length && tool)
        add_name_part(name, tool);
    add_name_part(name, metric->name);
    if (metric->kind == PTAP_METRIC_COUNTER && ends_with_part(name, "total"))
        text_truncate(name, name->length - strlen("_total"));
    if (!unit.is_count && !ends_with_part(name, unit_name))
        add_name_part(name, unit_name);
    if (metric->kind == PTAP_METRIC_COUNTER || metric->kind == PTAP_METRIC_NOTE)
        add_name_part(name, metric->kind == PTAP_METRIC_NOTE ? "info" : "total");
    family->decimals = unit.is_time ? 9 : 0;
    family->first_bound = unit.is_time ? FIRST_TIME_BOUND : 0;
    family->last_bound = unit.is_time ? LAST_TIME_BOUND : LAST_BOUND;
}

static void add_value(struct text *out, int64_t value, unsigned decimals)
{
    text_add_number(out, value, decimals);
    for (; decimals && out->bytes[out->length - 1] == '0'; decimals--)
        text_truncate(out, out->length - (decimals == 1 ? 2 : 1));
}

static void choose_bounds(struct family *family, const struct metric *metric)
{
    TABLE_EACH (entry, &metric->weights) {
        int64_t max = ((const struct weight *)entry->value)->histogram->max;
        while (max > 0 && max >> family->last_bound)
            family->last_bound++;
    }
    for (int bound = family->first_bound; bound <= family->last_bound; bound++) {
        text_add(&family->bounds[bound], "le=\"");
        add_value(&family->bounds[bound], (int64_t)((1ULL << bound) - 1), family->decimals);
        text_add(&family->bounds[bound], "\"} ");
    }
}

static void write_series(struct scrape *scrape, const struct family *family, const char *suffix,
                         int64_t value, unsigned decimals)
{
    struct text *out = scrape->out;
    text_add_bytes(out, family->name.bytes, family->name.length);
    text_add(out, suffix);
    if (scrape->labels.length) {
        text_add_character(out, '{');
        text_add_bytes(out, scrape->labels.bytes, scrape->labels.length);
        text_add_character(out, '}');
    }
    text_add_character(out, ' ');
    add_value(out, value, decimals);
    text_add_character(out, '\n');
}

static void write_buckets(struct scrape *scrape, const struct family *family,
                          const struct histogram_row *row)
{
    struct text *out = scrape->out, *start = &scrape->start;
    int64_t counts[DOUBLING_BUCKETS], below = 0;
    histogram_by_doublings(row, counts);
    text_truncate(start, 0);
    text_add_format(start, "%s_bucket{%s%s", family->name.bytes, text_string(&scrape->labels),
                    scrape->labels.length ? "," : "");
    for (int bound = -DOUBLING_BUCKETS / 2; bound <= family->last_bound; bound++) {
        below = wrapping_sum(below, counts[DOUBLING_BUCKETS / 2 + bound]);
        if (bound < family->first_bound)
            continue;
        text_add_bytes(out, start->bytes, start->length);
        text_add_bytes(out, family->bounds[bound].bytes, family->bounds[bound].length);
        text_add_number(out, below, 0);
        text_add_character(out, '\n');
    }
    text_add_format(out, "%sle=\"+Inf\"} %" PRId64 "\n", start->bytes, row->count);
}

/* Its labels are in `scrape`. */
static void write_row(struct scrape *scrape, const struct family *family,
                      const struct weight *weight)
{
    if (weight->histogram)
        write_buckets(scrape, family, weight->histogram);
    write_series(scrape, family, weight->histogram ? "_sum" : "", weight->value, family->decimals);
    if (weight->histogram)
        write_series(scrape, family, "_count", weight->histogram->count, 0);
}

static void set_labels(struct text *labels, const struct metric *metric,
                       const struct weight *weight)
{
    text_truncate(labels, 0);
    LABEL_EACH (label, metric, weight) {
        if (labels->length)
            text_add_character(labels, ',');
        text_add_bytes(labels, label.name, label.name_length);
        text_add(labels, "=\"");
        escape_prometheus(labels, label.value, true);
        text_add_character(labels, '"');
    }
}

static bool is_printable(const struct table_entry *entry)
{
    for (size_t index = 0; index < entry->key_size; index++)
        if (entry->key[index] && !escape_is_printable(entry->key[index]))
            return false;
    return true;
}

/* Strings that differ only in what is not text would be the same series twice. */
static void make_labels_text(struct metric *metric)
{
    bool is_text = true;
    TABLE_EACH (entry, &metric->weights)
        is_text = is_text && is_printable(entry);
    if (is_text)
        return;
    metric_list list = {0};
    struct metric *clean = metrics_obtain(&list, metric);
    struct text key = {0};
    TABLE_EACH (entry, &metric->weights) {
        const struct weight *weight = entry->value;
        text_truncate(&key, 0);
        LABEL_EACH (label, metric, weight) {
            escape_plain(&key, label.value);
            text_add_character(&key, 0);
        }
        metric_add_weight(clean, (struct stack){text_string(&key), key.length, true}, weight);
    }
    text_release(&key);
    table_release(&metric->weights);
    *metric = *clean;
    VECTOR_RELEASE(&list);
}

/* A row that had a series keeps it, whatever order the rows come in. Those that find no room are
   added up in one more series, so that totals stay right; and are taken out of `metric`. */
static void write_rows(struct scrape *scrape, const struct family *family, struct metric *metric)
{
    size_t each = metric->kind != PTAP_METRIC_HISTOGRAM
                      ? 1
                      : family->last_bound - family->first_bound + 1 + OTHER_SERIES;
    size_t room = scrape->options->most_series / each ?: 1;
    const struct metric *earlier =
        metric->weights.entries.count > room ? metrics_find(scrape->earlier, metric) : NULL;
    struct metric rest = {.kind = metric->kind};
    size_t dropped = 0, left = room;
    TABLE_EACH (entry, &metric->weights)
        left -= left && earlier && table_get_bytes(&earlier->weights, entry->key, entry->key_size);
    TABLE_EACH (entry, &metric->weights) {
        bool is_old = earlier && table_get_bytes(&earlier->weights, entry->key, entry->key_size);
        if (room && (is_old || left)) {
            room--;
            left -= !is_old;
            set_labels(&scrape->labels, metric, entry->value);
            write_row(scrape, family, entry->value);
            continue;
        }
        metric_add_weight(&rest, (struct stack){"", 0, true}, entry->value);
        entry->value = NULL;
        dropped += each;
    }
    if (dropped) {
        text_truncate(&scrape->labels, 0);
        text_add(&scrape->labels, OVERFLOW_LABELS);
        write_row(scrape, family, rest.weights.entries.items->value);
        metric_add(&scrape->dropped,
                   (struct stack){family->name.bytes, family->name.length + 1, true},
                   (int64_t)dropped);
    }
    table_release(&rest.weights);
}

/* A histogram also takes the names of its series. False if another family has one of them, for
   which Prometheus would refuse the scrape or mix the two up. */
static bool take_names(struct scrape *scrape, const char *name, bool is_histogram)
{
    static const char *const suffixes[] = {"", "_bucket", "_sum", "_count"};
    size_t count = is_histogram ? COUNT_OF(suffixes) : 1;
    char *names[COUNT_OF(suffixes)];
    bool are_free = true;
    for (size_t index = 0; index < count; index++) {
        names[index] = memory_format("%s%s", name, suffixes[index]);
        are_free = are_free && !table_get(&scrape->names, names[index]);
    }
    for (size_t index = 0; index < count; index++) {
        if (are_free)
            *table_slot(&scrape->names, names[index]) = scrape;
        free(names[index]);
    }
    return are_free;
}

static void write_family(struct scrape *scrape, struct metric *metric, bool is_exported)
{
    static const char *const types[PTAP_METRIC_KINDS] = {"counter", "gauge", "histogram", "gauge"};
    struct family family = {0};
    name_family(&family, scrape, metric, is_exported);
    if (!take_names(scrape, family.name.bytes, metric->kind == PTAP_METRIC_HISTOGRAM)) {
        metric_add(&scrape->dropped,
                   (struct stack){family.name.bytes, family.name.length + 1, true},
                   (int64_t)metric->weights.entries.count);
    } else {
        text_add_format(scrape->out, "# HELP %s ", family.name.bytes);
        escape_prometheus(scrape->out, *metric->help ? metric->help : metric->name, false);
        text_add_format(scrape->out, "\n# TYPE %s %s\n", family.name.bytes, types[metric->kind]);
        make_labels_text(metric);
        if (metric->kind == PTAP_METRIC_HISTOGRAM)
            choose_bounds(&family, metric);
        write_rows(scrape, &family, metric);
    }
    for (size_t bound = 0; bound < COUNT_OF(family.bounds); bound++)
        text_release(&family.bounds[bound]);
    text_release(&family.name);
}

static void add_series(metric_list *list, struct metric like, int64_t value)
{
    like.labels = "";
    metric_add(metrics_obtain(list, &like), (struct stack){"", 0, true}, value);
}

/* A total with an estimate in it can go down a little, which Prometheus would take for a restart.
 */
static void keep_rising(const metric_list *shown, struct metric *total)
{
    const struct metric *earlier = metrics_find(shown, total);
    struct weight *weight = total->weights.entries.items->value;
    const struct weight *before = earlier ? table_get_bytes(&earlier->weights, "", 0) : NULL;
    if (total->kind == PTAP_METRIC_COUNTER && before && before->value > weight->value)
        weight->value = before->value;
}

/* A metric of stacks can have any name, such as "slow calls". A hub takes rows only under a name
   that a script could export. */
static void add_totals(metric_list *totals, const metric_list *list)
{
    VECTOR_EACH (metric, list) {
        if (metric->labels)
            continue;
        struct text name = {0};
        if (!isascii(*metric->name) || !isalpha((unsigned char)*metric->name))
            text_add(&name, OWN_PREFIX);
        add_name_part(&name, metric->name);
        struct metric like = *metric;
        like.name = name.bytes;
        like.help = "The total of all stacks";
        add_series(totals, like, metric_total(metric));
        text_release(&name);
    }
}

static void add_losses(metric_list *own, const struct commons *commons)
{
    const struct ptap_user_host *host = commons->host;
    const struct ptap_status *status = commons->status;
    const struct {
        const char *name, *help;
        uint64_t value;
    } losses[] = {
        {"ptap_lost_records", "Records of output that found the buffer full",
         SHARED_GET(host->ring.lost_records)},
        {"ptap_lost_bytes", "The size of those records", SHARED_GET(host->ring.lost_bytes)},
        {"ptap_lost_returns", "Returns through tail calls that may have been missed",
         SHARED_GET(host->lost_returns)},
        {"ptap_skipped_hits", "Hits that gave up waiting for a lock", SHARED_GET(status->skipped)},
        {"ptap_errors", "Errors in handlers",
         SHARED_GET(status->errors) + SHARED_GET(status->suppressed_errors)},
    };
    for (size_t index = 0; index < COUNT_OF(losses); index++)
        add_series(own, (struct metric){losses[index].name, "", .help = losses[index].help},
                   (int64_t)losses[index].value);
}

/* A hub has no commons: the losses are its members'. */
void prometheus_add_own(metric_list *own, const metric_list *shown, const struct session *session,
                        const metric_list *summary, const metric_list *streamed)
{
    add_totals(own, summary);
    add_totals(own, streamed);
    VECTOR_EACH (total, own)
        keep_rising(shown, total);
    VECTOR_EACH (metric, streamed)
        if (metric->labels)
            metrics_add_one(own, metric);
    if (session->commons.host)
        add_losses(own, &session->commons);
}

/* Moves the metrics of rows into those that have been shown. */
static void write_families(struct scrape *scrape, metric_list *list, bool are_exported)
{
    VECTOR_EACH (metric, list) {
        if (!metric->labels)
            continue;
        write_family(scrape, metric, are_exported);
        VECTOR_PUSH(&scrape->shown, *metric);
        metric->weights = (struct table){0};
    }
    metrics_release(list);
}

void prometheus_write(struct prometheus *prometheus, struct text *out,
                      const struct session *session, metric_list *summary,
                      const metric_list *streamed)
{
    struct scrape scrape = {
        out, session->options, &prometheus->shown,
        .dropped = {"ptap_dropped_series", "",
                    "Series that were left out, for want of room or of a name of their own",
                    "metric", .kind = PTAP_METRIC_GAUGE}};
    metric_list own = {0};
    prometheus_add_own(&own, &prometheus->shown, session, summary, streamed);
    write_families(&scrape, summary, true);
    write_families(&scrape, &own, false);
    metrics_add_one(&own, &scrape.dropped);
    write_families(&scrape, &own, false);
    metrics_release(&prometheus->shown);
    prometheus->shown = scrape.shown;
    table_release(&scrape.dropped.weights);
    table_release(&scrape.names);
    text_release(&scrape.start);
    text_release(&scrape.labels);
}

void prometheus_release(struct prometheus *prometheus)
{
    metrics_release(&prometheus->shown);
}
