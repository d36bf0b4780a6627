/* Positions in scripts, and the errors and warnings that point at them. A diagnostic is a value: it
   can gather notes, be kept for later or be dropped, and shows only when it is reported. */
#ifndef PTAP_TRANSLATOR_CORE_DIAGNOSTICS_H
#define PTAP_TRANSLATOR_CORE_DIAGNOSTICS_H

#include "support/near.h"
#include "support/table.h"
#include "support/text.h"

#include <stdbool.h>
#include <stdio.h>

enum source_kind {
    SOURCE_USER,
    SOURCE_TAPSET,    /* may hold embedded C, and gets no warnings */
    SOURCE_SYNTHETIC, /* written by the translator; otherwise as a tapset */
};

struct source {
    const char *name; /* a path, or "<input>" */
    const char *text; /* lines end in "\n" */
    size_t size;
    enum source_kind kind;
    bool is_shipped; /* one of ptap's own tapsets */
};

struct source_span {
    const struct source *source;     /* NULL for nowhere */
    uint32_t line, column;           /* from 1; the column counts bytes */
    uint32_t length;                 /* in bytes */
    const struct provenance *origin; /* the macro through which it came, or NULL */
};

#define NOWHERE ((struct source_span){0})

/* One step of the way by which text got somewhere. The next is `span.origin`. */
struct provenance {
    const char *kind; /* "macro" or "alias" */
    const char *name;
    struct source_span span; /* of the use */
};

struct note {
    struct source_span span;
    const char *message;
};

struct diagnostic {
    bool is_warning;
    struct source_span span;
    const char *message;
    VECTOR(struct note) notes;
    struct arena *arena;
};

struct diagnostics {
    struct arena *arena;
    FILE *stream;
    struct text *lines; /* if not NULL, each report is a line here, and goes to no stream */
    bool color, no_warnings, warnings_are_errors;
    const char *phase;                /* "parse" or "semantic" */
    const struct provenance *aliases; /* of the probe being worked on; shown after each report */
    bool muted;                       /* nothing is shown or counted */
    unsigned error_count;             /* with repeats */
    unsigned errors_seen, warnings_seen;
    struct table reported; /* a repeat is dropped */
};

/* Makes an error, and does not report it. */
struct diagnostic *diagnostic_new(struct diagnostics *diagnostics, struct source_span span,
                                  const char *format, ...) PRINTF_LIKE(3, 4);
struct diagnostic *diagnostic_new_list(struct diagnostics *diagnostics, struct source_span span,
                                       const char *format, va_list arguments) PRINTF_LIKE(3, 0);
/* `span` may be NOWHERE. */
void diagnostic_note(struct diagnostic *diagnostic, struct source_span span, const char *format,
                     ...) PRINTF_LIKE(3, 4);
/* Notes those of `names` that are nearest to `name`, if any is near. */
void diagnostic_suggest(struct diagnostic *diagnostic, const char *name, const char *const *names,
                        size_t count);
void diagnostic_suggest_near(struct diagnostic *diagnostic, const struct near_names *near);
void diagnostic_report(struct diagnostics *diagnostics, const struct diagnostic *diagnostic);
/* Adds the message and its notes, with no position and no newline. */
void diagnostic_add_line(const struct diagnostic *diagnostic, struct text *text);
/* Whether so many errors have been shown that no more will be. */
bool diagnostics_saturated(const struct diagnostics *diagnostics);

void report_error(struct diagnostics *diagnostics, struct source_span span, const char *format, ...)
    PRINTF_LIKE(3, 4);
void report_warning(struct diagnostics *diagnostics, struct source_span span, const char *format,
                    ...) PRINTF_LIKE(3, 4);

/* The use of the outermost macro through which it came, or else the span itself. */
struct source_span span_in_file(struct source_span span);
/* "file:line:column" */
const char *span_text(struct arena *arena, struct source_span span);

#endif
