/* Members send totals, so one that answers late, or not at all, counts with what it sent before. */
#include "runner/fleet/merging.h"

#include "runner/front/results/rows.h"
#include "runner/front/views/view.h"
#include "runner/link/packets.h"
#include "support/clock.h"

#define LONGEST_WAIT MILLISECONDS(3000) /* well within the time that Prometheus gives a scrape */

static const struct metric up = {"ptap_up", "", "Whether the run has answered this scrape", "",
                                 .kind = PTAP_METRIC_GAUGE},
                           failures = {"ptap_failed_runs", "",
                                       "Runs on a host or container that have failed", "",
                                       .kind = PTAP_METRIC_COUNTER};
static const struct stack no_labels = {"", 0, true};

void merging_tell_news(void *data)
{
    struct merging *merging = data;
    __atomic_fetch_add(&merging->news, 1, __ATOMIC_SEQ_CST);
    commons_wake(&merging->news);
}

void merging_await_news(struct merging *merging, uint32_t *heard, uint64_t nanoseconds)
{
    commons_wait(&merging->news, *heard, nanoseconds > INT64_MAX / 2 ? -1 : (int64_t)nanoseconds);
    *heard = __atomic_load_n(&merging->news, __ATOMIC_SEQ_CST);
}

bool merging_open(struct merging *merging, struct view *view, struct failure *failure)
{
    *merging = (struct merging){.view = view, .options = *view->options};
    merging->session.options = &merging->options;
    metric_add(metrics_obtain(&merging->outcomes, &failures), no_labels, 0);
    return !view->options->metrics_address ||
           ((merging->server = server_open(&merging->session, view, failure)) &&
            (server_start(merging->server, merging_tell_news, merging) ||
             fail(failure, "cannot start the server of --metrics: %m")));
}

void merging_add(struct merging *merging, struct contribution *contribution)
{
    VECTOR_PUSH(&merging->contributions, contribution);
}

static void read_metric(metric_list *list, struct byte_reader *reader)
{
    struct stack stack = {.is_named = true};
    if (packet_read_number(reader)) {
        const char *rows = packet_read_bytes(reader, &stack.size);
        reader->failed |= !rows_read(list, rows, stack.size);
        return;
    }
    struct metric like = {.name = packet_read_word(reader)};
    like.unit = packet_read_word(reader);
    like.kind =
        packet_read_number(reader) == PTAP_METRIC_GAUGE ? PTAP_METRIC_GAUGE : PTAP_METRIC_COUNTER;
    struct metric *metric = metrics_obtain(list, &like);
    for (uint64_t left = packet_read_number(reader); left && !reader->failed; left--) {
        stack.bytes = packet_read_bytes(reader, &stack.size);
        metric_add(metric, stack, (int64_t)packet_read_number(reader));
    }
}

void merging_take_results(struct merging *merging, struct contribution *contribution,
                          struct byte_reader *reader)
{
    metric_list list = {0};
    uint64_t kind = packet_read_number(reader);
    reader->failed |= kind > RESULTS_STREAMED;
    for (uint64_t left = packet_read_number(reader); left && !reader->failed; left--)
        read_metric(&list, reader);
    if (!reader->failed && kind == RESULTS_STREAMED) {
        view_add_results(merging->view, &list);
    } else if (!reader->failed) {
        metric_list former = contribution->results[kind];
        contribution->results[kind] = list;
        list = former;
    }
    metrics_release(&list);
}

void merging_take_answer(struct contribution *contribution, struct byte_reader *reader)
{
    contribution->answered = packet_read_number(reader);
    contribution->is_late = false;
}

#define EACH_LABEL(name, labels)                                                                   \
    for (const char *(name) = text_string(labels); *(name);                                        \
         (name) += strlen(name) + 1, (name) += strlen(name) + 1)

/* As in Prometheus, a script's own label gives way to one of the same name. */
static void name_labels(struct text *names, const struct metric *metric, const struct text *labels)
{
    EACH_LABEL(name, labels)
    text_add_format(names, "%s%s", names->length ? "," : "", name);
    for (const char *own = metric->labels; *own; own += *own == ',') {
        size_t length = strcspn(own, ",");
        text_add_character(names, ',');
        EACH_LABEL(name, labels)
        if (strlen(name) == length && memcmp(name, own, length) == 0)
            text_add(names, "exported_");
        text_add_bytes(names, own, length);
        own += length;
    }
}

static void add_labelled(metric_list *to, const struct metric *metric, const struct text *labels)
{
    struct text names = {0}, values = {0};
    struct metric like = *metric;
    name_labels(&names, metric, labels);
    like.labels = names.bytes;
    struct metric *sum = metrics_obtain(to, &like);
    EACH_LABEL(name, labels)
    {
        const char *value = name + strlen(name) + 1;
        text_add_bytes(&values, value, strlen(value) + 1);
    }
    size_t length = values.length;
    TABLE_EACH (entry, &metric->weights) {
        text_truncate(&values, length);
        text_add_bytes(&values, entry->key, entry->key_size);
        metric_add_weight(sum, (struct stack){values.bytes, values.length, true}, entry->value);
    }
    text_release(&names);
    text_release(&values);
}

static void add_all_labelled(metric_list *to, const struct contribution *contribution,
                             enum link_results kind)
{
    VECTOR_EACH (metric, &contribution->results[kind])
        if (metric->labels)
            add_labelled(to, metric, contribution->labels);
}

static void add_up_series(metric_list *to, const struct contribution *contribution, bool is_up)
{
    struct metric series = up;
    metric_add(&series, no_labels, is_up);
    add_labelled(to, &series, contribution->labels);
    table_release(&series.weights);
}

void merging_remove(struct merging *merging, struct contribution *contribution, bool has_failed,
                    bool is_missed)
{
    VECTOR_EACH (other, &merging->contributions)
        if (*other == contribution)
            VECTOR_DROP(&merging->contributions, other);
    for (enum link_results kind = 0; kind < RESULTS_STREAMED; kind++) {
        if (kind == RESULTS_SUMMARY || kind == RESULTS_PROFILE)
            metrics_add(&merging->ended.results[kind], &contribution->results[kind]);
        metrics_release(&contribution->results[kind]);
    }
    metric_add(metrics_obtain(&merging->outcomes, &failures), no_labels, has_failed);
    if (is_missed)
        add_up_series(&merging->outcomes, contribution, false);
}

static metric_list add_up(const struct merging *merging, enum link_results kind)
{
    metric_list sum = {0};
    metrics_add(&sum, &merging->ended.results[kind]);
    VECTOR_EACH (contribution, &merging->contributions)
        metrics_add(&sum, &(*contribution)->results[kind]);
    return sum;
}

/* The server takes the series that ptap adds from the view's list of streamed ones. */
static void answer_scrape(struct merging *merging)
{
    metric_list exported = {0}, *own = merging->view->streamed;
    VECTOR_EACH (item, &merging->contributions) {
        add_all_labelled(&exported, *item, RESULTS_EXPORTED);
        add_all_labelled(own, *item, RESULTS_OWN);
        add_up_series(own, *item, (*item)->answered == merging->question);
    }
    metrics_add(own, &merging->outcomes);
    server_answer(merging->server, &exported);
    metrics_release(&exported);
    metrics_release(own);
}

static void use_answers(struct merging *merging)
{
    enum server_need need = merging->question % SERVER_NEED_KINDS;
    merging->is_asking = false;
    VECTOR_EACH (item, &merging->contributions)
        (*item)->is_late |= (*item)->is_awaited && (*item)->answered != merging->question;
    if (need == SERVER_NEEDS_SCRAPE)
        return answer_scrape(merging);
    metric_list sum = add_up(merging, need ? RESULTS_PROFILE : RESULTS_SUMMARY);
    if (need)
        server_answer(merging->server, &sum);
    else
        view_end_interval(merging->view, &sum);
    metrics_release(&sum);
}

static bool is_answered(const struct merging *merging)
{
    VECTOR_EACH (item, &merging->contributions)
        if ((*item)->is_awaited && (*item)->answered != merging->question)
            return false;
    return true;
}

static void ask(struct merging *merging, enum server_need need)
{
    uint32_t serial = merging->question / SERVER_NEED_KINDS % (INT32_MAX / SERVER_NEED_KINDS) + 1;
    __atomic_store_n(&merging->question, serial * SERVER_NEED_KINDS + need, __ATOMIC_SEQ_CST);
    merging->schedule.is_for_interval = need == SERVER_NEEDS_NOTHING;
    merging->is_asking = true;
    merging->deadline = clock_nanoseconds() + LONGEST_WAIT;
    VECTOR_EACH (item, &merging->contributions)
        (*item)->is_awaited = (*item)->is_live && !(*item)->is_late;
}

/* Intervals count from the first member whose probes are in place. */
uint64_t merging_attend(struct merging *merging)
{
    enum server_need need;
    uint64_t interval = merging->has_had_live ? merging->options.interval : 0;
    uint64_t now = clock_nanoseconds();
    if (merging->is_asking && !is_answered(merging) && now < merging->deadline)
        return merging->deadline - now;
    if (merging->is_asking)
        use_answers(merging);
    uint64_t leisure =
        summaries_find_due(&merging->schedule, merging->view, merging->server, interval, &need);
    if (!leisure)
        ask(merging, need);
    return leisure;
}

bool merging_finish(struct merging *merging)
{
    return view_finish_with(merging->view, &merging->ended.results[RESULTS_SUMMARY]);
}

void merging_close(struct merging *merging)
{
    server_close(merging->server);
    for (enum link_results kind = 0; kind < RESULTS_STREAMED; kind++)
        metrics_release(&merging->ended.results[kind]);
    metrics_release(&merging->outcomes);
    VECTOR_RELEASE(&merging->contributions);
}
