/* Places in scripts, and the errors and warnings that point at them. A diagnostic is a value: it
   can gather notes, be kept for later or be dropped, and shows only when it is reported. */
#ifndef PTAP_TRANSLATOR_DIAGNOSTICS_H
#define PTAP_TRANSLATOR_DIAGNOSTICS_H

#include "support/near.h"
#include "support/table.h"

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

struct location {
    const struct source *source; /* NULL for nowhere */
    uint32_t line, column;       /* from 1; the column counts bytes */
    uint32_t length;             /* in bytes */
    const struct origin *origin; /* the macro through which it came, or NULL */
};

#define NOWHERE ((struct location){0})

/* One step of the way by which text got somewhere. The next is `location.origin`. */
struct origin {
    const char *kind; /* "macro" or "alias" */
    const char *name;
    struct location location; /* of the use */
};

struct note {
    struct location location;
    const char *message;
};

struct diagnostic {
    bool is_warning;
    struct location location;
    const char *message;
    VECTOR(struct note) notes;
    struct arena *arena;
};

struct diagnostics {
    struct arena *arena;
    FILE *stream;
    bool color, no_warnings, warnings_are_errors;
    const char *phase;            /* "parse" or "semantic" */
    const struct origin *aliases; /* of the probe being worked on; shown after each report */
    bool muted;                   /* nothing is shown or counted */
    unsigned error_count;         /* with repeats */
    unsigned errors_seen, warnings_seen;
    struct table reported; /* a repeat is dropped */
};

/* Makes an error, and does not report it. */
struct diagnostic *diagnostic_new(struct diagnostics *diagnostics, struct location location,
                                  const char *format, ...) PRINTF_LIKE(3, 4);
struct diagnostic *diagnostic_new_list(struct diagnostics *diagnostics, struct location location,
                                       const char *format, va_list arguments) PRINTF_LIKE(3, 0);
/* `location` may be NOWHERE. */
void diagnostic_note(struct diagnostic *diagnostic, struct location location, const char *format,
                     ...) PRINTF_LIKE(3, 4);
/* Notes those of `names` that are nearest to `name`, if any is near. */
void diagnostic_suggest(struct diagnostic *diagnostic, const char *name, const char *const *names,
                        size_t count);
void diagnostic_suggest_near(struct diagnostic *diagnostic, const struct near_names *near);
void diagnostic_report(struct diagnostics *diagnostics, const struct diagnostic *diagnostic);
/* Whether so many errors have been shown that no more will be. */
bool diagnostics_saturated(const struct diagnostics *diagnostics);

void report_error(struct diagnostics *diagnostics, struct location location, const char *format,
                  ...) PRINTF_LIKE(3, 4);
void report_warning(struct diagnostics *diagnostics, struct location location, const char *format,
                    ...) PRINTF_LIKE(3, 4);

/* The use of the outermost macro through which it came, or else the location itself. */
struct location location_in_file(struct location location);
/* "file:line:column" */
const char *location_text(struct arena *arena, struct location location);

#endif
