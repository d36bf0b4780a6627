/* Prints diagnostics as compilers do: the position, the message, the line and a caret, then notes
   and the macros and aliases through which the text came. */
#include "translator/core/diagnostics.h"

#include "support/near.h"
#include "support/text.h"

#include <string.h>

enum {
    ERRORS_SHOWN = 25,
    WARNINGS_SHOWN = 100,
    ORIGINS_SHOWN = 8,
    EXCERPT_REACH = 100, /* bytes of a long line that are shown on each side of the caret */
};

#define RED "\033[1;31m"
#define MAGENTA "\033[1;35m"
#define CYAN "\033[1;36m"
#define GREEN "\033[1;32m"
#define BOLD "\033[1m"
#define PLAIN "\033[0m"

static const char *format_message(struct arena *arena, const char *format, va_list arguments)
    PRINTF_LIKE(2, 0);

static const char *format_message(struct arena *arena, const char *format, va_list arguments)
{
    struct text text = {0};
    text_add_format_list(&text, format, arguments);
    const char *message = arena_string(arena, text_string(&text));
    text_release(&text);
    return message;
}

struct diagnostic *diagnostic_new_list(struct diagnostics *diagnostics, struct source_span span,
                                       const char *format, va_list arguments)
{
    struct diagnostic *diagnostic = ARENA_NEW(diagnostics->arena, struct diagnostic);
    diagnostic->arena = diagnostics->arena;
    diagnostic->span = span;
    diagnostic->message = format_message(diagnostics->arena, format, arguments);
    return diagnostic;
}

struct diagnostic *diagnostic_new(struct diagnostics *diagnostics, struct source_span span,
                                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct diagnostic *diagnostic = diagnostic_new_list(diagnostics, span, format, arguments);
    va_end(arguments);
    return diagnostic;
}

void diagnostic_note(struct diagnostic *diagnostic, struct source_span span, const char *format,
                     ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct note note = {span, format_message(diagnostic->arena, format, arguments)};
    va_end(arguments);
    VECTOR_PUSH_IN(diagnostic->arena, &diagnostic->notes, note);
}

void diagnostic_suggest_near(struct diagnostic *diagnostic, const struct near_names *near)
{
    if (!near->count)
        return;
    struct text text = {0};
    near_describe(near, &text);
    diagnostic_note(diagnostic, NOWHERE, "did you mean %s?", text_string(&text));
    text_release(&text);
}

void diagnostic_suggest(struct diagnostic *diagnostic, const char *name, const char *const *names,
                        size_t count)
{
    struct near_names near = {.wanted = name};
    for (size_t index = 0; index < count; index++)
        near_offer(&near, names[index]);
    diagnostic_suggest_near(diagnostic, &near);
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static void add_colored(const struct diagnostics *diagnostics, struct text *out, const char *color,
                        const char *string)
{
    text_add_format(out, "%s%s%s", diagnostics->color ? color : "", string,
                    diagnostics->color ? PLAIN : "");
}

/* A script must not be able to send control sequences to the terminal. */
static void add_printable(struct text *out, const char *start, const char *end)
{
    for (; start < end; start++) {
        bool control = ((unsigned char)*start < ' ' && *start != '\t' && *start != '\n');
        text_add_character(out, control || *start == 0x7f ? '?' : *start);
    }
}

static const char *find_line(struct source_span span, const char **end)
{
    const char *line = span.source->text, *limit = line + span.source->size;
    for (uint32_t number = 1;; number++) {
        const char *newline = memchr(line, '\n', limit - line);
        *end = newline ? newline : limit;
        if (number >= span.line || !newline)
            return line;
        line = newline + 1;
    }
}

static void add_excerpt(const struct diagnostics *diagnostics, struct text *out,
                        struct source_span span)
{
    const char *line_end, *line = find_line(span, &line_end);
    const char *caret = line + (span.column ? span.column - 1 : 0);
    if (caret > line_end)
        caret = line_end;
    const char *start = caret - line > EXCERPT_REACH ? caret - EXCERPT_REACH : line;
    const char *end = line_end - caret > EXCERPT_REACH ? caret + EXCERPT_REACH : line_end;
    while (start > line && continues_character(*start))
        start--;
    while (end < line_end && continues_character(*end))
        end++;

    text_add_format(out, "%5u | %s", span.line, start > line ? "..." : "");
    add_printable(out, start, end);
    text_add_format(out, "%s\n      | %s", end < line_end ? "..." : "", start > line ? "   " : "");
    for (const char *byte = start; byte < caret; byte++)
        if (!continues_character(*byte))
            text_add_character(out, *byte == '\t' ? '\t' : ' ');

    struct text marks = {0};
    text_add_character(&marks, '^');
    for (const char *byte = caret + 1; byte < end && byte < caret + span.length; byte++)
        if (!continues_character(*byte))
            text_add_character(&marks, '~');
    add_colored(diagnostics, out, GREEN, text_string(&marks));
    text_add_character(out, '\n');
    text_release(&marks);
}

static void add_message(const struct diagnostics *diagnostics, struct text *out,
                        struct source_span span, const char *color, const char *label,
                        const char *message)
{
    if (span.source) {
        add_colored(diagnostics, out, BOLD, span_text(diagnostics->arena, span));
        text_add(out, ": ");
    }
    add_colored(diagnostics, out, color, label);
    text_add(out, ": ");
    add_printable(out, message, message + strlen(message));
    text_add_character(out, '\n');
    if (span.source)
        add_excerpt(diagnostics, out, span);
}

static void add_origins(const struct diagnostics *diagnostics, struct text *out,
                        const struct provenance *origin)
{
    for (unsigned shown = 0; origin; origin = origin->span.origin, shown++) {
        if (shown >= ORIGINS_SHOWN && origin->span.origin)
            continue;
        add_message(diagnostics, out, origin->span, CYAN, "note",
                    arena_format(diagnostics->arena, "in the %s '%s', used here", origin->kind,
                                 origin->name));
    }
}

static bool is_repeat(struct diagnostics *diagnostics, const struct diagnostic *diagnostic)
{
    struct arena *arena = diagnostics->arena;
    const char *key =
        arena_format(arena, "%s %s %s", span_text(arena, diagnostic->span),
                     span_text(arena, span_in_file(diagnostic->span)), diagnostic->message);
    void **place = table_slot(&diagnostics->reported, key);
    bool repeat = *place;
    *place = diagnostics;
    return repeat;
}

/* Counts the diagnostic, and says whether there is still room to show it. */
static bool admit(struct diagnostics *diagnostics, bool is_error)
{
    unsigned count = is_error ? ++diagnostics->errors_seen : ++diagnostics->warnings_seen;
    unsigned most = is_error ? ERRORS_SHOWN : WARNINGS_SHOWN;
    if (count == most + 1)
        fprintf(diagnostics->stream, "note: further %s are not shown\n",
                is_error ? "errors" : "warnings");
    return count <= most;
}

void diagnostic_add_line(const struct diagnostic *diagnostic, struct text *text)
{
    text_add(text, diagnostic->message);
    VECTOR_EACH (note, &diagnostic->notes)
        text_add_format(text, "; %s", note->message);
}

void diagnostic_report(struct diagnostics *diagnostics, const struct diagnostic *diagnostic)
{
    if (diagnostics->muted || (diagnostic->is_warning && diagnostics->no_warnings))
        return;
    if (!diagnostic->is_warning)
        diagnostics->error_count++;
    if (diagnostics->lines) {
        size_t start = diagnostics->lines->length;
        diagnostic_add_line(diagnostic, diagnostics->lines);
        text_add_character(diagnostics->lines, '\n');
        if (strstr(diagnostics->lines->bytes, diagnostics->lines->bytes + start) <
            diagnostics->lines->bytes + start)
            text_truncate(diagnostics->lines, start);
        return;
    }
    if (is_repeat(diagnostics, diagnostic) || !admit(diagnostics, !diagnostic->is_warning))
        return;

    struct text out = {0};
    const char *label = arena_format(diagnostics->arena, "%s error", diagnostics->phase);
    add_message(diagnostics, &out, diagnostic->span, diagnostic->is_warning ? MAGENTA : RED,
                diagnostic->is_warning ? "warning" : label, diagnostic->message);
    add_origins(diagnostics, &out, diagnostic->span.origin);
    VECTOR_EACH (note, &diagnostic->notes) {
        add_message(diagnostics, &out, note->span, CYAN, "note", note->message);
        if (note->span.origin != diagnostic->span.origin)
            add_origins(diagnostics, &out, note->span.origin);
    }
    add_origins(diagnostics, &out, diagnostics->aliases);
    fputs(text_string(&out), diagnostics->stream);
    text_release(&out);
}

bool diagnostics_saturated(const struct diagnostics *diagnostics)
{
    return diagnostics->errors_seen > ERRORS_SHOWN;
}

void report_error(struct diagnostics *diagnostics, struct source_span span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diagnostic_report(diagnostics, diagnostic_new_list(diagnostics, span, format, arguments));
    va_end(arguments);
}

void report_warning(struct diagnostics *diagnostics, struct source_span span, const char *format,
                    ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct diagnostic *warning = diagnostic_new_list(diagnostics, span, format, arguments);
    va_end(arguments);
    warning->is_warning = true;
    diagnostic_report(diagnostics, warning);
}

struct source_span span_in_file(struct source_span span)
{
    while (span.origin)
        span = span.origin->span;
    return span;
}

const char *span_text(struct arena *arena, struct source_span span)
{
    if (!span.source)
        return "<unknown>";
    return arena_format(arena, "%s:%u:%u", span.source->name, span.line, span.column);
}
