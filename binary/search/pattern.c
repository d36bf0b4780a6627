/* "name@file:line" patterns: parsing them, and fitting paths to them. */
#include "binary/dwarf/source_path.h"
#include "binary/search/search.h"
#include "binary/search/spelling.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

static bool parse_line(const char **text, unsigned *line)
{
    char *end;
    unsigned long number = strtoul(*text, &end, 10);
    bool valid = isdigit((unsigned char)**text) && number <= INT_MAX;
    *text = end;
    *line = number;
    return valid;
}

static bool parse_lines(const char *text, struct source_pattern *pattern, struct arena *arena)
{
    if (strcmp(text, "*") == 0) {
        VECTOR_PUSH_IN(arena, &pattern->lines, {0, INT_MAX});
        return true;
    }
    do {
        struct line_span span;
        if (!parse_line(&text, &span.first))
            return false;
        span.last = span.first;
        if (*text == '-' && (text++, !parse_line(&text, &span.last) || span.last < span.first))
            return false;
        VECTOR_PUSH_IN(arena, &pattern->lines, span);
    } while (*text++ == ',');
    return !text[-1];
}

/* A file's name may itself hold a plus sign, as in "c++/12/vector". */
static const char *find_line_part(const char *file)
{
    const char *plus = strrchr(file, '+');
    if (strrchr(file, ':'))
        return strrchr(file, ':');
    return plus && plus[1] && !plus[1 + strspn(plus + 1, "0123456789,-")] ? plus : NULL;
}

/* A name may itself hold an @, in quotes: Go's in a field's tag, and others as a character. */
static const char *find_file_part(const char *text)
{
    const char *at = strchrnul(text, '@');
    if (strcspn(text, "'\"") > (size_t)(at - text))
        return at;
    for (at = text; *at && *at != '@';)
        at = name_skip_item(at);
    return at;
}

bool source_pattern_parse(const char *text, struct source_pattern *pattern, struct arena *arena,
                          struct failure *failure)
{
    const char *at = find_file_part(text);
    *pattern = (struct source_pattern){.name = arena_copy(arena, text, at - text)};
    if (!*pattern->name)
        return fail(failure, "\"%s\" lacks a function name; \"*\" stands for any", text);
    if (!*at)
        return true;
    const char *file = at + 1, *lines = find_line_part(file);
    pattern->file = lines ? arena_copy(arena, file, lines - file) : file;
    if (!*pattern->file)
        return fail(failure, "\"%s\" lacks a file name after the @", text);
    pattern->relative = lines && *lines == '+';
    return !lines || parse_lines(lines + 1, pattern, arena) ||
           fail(failure, "\"%s\" is not a line, a range of lines (10-20), a list (10,12) or *",
                lines + 1);
}

bool pattern_has_wildcard(const char *pattern)
{
    return strpbrk(pattern, "*?[");
}

bool pattern_fits_file(const char *pattern, const char *path)
{
    return source_path_fits(pattern, pattern_has_wildcard(pattern), path);
}
