/* Writes a random script, and what it should print according to a plain model: C for expressions,
   a searched list for arrays, and the C library for regular expressions.
   Usage: model expressions|arrays|regexes SEED SCRIPT EXPECTED */
#include <inttypes.h>
#include <regex.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static FILE *script, *expected;
static uint64_t state;

static unsigned choose(unsigned count)
{
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (state >> 33) % count;
}

/* Expressions are evaluated as they are written; those that are not `live` change nothing. */

static const char *const names[] = {"local", "shared", "cell[1]", "cell[2]"};
static uint64_t variables[COUNT_OF(names)];
static bool divided_by_zero;

static const char *const operators[] = {"+", "-",  "*",  "/",   "%", "&",  "|",
                                        "^", "<<", ">>", ">>>", "<", "==", ">="};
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
        signed_left < signed_right,
        left == right,
        signed_left >= signed_right,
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

static uint64_t after(const char *text, unsigned depth, bool live)
{
    fprintf(script, " %s ", text);
    return expression(depth, live);
}

static uint64_t compound(unsigned depth, bool live)
{
    unsigned variable = choose(COUNT_OF(names)), operation = choose(COUNT_OF(operators));
    unsigned kind = choose(10);
    if (kind == 0) {
        fprintf(script, "%s++", names[variable]);
        return store(variable, variables[variable] + 1, live) - 1;
    }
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
    if (kind == 3)
        return (after("&&", depth, live && left) != 0) & (left != 0);
    if (kind == 4)
        return (after("||", depth, live && !left) != 0) | (left != 0);
    if (kind == 5) {
        uint64_t then = after("?", depth, live && left);
        uint64_t otherwise = after(":", depth, live && !left);
        return left ? then : otherwise;
    }
    return apply(operation, left, after(operators[operation], depth, live), live);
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
        value = numbers[choose(COUNT_OF(numbers))];
        fprintf(script, "same(%" PRIu64 ")", value);
    }
    fputc(')', script);
    return value;
}

static void expressions(void)
{
    fputs("global shared, cell\nfunction set_shared(v) { shared = v; return ~v }\n"
          "function same(v) { return v }\nprobe begin {\n",
          script);
    for (int round = 0; round < 300; round++) {
        divided_by_zero = false;
        fputs("try { println", script);
        uint64_t value = expression(4, true);
        fputs(" } catch { println(\"error\") }\n", script);
        if (divided_by_zero)
            fputs("error\n", expected);
        else
            fprintf(expected, "%" PRId64 "\n", (int64_t)value);
    }
}

/* An array that wraps, keyed by a number and a string of that many letters. */

#define ENTRIES 150

static struct entry {
    int number, letters, value;
} entries[ENTRIES];
static int entry_count;

static void drop(int index)
{
    memmove(&entries[index], &entries[index + 1], (--entry_count - index) * sizeof *entries);
}

static int find(int number, int letters)
{
    int index = 0;
    while (index < entry_count &&
           (entries[index].number != number || entries[index].letters != letters))
        index++;
    return index;
}

static void sort_and_list(void)
{
    for (int i = 1; i < entry_count; i++) {
        for (int j = i; j && entries[j].value > entries[j - 1].value; j--) {
            struct entry moved = entries[j];
            entries[j] = entries[j - 1];
            entries[j - 1] = moved;
        }
    }
    for (int i = 0; i < entry_count; i++)
        fprintf(expected, "%d,%d,%d ", entries[i].number, entries[i].letters, entries[i].value);
    fputc('\n', expected);
}

static void array_step(void)
{
    int number = (int)choose(12), letters = (int)choose(24) * (choose(4) ? 1 : 13);
    int value = (int)choose(40) * 9, index = find(number, letters);
    unsigned kind = choose(100);
    if (kind < 80) {
        fprintf(script, "put(%d, %d, %d)\n", number, letters, value);
        if (index == ENTRIES) {
            drop(0);
            index--;
        }
        entry_count += index == entry_count;
        entries[index] = (struct entry){number, letters, value};
    } else if (kind < 96) {
        fprintf(script, "take(%d, %d)\n", number, letters);
        fprintf(expected, "%d\n", index < entry_count ? entries[index].value : -1);
        if (index < entry_count)
            drop(index);
    } else if (kind < 97) {
        fprintf(script, "delete a[%d, *]\n", number);
        for (int i = entry_count; i--;)
            if (entries[i].number == number)
                drop(i);
    } else {
        fputs("list()\n", script);
        sort_and_list();
    }
}

static void arrays(void)
{
    fprintf(script,
            "global a%%[%d]\n"
            "function xs(n) { for (; n; n--) s .= \"x\"; return s }\n"
            "function put(n, l, v) { a[n, xs(l)] = xs(v) }\n"
            "function take(n, l) {\n"
            "  println([n, xs(l)] in a ? strlen(a[n, xs(l)]) : -1); delete a[n, xs(l)] }\n"
            "function list() {\n"
            "  foreach (v = [n, s] in a-) printf(\"%%d,%%d,%%d \", n, strlen(s), strlen(v))\n"
            "  println(\"\") }\nprobe begin {\n",
            ENTRIES);
    for (int round = 0; round < 1500; round++)
        array_step();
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
    state = strtoull(arguments[2], NULL, 10);
    if (strcmp(arguments[1], "expressions") == 0)
        expressions();
    else if (strcmp(arguments[1], "arrays") == 0)
        arrays();
    else
        regexes();
    fputs("exit() }\n", script);
    return fclose(script) || fclose(expected);
}
