/* Reads the limits from the -D options. A limit is a C constant expression made of numbers,
   parentheses, + - * and <<. */
#include "translator/emit/limits.h"

#include "abi/control.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define PARENTHESES_MAX 32

static const struct {
    const char *name;
    int64_t usual, least, most;
} known[LIMIT_COUNT] = {
    [LIMIT_STRING] = {"MAXSTRINGLEN", 4096, 2, 256 * 1024},
    [LIMIT_BACKTRACE] = {"MAXBACKTRACE", 256, 1, 8000},
    [LIMIT_NESTING] = {"MAXNESTING", 500, 0, INT32_MAX},
    [LIMIT_MAP_ENTRIES] = {"MAXMAPENTRIES", 2 * 1024 * 1024, 1, INT32_MAX},
    [LIMIT_ACTIONS] = {"MAXACTION", 10000000, 0, INT64_MAX / 10},
    [LIMIT_ACTIONS_ALONE] = {"MAXACTION_INTERRUPTIBLE", 0, 0, INT64_MAX},
    [LIMIT_ERRORS] = {"MAXERRORS", 0, 0, INT64_MAX},
    [LIMIT_SKIPPED] = {"MAXSKIPPED", 100, 0, INT64_MAX},
    [LIMIT_LOCK_ROUNDS] = {"MAXTRYLOCK", INT32_MAX, 0, INT32_MAX},
    [LIMIT_MEMORY] = {"STP_MAXMEMORY", 0, 1, INT32_MAX},
    [LIMIT_HISTOGRAM_WIDTH] = {"HIST_WIDTH", 50, 1, 4096},
    [LIMIT_HISTOGRAM_ELISION] = {"HIST_ELISION", 2, INT32_MIN, INT32_MAX},
    [LIMIT_PROCFS] = {"STP_PROCFS_BUFSIZE", 64 * 1024 * 1024, 1, PTAP_PROCFS_MOST},
};

const char *limit_name(enum limit limit)
{
    return known[limit].name;
}

static bool take(const char **text, const char *token)
{
    *text += strspn(*text, " \t");
    if (strncmp(*text, token, strlen(token)) != 0)
        return false;
    *text += strlen(token);
    return true;
}

static bool shifts(const char **text, int depth, int64_t *value);

static bool operand(const char **text, int depth, int64_t *value)
{
    if (take(text, "("))
        return depth < PARENTHESES_MAX && shifts(text, depth + 1, value) && take(text, ")");
    char *end;
    errno = 0;
    *value = strtoll(*text, &end, 0);
    if (end == *text || errno)
        return false;
    *text = end + strspn(end, "uUlL");
    return true;
}

static bool product(const char **text, int depth, int64_t *value)
{
    if (!operand(text, depth, value))
        return false;
    for (int64_t factor; take(text, "*");)
        if (!operand(text, depth, &factor) || __builtin_mul_overflow(*value, factor, value))
            return false;
    return true;
}

static bool sum(const char **text, int depth, int64_t *value)
{
    if (!product(text, depth, value))
        return false;
    for (int64_t term; take(text, "+") || take(text, "-");) {
        bool adds = (*text)[-1] == '+';
        if (!product(text, depth, &term) || (adds ? __builtin_add_overflow(*value, term, value)
                                                  : __builtin_sub_overflow(*value, term, value)))
            return false;
    }
    return true;
}

static bool shifts(const char **text, int depth, int64_t *value)
{
    if (!sum(text, depth, value))
        return false;
    for (int64_t bits; take(text, "<<");)
        if (!sum(text, depth, &bits) || bits < 0 || bits > 62 ||
            __builtin_mul_overflow(*value, (int64_t)1 << bits, value))
            return false;
    return true;
}

static enum limit find_limit(const char *macro)
{
    size_t length = strcspn(macro, "=");
    enum limit limit = 0;
    while (limit < LIMIT_COUNT &&
           (strncmp(known[limit].name, macro, length) != 0 || known[limit].name[length]))
        limit++;
    return limit;
}

bool macro_is_limit(const char *macro)
{
    return find_limit(macro) != LIMIT_COUNT;
}

static bool is_well_formed(const char *macro, struct failure *failure)
{
    size_t length = 0;
    while (isalnum((unsigned char)macro[length]) || macro[length] == '_')
        length++;
    if (!length || isdigit((unsigned char)macro[0]) || (macro[length] && macro[length] != '='))
        return fail(failure, "-D %s: expected NAME or NAME=VALUE, where NAME is a C identifier",
                    macro);
    if (strpbrk(macro, "\r\n") || macro[strlen(macro) - 1] == '\\')
        return fail(failure, "-D %.*s: the value must be one line", (int)length, macro);
    return true;
}

static bool read_limit(const char *macro, enum limit limit, int64_t *value, struct failure *failure)
{
    const char *equals = strchr(macro, '=');
    const char *text = equals ? equals + 1 : "";
    if (!shifts(&text, 0, value) || *text || *value < known[limit].least ||
        *value > known[limit].most)
        return fail(failure, "-D %s: %s must be a number from %" PRId64 " to %" PRId64, macro,
                    known[limit].name, known[limit].least, known[limit].most);
    return true;
}

bool limits_read(const struct emit_options *options, struct limits *limits, struct failure *failure)
{
    *limits = (struct limits){0};
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
        limits->values[limit] = known[limit].usual;
    for (const char *const *macro = options->macros; macro && *macro; macro++) {
        if (!is_well_formed(*macro, failure))
            return false;
        enum limit limit = find_limit(*macro);
        if (limit == LIMIT_COUNT)
            continue;
        if (!read_limit(*macro, limit, &limits->values[limit], failure))
            return false;
        limits->given[limit] = true;
    }
    if (!limits->given[LIMIT_ACTIONS_ALONE])
        limits->values[LIMIT_ACTIONS_ALONE] = 10 * limits->values[LIMIT_ACTIONS];
    return true;
}

bool emit_check_options(const struct emit_options *options, struct failure *failure)
{
    struct limits limits;
    return limits_read(options, &limits, failure);
}
