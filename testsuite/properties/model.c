/* Writes a random script, and what it should print according to a plain model: C for expressions,
   and the C library for regular expressions.
   Usage: model expressions|regexes SEED SCRIPT EXPECTED */
#include <inttypes.h>
#include <regex.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "random.h"

#define STRING_SIZE 64

struct string {
    char bytes[STRING_SIZE];
};

static FILE *script, *expected;

/* Expressions are evaluated as they are written; those that are not `live` change nothing. */

static const char *const names[] = {"local", "shared", "cell[1]", "cell[2]"};
static uint64_t variables[COUNT_OF(names)];
static bool divided_by_zero;
static bool is_dropped; /* then a division may be pruned, with its error */
/* So it may be, as in SystemTap, where the other operand alone gives the result. */
static bool is_doubtful;

static const char *const operators[] = {"+",  "-",   "*", "/",  "%",  "&", "|",  "^", "<<",
                                        ">>", ">>>", "<", "==", ">=", ">", "!=", "<="};
#define ASSIGNING_OPERATORS 10

static uint64_t apply(unsigned operation, uint64_t left, uint64_t right, bool live)
{
    int64_t signed_left = (int64_t)left, signed_right = (int64_t)right;
    bool divides = operation == 3 || operation == 4;
    divided_by_zero |= divides && !right && live;
    bool is_plain = right && signed_right != -1;
    uint64_t results[] = {
        left + right,
        left - right,
        left * right,
        is_plain ? (uint64_t)(signed_left / signed_right) : -left,
        is_plain ? (uint64_t)(signed_left % signed_right) : 0,
        left & right,
        left | right,
        left ^ right,
        left << right % 64,
        (uint64_t)(signed_left >> right % 64),
        left >> right % 64,
        signed_left<signed_right, left == right, signed_left >= signed_right, signed_left>
            signed_right,
        left != right,
        signed_left <= signed_right,
    };
    return results[operation];
}

static uint64_t store(unsigned variable, uint64_t value, bool live)
{
    if (live && !divided_by_zero)
        variables[variable] = value;
    return value;
}

static uint64_t expression(unsigned depth, bool live);
static struct string string_expression(unsigned depth, bool live);
static uint64_t string_comparison(unsigned depth, bool live);

static uint64_t after(const char *text, unsigned depth, bool live)
{
    fprintf(script, " %s ", text);
    return expression(depth, live);
}

static uint64_t compound(unsigned depth, bool live)
{
    unsigned variable = choose(COUNT_OF(names)), operation = choose(COUNT_OF(operators));
    unsigned kind = choose(15), form = choose(4);
    if (is_dropped && strchr("/%", operators[operation % ASSIGNING_OPERATORS][0]))
        operation = 0;
    if (kind == 0) {
        uint64_t old = variables[variable], new = form % 2 ? old + 1 : old - 1;
        const char *sign = form % 2 ? "++" : "--";
        fprintf(script, "%s%s%s", form < 2 ? sign : "", names[variable], form < 2 ? "" : sign);
        store(variable, new, live);
        return form < 2 ? new : old;
    }
    if (kind == 6) {
        uint64_t value = after((const char *[]){"-", "~", "!", "+"}[form], depth, live);
        return (uint64_t[]){-value, ~value, !value, value}[form];
    }
    if (kind == 7) {
        fprintf(script, "%s =", names[variable]);
        return store(variable, expression(depth, live), live);
    }
    if (kind == 8)
        return string_comparison(depth, live);
    if (kind == 1) {
        fprintf(script, "%s %s=", names[variable], operators[operation % ASSIGNING_OPERATORS]);
        uint64_t right = expression(depth, live);
        right = apply(operation % ASSIGNING_OPERATORS, variables[variable], right, live);
        return store(variable, right, live);
    }
    if (kind == 2) {
        uint64_t value = after("set_shared", depth, live);
        return ~store(1, value, live);
    }
    uint64_t left = expression(depth, live);
    if (kind == 3 || kind == 4) {
        bool is_or = kind == 4;
        bool right = after(is_or ? "||" : "&&", depth, live && !left == is_or);
        is_doubtful |= divided_by_zero && right == is_or;
        return is_or ? left || right : left && right;
    }
    if (kind == 5) {
        uint64_t then = after("?", depth, live && left);
        uint64_t otherwise = after(":", depth, live && !left);
        return left ? then : otherwise;
    }
    uint64_t right = after(operators[operation], depth, live);
    is_doubtful |= divided_by_zero && strchr("*&", operators[operation][0]) && (!left || !right);
    return apply(operation, left, right, live);
}

static uint64_t expression(unsigned depth, bool live)
{
    static const int64_t numbers[] = {1, -1, 2, 7, 63, 65, 2147483647, INT64_MAX, INT64_MIN};
    uint64_t value;
    fputc('(', script);
    if (depth && choose(6)) {
        value = compound(depth - 1, live);
    } else if (choose(2)) {
        unsigned variable = choose(COUNT_OF(names));
        fputs(names[variable], script);
        value = variables[variable];
    } else {
        value = choose(4) ? ONE_OF(numbers) : any_number();
        fprintf(script, choose(2) ? "same(%" PRIu64 ")" : "%" PRIu64, value);
    }
    fputc(')', script);
    return value;
}

/* Strings, in the same way. They are cut at MAXSTRINGLEN, which is made small. */

static const char *const string_names[] = {"word", "motto", "texts[1]", "texts[2]"};
static struct string string_variables[COUNT_OF(string_names)];

static struct string joined(struct string left, struct string right)
{
    size_t length = strlen(left.bytes);
    memcpy(left.bytes + length, right.bytes, STRING_SIZE - 1 - length);
    return left;
}

static struct string store_string(unsigned variable, struct string value, bool live)
{
    if (live && !divided_by_zero)
        string_variables[variable] = value;
    return value;
}

static struct string string_compound(unsigned depth, bool live)
{
    unsigned variable = choose(COUNT_OF(string_names)), kind = choose(9);
    struct string value = {0};
    if (kind < 2) {
        fprintf(script, "%s %s", string_names[variable], kind ? ".=" : "=");
        value = string_expression(depth, live);
        return store_string(variable, kind ? joined(string_variables[variable], value) : value,
                            live);
    }
    if (kind == 2) {
        fputs("set_motto", script);
        return store_string(1, string_expression(depth, live), live);
    }
    if (kind == 3) {
        snprintf(value.bytes, STRING_SIZE, "%" PRId64, (int64_t)after("sprint", depth, live));
        return value;
    }
    if (kind == 4) {
        bool is_true = expression(depth, live);
        fputs(" ? ", script);
        struct string then = string_expression(depth, live && is_true);
        fputs(" : ", script);
        value = string_expression(depth, live && !is_true);
        return is_true ? then : value;
    }
    fputs(kind == 5 ? "sprintf(\"%s%s\", " : "", script);
    value = string_expression(depth, live);
    fputs(kind == 5 ? ", " : " . ", script);
    value = joined(value, string_expression(depth, live));
    fputs(kind == 5 ? ")" : "", script);
    return value;
}

static struct string string_expression(unsigned depth, bool live)
{
    static const struct string literals[] = {{""}, {"a"}, {"b"}, {"seven.."}, {"eight..."}};
    unsigned variable = choose(COUNT_OF(string_names));
    struct string value = string_variables[variable];
    fputc('(', script);
    if (depth && choose(6))
        value = string_compound(depth - 1, live);
    else if (choose(2))
        fputs(string_names[variable], script);
    else
        fprintf(script, "\"%s\"", (value = ONE_OF(literals)).bytes);
    fputc(')', script);
    return value;
}

static uint64_t string_comparison(unsigned depth, bool live)
{
    static const char *const comparisons[] = {"<", "<=", "==", "!=", ">=", ">"};
    unsigned kind = choose(COUNT_OF(comparisons));
    struct string left = string_expression(depth, live);
    fputs(comparisons[kind], script);
    struct string right = string_expression(depth, live);
    int order = strcmp(left.bytes, right.bytes);
    return (bool[]){order<0, order <= 0, !order, order, order >= 0, order> 0}[kind];
}

/* A result that is dropped lets the translator prune, and add without looking. The handlers are
   short, so that they are compiled with optimisation. */
static bool try_statement(void)
{
    unsigned kind = choose(4);
    divided_by_zero = is_doubtful = false;
    is_dropped = !kind;
    fputs(kind ? "try { println" : "try { ", script);
    struct string value = {0};
    if (kind == 1)
        value = string_expression(4, true);
    else
        snprintf(value.bytes, STRING_SIZE, "%" PRId64, (int64_t)expression(4, true));
    fputs(" } catch { println(\"error\") }\n", script);
    if (!is_doubtful && (divided_by_zero || kind))
        fprintf(expected, "%s\n", divided_by_zero ? "error" : value.bytes);
    return !is_doubtful;
}

/* One that has two right answers is taken back. */
static void statement(void)
{
    uint64_t numbers[COUNT_OF(variables)];
    struct string strings[COUNT_OF(string_variables)];
    long start = ftell(script);
    memcpy(numbers, variables, sizeof numbers);
    memcpy(strings, string_variables, sizeof strings);
    while (!try_statement()) {
        memcpy(variables, numbers, sizeof numbers);
        memcpy(string_variables, strings, sizeof strings);
        if (fseek(script, start, SEEK_SET) != 0 || ftruncate(fileno(script), start) != 0)
            exit(1);
    }
}

static void expressions(void)
{
    fputs("global shared, cell, motto, texts\nfunction set_shared(v) { shared = v; return ~v }\n"
          "function set_motto(v) { motto = v; return v }\nfunction same(v) { return v }\n",
          script);
    for (int handler = 0; handler < 20; handler++) {
        fputs("probe process.function(\"main\") { local = 0; word = \"\"\n", script);
        variables[0] = 0;
        string_variables[0] = (struct string){0};
        for (int round = 0; round < 12; round++)
            statement();
        fputs("}\n", script);
    }
    fputs("probe end {\n", script);
}

static char *pattern(char *end, unsigned depth)
{
    static const char *const atoms[] = {"a", "b", "c", ".", "[ab]", "[^a]", "ab"};
    static const char *const repeats[] = {"", "", "", "*", "+", "?", "{2}", "{0,2}", "{1,}"};
    for (unsigned pieces = 1 + choose(3); pieces; pieces--) {
        if (depth && !choose(3)) {
            end = pattern(stpcpy(end, "("), depth - 1);
            if (choose(2))
                end = pattern(stpcpy(end, "|"), depth - 1);
            end = stpcpy(end, ")");
        } else {
            end = stpcpy(end, atoms[choose(COUNT_OF(atoms))]);
        }
        end = stpcpy(end, repeats[choose(COUNT_OF(repeats))]);
    }
    return end;
}

static void regexes(void)
{
    char subjects[16][10] = {0};
    fputs("global subjects\nprobe begin {\n", script);
    for (unsigned i = 0; i < COUNT_OF(subjects); i++) {
        for (unsigned length = i ? choose(sizeof *subjects) : 0; length--;)
            subjects[i][length] = "aabc"[choose(4)];
        fprintf(script, "subjects[%u] = \"%s\"\n", i, subjects[i]);
    }
    for (int round = 0; round < 150; round++) {
        char text[4096];
        stpcpy(pattern(stpcpy(text, choose(4) ? "" : "^"), 2), choose(4) ? "" : "$");
        fprintf(script, "foreach (s = i in subjects) println(s =~ \"%s\" ? matched(0) : \"-\")\n",
                text);
        regex_t regex;
        if (regcomp(&regex, text, REG_EXTENDED))
            exit(1);
        for (unsigned i = 0; i < COUNT_OF(subjects); i++) {
            regmatch_t match;
            if (regexec(&regex, subjects[i], 1, &match, 0))
                fputs("-\n", expected);
            else
                fprintf(expected, "%.*s\n", match.rm_eo - match.rm_so, subjects[i] + match.rm_so);
        }
        regfree(&regex);
    }
}

int main(int count, char **arguments)
{
    if (count != 5 || !(script = fopen(arguments[3], "w")) ||
        !(expected = fopen(arguments[4], "w")))
        return 1;
    random_state = strtoull(arguments[2], NULL, 10);
    if (strcmp(arguments[1], "expressions") == 0)
        expressions();
    else
        regexes();
    fputs("exit() }\n", script);
    return fclose(script) || fclose(expected);
}
