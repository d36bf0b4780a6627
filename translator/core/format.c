/* Parses printf formats. */
#include "translator/core/format.h"

#include <ctype.h>
#include <string.h>

#define FIELD_MAX 1000000 /* wider fields are cut to this, which is more than can be printed */

static int parse_field(const char **cursor, struct format *format)
{
    if (**cursor == '*') {
        ++*cursor;
        format->argument_count++;
        return FORMAT_STAR;
    }
    if (!isdigit((unsigned char)**cursor))
        return FORMAT_ABSENT;
    int value = 0;
    for (; isdigit((unsigned char)**cursor); ++*cursor)
        if (value < FIELD_MAX)
            value = value * 10 + (**cursor - '0');
    return value < FIELD_MAX ? value : FIELD_MAX;
}

static bool refuse_conversion(const char *start, const char *cursor, struct failure *failure)
{
    if (!*cursor)
        return fail(failure, "the format ends inside the conversion '%s'; '%%%%' prints a '%%'",
                    start);
    if (strchr("hjlLqtz", *cursor))
        return fail(
            failure,
            "invalid conversion '%.*s': every number has 64 bits, so write no size, as in '%%d'",
            (int)(cursor + 1 - start), start);
    if (strchr("aAeEfFgG", *cursor))
        return fail(failure,
                    "invalid conversion '%.*s': scripts have no floating-point type; "
                    "print fp_to_string() with '%%s'",
                    (int)(cursor + 1 - start), start);
    return fail(failure,
                "invalid conversion '%.*s': the conversions are %%b %%c %%d %%i %%m %%M %%o %%p "
                "%%s %%u %%x %%X and %%%%",
                (int)(cursor - start) + (isgraph((unsigned char)*cursor) != 0), start);
}

static bool parse_conversion(struct arena *arena, const char **place, struct format *format,
                             struct failure *failure)
{
    const char *start = *place, *cursor = start + 1;
    struct format_piece piece = {.precision = FORMAT_ABSENT};
    cursor += strspn(cursor, "0+ -#");
    piece.width = parse_field(&cursor, format);
    if (*cursor == '.') {
        cursor++;
        piece.precision = parse_field(&cursor, format);
    }
    cursor += *cursor == 'l';
    if (!*cursor || !strchr("bcdimMopsuxX", *cursor))
        return refuse_conversion(start, cursor, failure);
    piece.conversion = *cursor == 'i' ? 'd' : *cursor;
    *place = cursor + 1;
    piece.text = arena_copy(arena, start, *place - start);
    format->argument_count++;
    VECTOR_PUSH_IN(arena, &format->pieces, piece);
    return true;
}

static void parse_literal(struct arena *arena, const char **place, struct format *format)
{
    const char *end = *place;
    while (*end && (end[0] != '%' || end[1] == '%'))
        end += *end == '%' ? 2 : 1;
    char *text = arena_allocate(arena, end - *place + 1);
    for (char *next = text; *place < end; *place += **place == '%' ? 2 : 1)
        *next++ = **place;
    VECTOR_PUSH_IN(arena, &format->pieces,
                   {.text = text, .width = FORMAT_ABSENT, .precision = FORMAT_ABSENT});
}

struct format *format_parse(struct arena *arena, const char *text, struct failure *failure)
{
    struct format *format = ARENA_NEW(arena, struct format);
    format->text = text;
    while (*text) {
        if (text[0] != '%' || text[1] == '%')
            parse_literal(arena, &text, format);
        else if (!parse_conversion(arena, &text, format, failure))
            return NULL;
    }
    return format;
}
