/* Writes a script of random formats, and what it should print: the C library's rendering,
   where SystemTap's is the same. Usage: formats SEED SCRIPT EXPECTED

   Each format is printed directly and through sprintf(), with constants and with variables, from a
   probe on main(): the translator may treat each of these in its own way. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "random.h"

#define ABSENT (-1)

struct line {
    char format[512], constants[1024], variables[1024], text[4096];
};

struct directive {
    char flags[8], conversion;
    int width, precision;
};

#define APPEND(buffer, ...)                                                                        \
    snprintf((buffer) + strlen(buffer), sizeof(buffer) - strlen(buffer), __VA_ARGS__)

static void add_number(struct line *line, int64_t number)
{
    APPEND(line->constants, ", %" PRId64, number);
    APPEND(line->variables, ", zero + %" PRId64, number);
}

static int add_field(struct line *line, const char *prefix)
{
    if (choose(2))
        return ABSENT;
    int size = 1 + (int)choose(choose(8) ? 24 : 200);
    if (choose(5)) {
        APPEND(line->format, "%s%d", prefix, size);
    } else {
        APPEND(line->format, "%s*", prefix);
        add_number(line, size);
    }
    return size;
}

static struct directive add_directive(struct line *line)
{
    struct directive directive = {"", "dddiuxXopssc"[choose(12)], ABSENT, ABSENT};
    bool is_plain = choose(2), is_text = strchr("sc", directive.conversion);
    for (const char *flag = is_text ? "-" : "0-+ #"; *flag && !is_plain; flag++)
        if (!choose(3))
            APPEND(directive.flags, "%c", *flag);
    APPEND(line->format, "%%%s", directive.flags);
    if (!is_plain)
        directive.width = add_field(line, "");
    /* Here C differs: it counts the prefix of %#o among the digits, and drops the flag 0. */
    bool differs =
        directive.flags[0] == '0' || (directive.conversion == 'o' && strchr(directive.flags, '#'));
    if (!is_plain && directive.conversion != 'c' && !differs)
        directive.precision = add_field(line, ".");
    APPEND(line->format, "%s%c", is_text || choose(8) ? "" : "l", directive.conversion);
    return directive;
}

static void add_string(struct line *line, const struct directive *directive)
{
    static const char letters[] = "The quick brown fox, 100%d of it, jumps over the lazy dog";
    const char *string = letters + choose(sizeof letters);
    APPEND(line->constants, ", \"%s\"", string);
    APPEND(line->variables, ", empty . \"%s\"", string);
    int width = directive->width == ABSENT ? 0 : directive->width;
    APPEND(line->text, "%*.*s", directive->flags[0] ? -width : width, directive->precision, string);
}

static void add_integer(struct line *line, const struct directive *directive)
{
    char conversion = directive->conversion, format[32] = "";
    bool has_prefix = conversion == 'p' || strchr(directive->flags, '#');
    int64_t number = conversion == 'c' ? ' ' + choose(95) : choose(3) ? any_number() : choose(120);
    if (has_prefix && !number)
        number = 1;
    add_number(line, number);
    int width = directive->width == ABSENT ? 0 : directive->width;
    if (conversion == 'c') {
        APPEND(line->text, "%*c", directive->flags[0] ? -width : width, (int)number);
        return;
    }
    APPEND(format, "%%%s%s*.*l%c", conversion == 'p' ? "#" : "", directive->flags,
           conversion == 'p' ? 'x' : conversion);
    APPEND(line->text, format, width, directive->precision, (long)number);
}

static void add_piece(struct line *line)
{
    static const char *const literals[][2] = {
        {"", ""},
        {" ", " "},
        {"=", "="},
        {"%%", "%"},
        {"\\t", "\t"},
        {"\\\\", "\\"},
        {"?\?/", "?\?/"},
        {"\\\"", "\""},
        {"a literal of some length: ", "a literal of some length: "},
    };
    const char *const *literal = ONE_OF(literals);
    APPEND(line->format, "%s", literal[0]);
    APPEND(line->text, "%s", literal[1]);
    if (!choose(8))
        return;
    struct directive directive = add_directive(line);
    (directive.conversion == 's' ? add_string : add_integer)(line, &directive);
}

int main(int count, char **arguments)
{
    FILE *script, *expected;
    if (count != 4 || !(script = fopen(arguments[2], "w")) ||
        !(expected = fopen(arguments[3], "w")))
        return 1;
    random_state = strtoull(arguments[1], NULL, 10);
    fputs("global zero, empty\nprobe begin { zero = 0; empty = \"\" }\n", script);
    for (int round = 0; round < 100; round++) {
        struct line line = {0};
        for (unsigned pieces = 1 + choose(5); pieces--;)
            add_piece(&line);
        fprintf(script,
                "probe process.function(\"main\") {\n  printf(\"%s\\n\"%s)\n  printf(\"%s\\n\"%s)\n"
                "  println(sprintf(\"%s\"%s))\n}\n",
                line.format, line.constants, line.format, line.variables, line.format,
                round % 2 ? line.constants : line.variables);
        fprintf(expected, "%s\n%s\n%s\n", line.text, line.text, line.text);
    }
    return fclose(script) || fclose(expected);
}
