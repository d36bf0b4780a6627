/* Writes lines of C: literals that keep any bytes as data, indentation, temporaries, and the way
   out for an error. */
#include "translator/emit/emitter.h"

#include <inttypes.h>
#include <string.h>

/* Deeper code is indented no further, so that the text stays linear in the script. */
#define INDENTATION_MAX 20

static const char *keep(struct emitter *emitter, struct text *text)
{
    const char *kept = arena_string(emitter->arena, text_string(text));
    text_release(text);
    return kept;
}

const char *c_format(struct emitter *emitter, const char *format, ...)
{
    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_format_list(&text, format, arguments);
    va_end(arguments);
    return keep(emitter, &text);
}

const char *c_string(struct emitter *emitter, const char *string)
{
    struct text text = {0};
    text_add_character(&text, '"');
    for (const unsigned char *byte = (const unsigned char *)string; *byte; byte++) {
        bool ends_trigraph = *byte == '?' && text.bytes[text.length - 1] == '?';
        if (*byte == '"' || *byte == '\\' || ends_trigraph)
            text_add_format(&text, "\\%c", *byte);
        else if (*byte == '\n' || *byte == '\t')
            text_add(&text, *byte == '\n' ? "\\n" : "\\t");
        else if (*byte < ' ' || *byte > '~')
            text_add_format(&text, "\\%03o", *byte);
        else
            text_add_character(&text, (char)*byte);
    }
    text_add_character(&text, '"');
    return keep(emitter, &text);
}

const char *c_number(struct emitter *emitter, int64_t number)
{
    if (number == INT64_MIN)
        return "(-9223372036854775807L - 1)";
    return c_format(emitter, number < 0 ? "(%" PRId64 "L)" : "%" PRId64 "L", number);
}

const char *c_comment(struct emitter *emitter, const char *string)
{
    struct text text = {0};
    for (const char *byte = string; *byte; byte++) {
        text_add_character(&text, (char)(*byte < ' ' || *byte > '~' ? '.' : *byte));
        if (strchr("*/?", byte[0]) && byte[1] && strchr("*/?", byte[1]))
            text_add_character(&text, ' ');
    }
    return keep(emitter, &text);
}

static void indent(struct c_function *body, unsigned depth)
{
    text_add_format(&body->code, "%*s", 4 * (depth < INDENTATION_MAX ? depth : INDENTATION_MAX),
                    "");
}

void line(struct emitter *emitter, const char *format, ...)
{
    struct c_function *body = emitter->body;
    body->depth -= format[0] == '}';
    indent(body, body->depth);
    va_list arguments;
    va_start(arguments, format);
    text_add_format_list(&body->code, format, arguments);
    va_end(arguments);
    text_add_character(&body->code, '\n');
    body->depth += format[strlen(format) - 1] == '{';
}

void label(struct emitter *emitter, const char *name)
{
    indent(emitter->body, emitter->body->depth - 1);
    text_add_format(&emitter->body->code, "%s:;\n", name);
}

void add_line_directive(struct emitter *emitter, struct text *text, struct source_span span)
{
    if (span.source && span.line)
        text_add_format(text, "#line %" PRIu32 " %s\n", span.line,
                        c_string(emitter, span.source->name));
}

void mark_line(struct emitter *emitter, struct source_span span)
{
    struct c_function *body = emitter->body;
    if (!span.source || !span.line)
        return;
    if (span.source != body->line.source)
        add_line_directive(emitter, &body->code, span);
    else if (span.line != body->line.line)
        text_add_format(&body->code, "#line %" PRIu32 "\n", span.line);
    body->line = span;
}

const char *new_name(struct emitter *emitter, const char *prefix)
{
    return c_format(emitter, "%s%u", prefix, ++emitter->body->names);
}

struct c_value new_long(struct emitter *emitter, const char *initial)
{
    struct c_value value = {new_name(emitter, "t"), .is_stable = true};
    line(emitter, "int64_t %s = %s;", value.text, initial);
    return value;
}

struct c_value new_string(struct emitter *emitter)
{
    struct c_function *body = emitter->body;
    if (++body->strings > body->strings_most)
        body->strings_most = body->strings;
    return (struct c_value){c_format(emitter, "text%u", body->strings), .is_string = true,
                            .is_stable = true, .is_temporary = true};
}

struct source_span users_span(struct source_span span)
{
    while (span.source && span.source->kind != SOURCE_USER && span.origin)
        span = span.origin->span;
    return span.source && span.source->kind == SOURCE_USER ? span : NOWHERE;
}

/* What the script has at a node, as the start of a phrase. */
static const char *describe(struct emitter *emitter, const struct node *node)
{
    switch (node->kind) {
    case NODE_CALL:
    case NODE_PRINT:
    case NODE_VARIABLE:
        /* A name that starts so is the translator's own. */
        if (!node->name || strncmp(node->name, "__", 2) == 0)
            return "";
        return c_format(emitter, "identifier '%s' at ", node->name);
    case NODE_BINARY:
        return c_format(emitter, "operator '%s' at ", operator_text(node->operation));
    case NODE_ASSIGN:
        return c_format(emitter, "operator '%s=' at ", operator_text(node->operation));
    case NODE_EXTRACT:
        return c_format(emitter, "operator '%s' at ", extractor_text(node->extractor));
    case NODE_EXPORT:
        return c_format(emitter, "operator '%s' at ", export_text(node->exported->kind));
    default:
        return "";
    }
}

/* The arguments that say where to go, and where in the script the error was. */
static const char *way_out(struct emitter *emitter, const struct node *node)
{
    emitter->body->must_finish = true;
    struct source_span span = node ? users_span(node->span) : NOWHERE;
    const char *place = "NULL";
    if (span.source)
        place = c_string(emitter, c_format(emitter, "%s%s", describe(emitter, node),
                                           span_text(emitter->arena, span)));
    return c_format(emitter, "%s, %s", emitter->body->failure, place);
}

void check(struct emitter *emitter, const struct node *node)
{
    line(emitter, "PTAP_CHECK(%s);", way_out(emitter, node));
}

void check_place(struct emitter *emitter, const char *place, const struct node *node)
{
    line(emitter, "PTAP_CHECK_PLACE(%s, %s);", place, way_out(emitter, node));
}

void fail_if(struct emitter *emitter, const char *condition, const char *fault,
             const struct node *node)
{
    line(emitter, "PTAP_FAIL_IF(%s, %s, %s);", condition, fault, way_out(emitter, node));
}

void spend_actions(struct emitter *emitter, size_t count, const struct node *node)
{
    if (emitter->options->suppress_time_limits)
        return;
    emitter->body->spends_actions = true;
    line(emitter, "PTAP_SPEND(%zu, %s);", count, way_out(emitter, node));
}

static const char *as_field(struct emitter *emitter, const char *string)
{
    char *field = arena_copy(emitter->arena, string, strnlen(string, 4096));
    for (char *gap = field; (gap = strpbrk(gap, "\t\n"));)
        *gap = ' ';
    return field;
}

void cover(struct emitter *emitter, const char *kind, const char *name, struct source_span span)
{
    while (span.origin && strcmp(span.origin->kind, "macro") == 0)
        span = span.origin->span;
    if (!emitter->options->coverage || !span.source || span.source->kind == SOURCE_SYNTHETIC)
        return;
    line(emitter, "covered[%zu] = true;", emitter->coverage.count);
    VECTOR_PUSH_IN(emitter->arena, &emitter->coverage,
                   c_format(emitter, "%s\t?\t%" PRIu32 "\t%s\t%s\n", kind, span.line,
                            as_field(emitter, name), as_field(emitter, span.source->name)));
}
