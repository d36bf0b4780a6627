/* @export_counter and its siblings. */
#include "translator/syntax/build.h"

#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static size_t name_length(const char *text)
{
    return strspn(text, LETTERS) ? strspn(text, LETTERS "_0123456789") : 0;
}

static bool check_label(struct parser *parser, const struct node *literal, const char *label,
                        const char *earlier, enum ptap_metric_kind kind)
{
    const char *problem = strstr(earlier, arena_format(parser->arena, ",%s,", label))
                              ? "is there twice"
                          : strcmp(label, PTAP_OVERFLOW_LABEL) == 0 ||
                                  (kind == PTAP_METRIC_HISTOGRAM && strcmp(label, "le") == 0) ||
                                  (kind == PTAP_METRIC_NOTE && strcmp(label, PTAP_NOTE_LABEL) == 0)
                              ? "is one that ptap adds itself"
                              : NULL;
    if (problem)
        parser_error(parser, literal->span, "the label '%s' %s", label, problem);
    return !problem;
}

/* Reads NAME or NAME{LABEL,...}. */
static void read_name(struct parser *parser, struct exported *metric, const struct node *literal)
{
    const char *next = literal->string + name_length(literal->string), *labels = ",";
    metric->name = arena_copy(parser->arena, literal->string, next - literal->string);
    for (char before = '{'; *next == before && metric->key_count <= KEYS_MAX; before = ',') {
        const char *start = next + 1 + strspn(next + 1, " ");
        if (!name_length(start))
            break;
        const char *label = arena_copy(parser->arena, start, name_length(start));
        if (!check_label(parser, literal, label, labels, metric->kind))
            return;
        labels = arena_format(parser->arena, "%s%s,", labels, label);
        metric->key_count++;
        next = start + strlen(label);
    }
    if (metric->key_count)
        metric->labels = arena_copy(parser->arena, labels + 1, strlen(labels) - 2);
    if (metric->key_count > KEYS_MAX)
        parser_error(parser, literal->span, "a metric can have at most %d labels", KEYS_MAX);
    else if (!*metric->name || strcmp(next, metric->key_count ? "}" : "") != 0)
        parser_error(parser, literal->span,
                     "name a metric as in \"requests\" or \"requests{path,status}\": each word "
                     "starts with a letter, and has only letters, digits and underscores");
}

void build_export(struct parser *parser, struct node *node, const struct token *name,
                  const node_list *arguments)
{
    enum {
        FIRST_KEY = 4,
        LONGEST = PTAP_LONGEST_METRIC_STRING - sizeof PTAP_NOTE_LABEL
    };
    struct node *const *items = arguments->items;
    struct exported *metric = node->exported = ARENA_NEW(parser->arena, struct exported);
    *metric = (struct exported){.labels = "",
                                .unit = arguments->count > 2 ? items[2]->string : "",
                                .help = arguments->count > 3 ? items[3]->string : ""};
    while (strcmp(export_text(metric->kind), name->text) != 0)
        metric->kind++;
    node->operand = items[0];
    read_name(parser, metric, items[1]);
    for (size_t index = 1; index < arguments->count; index++) {
        if (index >= FIRST_KEY)
            VECTOR_PUSH_IN(parser->arena, &node->items, items[index]);
        else if (strlen(items[index]->string) > LONGEST)
            parser_error(parser, items[index]->span, "this string can have at most %d bytes",
                         LONGEST);
    }
    if (node->items.count != metric->key_count &&
        (node->items.count || node->operand->kind != NODE_VARIABLE))
        parser_error(parser, name->span,
                     "the metric has %u label%s, so give a whole array, or as many keys after the "
                     "help",
                     metric->key_count, metric->key_count == 1 ? "" : "s");
}
