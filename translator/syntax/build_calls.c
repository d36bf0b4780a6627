/* Builds what looks like a call: functions, the print family and the @operators. */
#include "translator/syntax/build.h"

#include "abi/percentiles.h"

#include <inttypes.h>
#include <string.h>

struct print_name {
    const char *name;
    enum {
        PRINT_PLAIN,
        PRINT_FORMATTED,
        PRINT_DELIMITED,
        PRINT_CHARACTER
    } style;
    bool newline;
};

static const struct print_name *find_print_name(const char *name)
{
    static const struct print_name names[] = {
        {"print", PRINT_PLAIN, false},       {"println", PRINT_PLAIN, true},
        {"printf", PRINT_FORMATTED, false},  {"printd", PRINT_DELIMITED, false},
        {"printdln", PRINT_DELIMITED, true}, {"print_char", PRINT_CHARACTER, false},
    };
    const char *bare = name + (name[0] == 's');
    for (size_t index = 0; bare[0] == 'p' && index < COUNT_OF(names); index++)
        if (strcmp(bare, names[index].name) == 0 &&
            (bare == name || names[index].style != PRINT_CHARACTER))
            return &names[index];
    return NULL;
}

bool is_print_name(const char *name)
{
    return find_print_name(name);
}

/* Takes the format or the delimiter out of the arguments. NULL after an error. */
static const struct node *take_literal(struct parser *parser, struct node *print, const char *what)
{
    node_list *items = &print->items;
    if (!items->count || items->items[0]->kind != NODE_STRING) {
        parser_error(parser, items->count ? items->items[0]->span : print->span,
                     "the %s of %s() must be a literal string", what, print->name);
        return NULL;
    }
    items->capacity = --items->count;
    return *items->items++;
}

static void complete_print(struct parser *parser, struct node *node, const struct print_name *name)
{
    struct failure failure;
    const struct node *literal;
    node->print = (struct print){.to_string = node->name[0] == 's', .newline = name->newline};
    switch (name->style) {
    case PRINT_FORMATTED:
        literal = take_literal(parser, node, "format");
        if (literal &&
            !(node->print.format = format_parse(parser->arena, literal->string, &failure)))
            parser_error(parser, literal->span, "%s", failure.message);
        break;
    case PRINT_CHARACTER:
        node->print.format = format_parse(parser->arena, "%c", NULL);
        break;
    case PRINT_DELIMITED:
        literal = take_literal(parser, node, "delimiter");
        node->print.delimiter = literal ? literal->string : "";
        if (literal && node->items.count < 2)
            parser_error(parser, node->span, "%s() needs a delimiter and at least two values",
                         node->name);
        break;
    case PRINT_PLAIN:
        if (!node->items.count && !name->newline)
            parser_error(parser, node->span, "%s() needs at least one value", node->name);
        break;
    }
}

struct node *build_call(struct parser *parser, const struct token *name, struct node *arguments)
{
    const struct print_name *print = find_print_name(name->text);
    struct node *node = node_new(parser->arena, print ? NODE_PRINT : NODE_CALL, name->span);
    node->name = name->text;
    node->items = arguments->items;
    if (print)
        complete_print(parser, node, print);
    return build_finish(parser, node);
}

struct at_operator {
    const char *name;
    enum node_kind kind;
    /* A letter an argument: Expression, literal Number, literal String, Variable's name.
       Those in lower case may be left out. */
    const char *shape;
    const char *usage;
};

#define EXPORT_SHAPE "ESsseeeeeeeee"
#define EXPORT_USAGE ", \"NAME{LABEL,...}\"[, \"UNIT\"[, \"HELP\"[, KEY...]]]"

static const struct at_operator at_operators[] = {
    {"@count", NODE_EXTRACT, "E", "STATISTIC"},
    {"@sum", NODE_EXTRACT, "E", "STATISTIC"},
    {"@min", NODE_EXTRACT, "E", "STATISTIC"},
    {"@max", NODE_EXTRACT, "E", "STATISTIC"},
    {"@avg", NODE_EXTRACT, "E", "STATISTIC"},
    {"@variance", NODE_EXTRACT, "En", "STATISTIC[, SHIFT]"},
    {"@percentile", NODE_EXTRACT, "EEe", "STATISTIC, PART[, WHOLE]"},
    {"@hist_log", NODE_HISTOGRAM, "E", "STATISTIC"},
    {"@hist_linear", NODE_HISTOGRAM, "ENNN", "STATISTIC, LOW, HIGH, STEP"},
    {"@export_counter", NODE_EXPORT, EXPORT_SHAPE, "NUMBER" EXPORT_USAGE},
    {"@export_gauge", NODE_EXPORT, EXPORT_SHAPE, "NUMBER" EXPORT_USAGE},
    {"@export_histogram", NODE_EXPORT, EXPORT_SHAPE, "STATISTIC" EXPORT_USAGE},
    {"@export_note", NODE_EXPORT, EXPORT_SHAPE, "STRING" EXPORT_USAGE},
    {"@cast", NODE_CAST, "ESs", "POINTER, \"TYPE\"[, \"MODULE\"]"},
    {"@var", NODE_AT_VAR, "Ss", "\"NAME\"[, \"MODULE\"]"},
    {"@entry", NODE_ENTRY, "E", "EXPRESSION"},
    {"@defined", NODE_DEFINED, "E", "EXPRESSION"},
    {"@choose_defined", NODE_TERNARY, "EE", "FIRST, SECOND"},
    {"@probewrite", NODE_PROBEWRITE, "V", "VARIABLE"},
    {"@const", NODE_EMBEDDED, "S", "\"NAME\""},
    {"@uderef", NODE_UDEREF, "NE", "SIZE, ADDRESS"},
    {"@uregister", NODE_UREGISTER, "N", "NUMBER"},
    {"@kderef", NODE_KERNEL_ONLY, "NE", "SIZE, ADDRESS"},
    {"@kregister", NODE_KERNEL_ONLY, "N", "NUMBER"},
    {"@perf", NODE_KERNEL_ONLY, "S", "\"COUNTER\""},
};

static const struct at_operator *find_at_operator(const char *name)
{
    for (size_t index = 0; index < COUNT_OF(at_operators); index++)
        if (strcmp(name, at_operators[index].name) == 0)
            return &at_operators[index];
    return NULL;
}

bool is_builtin_operator(const char *name)
{
    return find_at_operator(name);
}

void offer_builtin_operators(struct near_names *near)
{
    for (size_t index = 0; index < COUNT_OF(at_operators); index++)
        near_offer(near, at_operators[index].name);
}

enum extractor extractor_named(const char *name)
{
    for (enum extractor extractor = EXTRACTOR_COUNT; extractor <= EXTRACTOR_PERCENTILE; extractor++)
        if (strcmp(name, extractor_text(extractor)) == 0)
            return extractor;
    return EXTRACTOR_NONE;
}

/* What the argument should have been, or NULL if it fits. */
static const char *misfit(char letter, const struct node *argument)
{
    if ((letter == 'N' || letter == 'n') && argument->kind != NODE_NUMBER)
        return "a literal number";
    if ((letter == 'S' || letter == 's') && argument->kind != NODE_STRING)
        return "a literal string";
    if (letter == 'S' && !*argument->string)
        return "a string that is not empty";
    if (letter == 'V' && argument->kind != NODE_VARIABLE && argument->kind != NODE_TARGET)
        return "the name of a variable";
    return NULL;
}

static bool check_shape(struct parser *parser, const struct at_operator *entry,
                        const struct token *name, const node_list *arguments)
{
    if (arguments->count < strspn(entry->shape, "ENSV") ||
        arguments->count > strlen(entry->shape)) {
        parser_error(parser, name->span, "wrong number of arguments: write %s(%s)", entry->name,
                     entry->usage);
        return false;
    }
    for (size_t index = 0; index < arguments->count; index++) {
        const char *wanted = misfit(entry->shape[index], arguments->items[index]);
        if (wanted) {
            parser_error(parser, arguments->items[index]->span, "argument %zu of %s(%s) must be %s",
                         index + 1, entry->name, entry->usage, wanted);
            return false;
        }
    }
    return true;
}

node_list build_percentile(struct parser *parser, struct node *const *arguments, size_t count)
{
    struct node *part = arguments[0];
    struct node *whole = count > 1 ? arguments[1] : node_number(parser->arena, 100, part->span);
    if (whole->kind == NODE_NUMBER && !ptap_is_percentile(0, whole->number))
        parser_error(parser, whole->span, "the whole of a percentile must be from 1 to %d",
                     PTAP_PERCENTILE_WHOLE_MAX);
    else if (part->kind == NODE_NUMBER && whole->kind == NODE_NUMBER &&
             !ptap_is_percentile(part->number, whole->number))
        parser_error(parser, part->span, "there is no percentile %" PRId64 " of %" PRId64 "%s",
                     part->number, whole->number,
                     count == 1 && part->number > 0
                         ? "; for a finer one, write as in @percentile(s, 999, 1000)"
                         : "");
    node_list share = {0};
    VECTOR_PUSH_IN(parser->arena, &share, part);
    VECTOR_PUSH_IN(parser->arena, &share, whole);
    return share;
}

static void complete_operator(struct parser *parser, struct node *node, const struct token *name,
                              const node_list *arguments)
{
    struct node *const *items = arguments->items;
    size_t count = arguments->count;
    switch (node->kind) {
    case NODE_EXTRACT:
        node->operand = items[0];
        node->extractor = extractor_named(name->text);
        if (node->extractor == EXTRACTOR_PERCENTILE)
            node->items = build_percentile(parser, items + 1, count - 1);
        else
            node->number = count > 1 ? items[1]->number : 0;
        break;
    case NODE_HISTOGRAM:
        node->operand = items[0];
        node->histogram.kind = HISTOGRAM_LOG;
        if (count > 1)
            node->histogram = (struct histogram){HISTOGRAM_LINEAR, items[1]->number,
                                                 items[2]->number, items[3]->number};
        break;
    case NODE_EXPORT:
        build_export(parser, node, name, arguments);
        break;
    case NODE_CAST:
        node->operand = items[0];
        node->name = items[1]->string;
        node->module = count > 2 && *items[2]->string ? items[2]->string : NULL;
        break;
    case NODE_AT_VAR:
    case NODE_PROBEWRITE:
        node->name = items[0]->name;
        node->module = count > 1 && *items[1]->string ? items[1]->string : NULL;
        break;
    case NODE_TERNARY:
        node->then = items[0];
        if (parser->copies > PARSED_COPIES_MAX ||
            !parser_may_copy(parser, node_weight(node->then), name->span))
            node->then = node_number(parser->arena, 0, name->span);
        node->condition = build_node(parser, NODE_DEFINED, name,
                                     node_copy(parser->arena, node->then), NULL, NULL);
        node->otherwise = items[1];
        break;
    case NODE_EMBEDDED:
        require_guru(parser, name, "@const");
        node->embedded = build_embedded(
            parser, name, arena_format(parser->arena, " /* pure */ %s ", items[0]->string));
        break;
    case NODE_UDEREF:
    case NODE_UREGISTER:
        node->number = items[0]->number;
        node->operand = count > 1 ? items[1] : NULL;
        break;
    case NODE_KERNEL_ONLY:
        if (name->text[1] == 'k')
            require_guru(parser, name, name->text);
        node->name = name->text;
        node->items = *arguments;
        break;
    default:
        node->operand = items[0];
    }
}

/* A probe in the kernel's code has the kernel's registers in the place of the process's. */
static struct node *for_kernel_runtime(struct parser *parser, struct node *node)
{
    if (strcmp(node->name, "@kderef") == 0)
        return node_call(parser->arena, "_kernel_bytes", node->items.items, node->items.count,
                         node->span);
    if (strcmp(node->name, "@kregister") != 0)
        return node;
    struct node *read = node_new(parser->arena, NODE_UREGISTER, node->span);
    read->number = node->items.items[0]->number;
    return read;
}

struct node *build_at_operator(struct parser *parser, const struct token *name,
                               struct node *arguments)
{
    const struct at_operator *entry = find_at_operator(name->text);
    if (!check_shape(parser, entry, name, &arguments->items))
        return node_number(parser->arena, 0, name->span);
    struct node *node = node_new(parser->arena, entry->kind, name->span);
    complete_operator(parser, node, name, &arguments->items);
    if (node->kind == NODE_KERNEL_ONLY && parser->translation->options->kernel_runtime)
        node = for_kernel_runtime(parser, node);
    return build_finish(parser, node);
}
