/* The extractors, and the buckets of histograms. */
#include "translator/emit/emitter.h"

#define LOG_BUCKETS 128

uint32_t bucket_count(const struct histogram *histogram)
{
    if (histogram->kind != HISTOGRAM_LINEAR)
        return histogram->kind == HISTOGRAM_LOG ? LOG_BUCKETS : 0;
    return ((uint64_t)histogram->high - histogram->low) / histogram->step + 3;
}

bool has_distribution(const struct variable *variable)
{
    return variable->extractors & 1U << EXTRACTOR_PERCENTILE;
}

const char *extractor_name(enum extractor extractor, const struct variable *variable)
{
    static const char *const names[] = {
        [EXTRACTOR_NONE] = "PTAP_COUNT",        [EXTRACTOR_COUNT] = "PTAP_COUNT",
        [EXTRACTOR_SUM] = "PTAP_SUM",           [EXTRACTOR_MIN] = "PTAP_MIN",
        [EXTRACTOR_MAX] = "PTAP_MAX",           [EXTRACTOR_AVG] = "PTAP_AVG",
        [EXTRACTOR_VARIANCE] = "PTAP_VARIANCE", [EXTRACTOR_PERCENTILE] = "PTAP_SORT_KEY",
    };
    if (extractor == EXTRACTOR_VARIANCE && !variable->key_count)
        return "PTAP_SCALAR_VARIANCE";
    return names[extractor];
}

void fail_if_empty(struct emitter *emitter, const char *statistic, const struct node *node)
{
    fail_if(emitter, c_format(emitter, "ptap_is_empty(%s)", statistic), "PTAP_EMPTY_AGGREGATE",
            node);
}

/* The element is found last, since working out the part could delete it. */
static struct c_value emit_percentile(struct emitter *emitter, const struct node *node)
{
    const struct c_value *share = emit_values(emitter, &node->items, node->operand);
    const char *arguments = c_format(emitter, "%s, %s", share[0].text, share[1].text);
    const char *statistic = emit_statistic(emitter, node->operand);
    fail_if(emitter, c_format(emitter, "!ptap_is_percentile(%s)", arguments),
            "PTAP_NO_SUCH_PERCENTILE", node);
    fail_if_empty(emitter, statistic, node);
    return new_long(emitter, c_format(emitter, "ptap_percentile(%s, &shape_%s, %s)", statistic,
                                      named_variable(node->operand)->identifier, arguments));
}

struct c_value emit_extraction(struct emitter *emitter, const struct node *node)
{
    if (node->extractor == EXTRACTOR_PERCENTILE)
        return emit_percentile(emitter, node);
    const struct variable *variable = named_variable(node->operand);
    const char *statistic = emit_statistic(emitter, node->operand);
    if (node->extractor != EXTRACTOR_COUNT && node->extractor != EXTRACTOR_SUM)
        fail_if_empty(emitter, statistic, node);
    return new_long(emitter,
                    c_format(emitter, "ptap_extract(%s, &shape_%s, %s)", statistic,
                             variable->identifier, extractor_name(node->extractor, variable)));
}

struct c_value emit_bucket(struct emitter *emitter, const struct node *node)
{
    const struct node *operand = node->base->operand;
    struct c_value index = emit_values(emitter, &node->items, operand)[0];
    const char *statistic = emit_statistic(emitter, operand);
    fail_if(emitter,
            c_format(emitter, "(uint64_t)%s >= shape_%s.buckets", index.text,
                     named_variable(operand)->identifier),
            "PTAP_NO_SUCH_BUCKET", node);
    fail_if_empty(emitter, statistic, node);
    return new_long(emitter, c_format(emitter, "ptap_bucket(%s, %s)", statistic, index.text));
}
