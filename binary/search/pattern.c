/* "name@file:line" patterns: parsing them, and fitting names and paths to them. */
#include "binary/dwarf/source_path.h"
#include "binary/search/search.h"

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

bool source_pattern_parse(const char *text, struct source_pattern *pattern, struct arena *arena,
                          struct failure *failure)
{
    const char *at = strchrnul(text, '@');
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

/* A wildcard with no scope of its own is for the function's name, not for a class around it. */
static bool fits_within_scope(const char *pattern, bool has_wildcard, const char *name)
{
    bool last_only = has_wildcard && !strstr(pattern, "::");
    const char *last = NULL;
    int depth = 0;
    for (const char *at = name; *at && strncmp(at, "operator", strlen("operator")) != 0; at++) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (depth || at[0] != ':' || at[1] != ':')
            continue;
        last = at + 2;
        if (!last_only && text_fits(pattern, has_wildcard, last))
            return true;
    }
    return last && text_fits(pattern, has_wildcard, last);
}

static bool fits_somehow(const char *pattern, const char *name)
{
    bool has_wildcard = pattern_has_wildcard(pattern);
    if (text_fits(pattern, has_wildcard, name))
        return true;
    /* A thunk goes on to the function itself, which is probed there. */
    return strchr(name, ':') && !strstr(name, "thunk to ") &&
           fits_within_scope(pattern, has_wildcard, name);
}

static char *without_template_arguments(const char *name)
{
    char *plain = memory_string(name), *to = plain;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        bool is_operator = !depth && to - plain >= 8 && strncmp(to - 8, "operator", 8) == 0;
        while (is_operator && at[1] && strchr("<>=-", at[0]) && strchr("<>=", at[1]))
            *to++ = *at++;
        if (*at == '<' && at != name && !is_operator)
            depth++;
        else if (*at == '>' && depth)
            depth--;
        else if (!depth)
            *to++ = *at;
    }
    *to = 0;
    return plain;
}

bool pattern_fits_name(const char *pattern, const char *name)
{
    if (fits_somehow(pattern, name))
        return true;
    if (!strchr(name, '<'))
        return false;
    char *plain = without_template_arguments(name);
    bool fitting = fits_somehow(pattern, plain);
    free(plain);
    return fitting;
}

bool pattern_fits_file(const char *pattern, const char *path)
{
    return source_path_fits(pattern, pattern_has_wildcard(pattern), path);
}
