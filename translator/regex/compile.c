/* Parses a pattern straight into steps. While it does, jumps are relative, so that a run of steps
   can be moved or repeated. */
#include "support/vector.h"
#include "translator/regex/regex.h"

#include <ctype.h>
#include <string.h>

#define STEPS_MAX 20000
#define WORK_MAX (10 * (size_t)STEPS_MAX) /* with the steps that a repetition replaces */
#define GROUPS_MAX 100
#define NESTING_MAX 200
#define UNBOUNDED (-1)

struct step {
    enum ptap_regex_operation operation;
    int first, second;
};

struct compiler {
    struct arena *arena;
    const char *pattern, *next;
    struct failure *failure;
    VECTOR(struct step) steps;
    VECTOR(struct ptap_regex_set) sets;
    int group_count, nesting;
    size_t work;
};

static bool reject(struct compiler *compiler, const char *reason)
{
    return fail(compiler->failure, "%s, at position %td of the regular expression", reason,
                compiler->next - compiler->pattern);
}

static bool take(struct compiler *compiler, const char *text)
{
    if (strncmp(compiler->next, text, strlen(text)) != 0)
        return false;
    compiler->next += strlen(text);
    return true;
}

static int here(const struct compiler *compiler)
{
    return (int)compiler->steps.count;
}

static void add_step(struct compiler *compiler, enum ptap_regex_operation operation, int first,
                     int second)
{
    VECTOR_PUSH_IN(compiler->arena, &compiler->steps, (struct step){operation, first, second});
}

/* Makes the steps from `start` on optional: the other way leads `beyond` steps past their end. */
static void insert_split(struct compiler *compiler, int start, int beyond)
{
    int length = here(compiler) - start;
    add_step(compiler, PTAP_REGEX_SPLIT, 0, 0);
    struct step *place = compiler->steps.items + start;
    memmove(place + 1, place, length * sizeof *place);
    *place = (struct step){PTAP_REGEX_SPLIT, 1, 1 + length + beyond};
}

static void add_range(struct ptap_regex_set *set, int low, int high)
{
    for (int byte = low; byte <= high; byte++)
        set->bits[byte / 64] |= 1ULL << byte % 64;
}

static void add_set(struct compiler *compiler, struct ptap_regex_set set)
{
    set.bits[0] &= ~1ULL;
    size_t index = 0;
    while (index < compiler->sets.count &&
           memcmp(&compiler->sets.items[index], &set, sizeof set) != 0)
        index++;
    if (index == compiler->sets.count)
        VECTOR_PUSH_IN(compiler->arena, &compiler->sets, set);
    add_step(compiler, PTAP_REGEX_BYTE, (int)index, 0);
}

static bool named_class(struct compiler *compiler, struct ptap_regex_set *set)
{
    static const struct {
        const char *name;
        int (*has)(int);
    } classes[] = {
        {"alnum:]", isalnum}, {"alpha:]", isalpha}, {"blank:]", isblank}, {"cntrl:]", iscntrl},
        {"digit:]", isdigit}, {"graph:]", isgraph}, {"lower:]", islower}, {"print:]", isprint},
        {"punct:]", ispunct}, {"space:]", isspace}, {"upper:]", isupper}, {"xdigit:]", isxdigit},
    };
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (!take(compiler, classes[i].name))
            continue;
        for (int byte = 0; byte < 128; byte++)
            if (classes[i].has(byte))
                add_range(set, byte, byte);
        return true;
    }
    return reject(compiler, "unknown character class");
}

/* Unlike in POSIX, a backslash escapes here too, unless that would leave the bracket open. */
static int bracket_byte(struct compiler *compiler)
{
    if (compiler->next[0] == '\\' && compiler->next[1] && strchr(compiler->next + 2, ']'))
        compiler->next++;
    return (unsigned char)*compiler->next++;
}

static bool bracket_item(struct compiler *compiler, struct ptap_regex_set *set)
{
    if (!*compiler->next)
        return reject(compiler, "unclosed '['");
    if (take(compiler, "[:"))
        return named_class(compiler, set);
    int low = bracket_byte(compiler), high = low;
    if (compiler->next[0] == '-' && compiler->next[1] && compiler->next[1] != ']') {
        compiler->next++;
        high = bracket_byte(compiler);
        if (high < low)
            return reject(compiler, "inverted character range");
    }
    add_range(set, low, high);
    return true;
}

static bool bracket(struct compiler *compiler)
{
    struct ptap_regex_set set = {0};
    bool inverted = take(compiler, "^");
    do {
        if (!bracket_item(compiler, &set))
            return false;
    } while (!take(compiler, "]"));
    for (size_t i = 0; inverted && i < COUNT_OF(set.bits); i++)
        set.bits[i] = ~set.bits[i];
    add_set(compiler, set);
    return true;
}

static bool alternatives(struct compiler *compiler);

static bool group(struct compiler *compiler)
{
    int number = take(compiler, "?:") ? 0 : compiler->group_count++;
    if (number >= GROUPS_MAX || ++compiler->nesting > NESTING_MAX)
        return reject(compiler, "too many groups");
    if (number)
        add_step(compiler, PTAP_REGEX_SAVE, 2 * number, 0);
    if (!alternatives(compiler))
        return false;
    if (number)
        add_step(compiler, PTAP_REGEX_SAVE, 2 * number + 1, 0);
    compiler->nesting--;
    return take(compiler, ")") || reject(compiler, "unclosed '('");
}

static bool at_repetition(const struct compiler *compiler)
{
    return *compiler->next && strchr("*+?{", *compiler->next);
}

static bool atom(struct compiler *compiler)
{
    if (take(compiler, "^") || take(compiler, "$")) {
        add_step(compiler, compiler->next[-1] == '^' ? PTAP_REGEX_BEGIN : PTAP_REGEX_END, 0, 0);
        return !at_repetition(compiler) || reject(compiler, "an anchor cannot be repeated");
    }
    if (at_repetition(compiler))
        return reject(compiler, "nothing to repeat");
    if (take(compiler, "("))
        return group(compiler);
    if (take(compiler, "["))
        return bracket(compiler);
    struct ptap_regex_set set = {0};
    if (take(compiler, ".")) {
        add_range(&set, 0, 255);
    } else {
        if (take(compiler, "\\") && !*compiler->next)
            return reject(compiler, "nothing follows the backslash");
        int byte = (unsigned char)*compiler->next++;
        add_range(&set, byte, byte);
    }
    add_set(compiler, set);
    return true;
}

static int count(struct compiler *compiler)
{
    if (!isdigit((unsigned char)*compiler->next))
        return UNBOUNDED;
    int number = 0;
    for (; isdigit((unsigned char)*compiler->next); compiler->next++)
        if (number <= STEPS_MAX)
            number = number * 10 + (*compiler->next - '0');
    return number;
}

static bool bounds(struct compiler *compiler, int *least, int *most)
{
    char symbol = *compiler->next++;
    *least = symbol == '+';
    *most = symbol == '?' ? 1 : UNBOUNDED;
    if (symbol != '{')
        return true;
    *least = *most = count(compiler);
    if (*least == UNBOUNDED)
        return reject(compiler, "a number must follow '{'");
    if (take(compiler, ","))
        *most = count(compiler);
    if (!take(compiler, "}"))
        return reject(compiler, "unclosed '{'");
    return *most == UNBOUNDED || *least <= *most || reject(compiler, "inverted repetition bounds");
}

static bool repeat(struct compiler *compiler, int start, int least, int most)
{
    int length = here(compiler) - start;
    int copies = most != UNBOUNDED ? most : least ? least : 1;
    if (start + (int64_t)copies * (length + 1) > STEPS_MAX || compiler->work > WORK_MAX)
        return reject(compiler, "too large once its repetitions are written out");
    const struct step *original =
        arena_copy(compiler->arena, compiler->steps.items + start, length * sizeof *original);
    compiler->steps.count = start;
    compiler->work += length;
    for (int copy = 0; copy < copies; copy++) {
        if (copy >= least)
            add_step(compiler, PTAP_REGEX_SPLIT, 1,
                     (copies - copy) * (length + 1) + (most == UNBOUNDED));
        for (int i = 0; i < length; i++)
            VECTOR_PUSH_IN(compiler->arena, &compiler->steps, original[i]);
    }
    if (most == UNBOUNDED)
        add_step(compiler, PTAP_REGEX_SPLIT, -length, 1);
    return true;
}

static bool piece(struct compiler *compiler)
{
    int start = here(compiler);
    if (!atom(compiler))
        return false;
    for (int least, most; at_repetition(compiler);)
        if (!bounds(compiler, &least, &most) || !repeat(compiler, start, least, most))
            return false;
    return true;
}

/* A ")" that closes nothing is literal. */
static bool branch(struct compiler *compiler)
{
    while (here(compiler) <= STEPS_MAX) {
        char next = *compiler->next;
        if (!next || next == '|' || (next == ')' && compiler->nesting))
            return true;
        if (!piece(compiler))
            return false;
    }
    return reject(compiler, "too large");
}

static bool alternatives(struct compiler *compiler)
{
    VECTOR(int) jumps = {0};
    for (int start = here(compiler);; start = here(compiler)) {
        if (!branch(compiler))
            return false;
        if (!take(compiler, "|"))
            break;
        insert_split(compiler, start, 1);
        VECTOR_PUSH_IN(compiler->arena, &jumps, here(compiler));
        add_step(compiler, PTAP_REGEX_JUMP, 0, 0);
    }
    VECTOR_EACH (jump, &jumps)
        compiler->steps.items[*jump].first = here(compiler) - *jump;
    return true;
}

static struct regex *finish(struct compiler *compiler)
{
    struct ptap_regex_step *steps = arena_allocate(compiler->arena, here(compiler) * sizeof *steps);
    for (int i = 0; i < here(compiler); i++) {
        struct step step = compiler->steps.items[i];
        bool splits = step.operation == PTAP_REGEX_SPLIT;
        bool jumps = splits || step.operation == PTAP_REGEX_JUMP;
        steps[i] = (struct ptap_regex_step){step.operation, step.first + (jumps ? i : 0),
                                            splits ? step.second + i : 0};
    }
    struct regex *regex = ARENA_NEW(compiler->arena, struct regex);
    regex->program.steps = steps;
    regex->program.step_count = here(compiler);
    regex->program.sets = compiler->sets.items;
    regex->program.group_count = compiler->group_count;
    regex->set_count = compiler->sets.count;
    return regex;
}

static bool compile(struct compiler *compiler)
{
    compiler->next = compiler->pattern;
    compiler->group_count = 1;
    add_step(compiler, PTAP_REGEX_SAVE, 0, 0);
    if (!alternatives(compiler))
        return false;
    add_step(compiler, PTAP_REGEX_SAVE, 1, 0);
    add_step(compiler, PTAP_REGEX_MATCH, 0, 0);
    return true;
}

struct regex *regex_compile(struct arena *arena, const char *pattern, struct failure *failure)
{
    struct compiler compiler = {arena, pattern, .failure = failure};
    return compile(&compiler) ? finish(&compiler) : NULL;
}

bool regex_check(const char *pattern, size_t *work, struct failure *failure)
{
    struct arena arena = {0};
    struct compiler compiler = {&arena, pattern, .failure = failure};
    bool compiles = compile(&compiler);
    *work = compiler.work + compiler.steps.count;
    arena_release(&arena);
    return compiles;
}
