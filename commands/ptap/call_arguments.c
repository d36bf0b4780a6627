#include "commands/ptap/call_arguments.h"

#include "commands/ptap/message.h"
#include "runtime/library/names.h"
#include "support/near.h"
#include "translator/probes/system_calls.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_DELAY 3600e9
#define MILLION 1e6

struct unit {
    const char *suffix;
    double size;
};

const char *call_arguments_names(const char *text, struct arena *arena)
{
    struct failure failure;
    return system_calls_choose(text, arena, &failure) || refuse("%s", failure.message) ? text
                                                                                       : NULL;
}

/* A decimal number and one of the units, which end with a NULL suffix. Below 0 if it is not. */
static double read_quantity(const char *text, const struct unit *units)
{
    char *suffix;
    double number = strtod(text, &suffix);
    size_t length = suffix - text;
    for (; length && length == strspn(text, "0123456789.") && units->suffix; units++)
        if (strcmp(suffix, units->suffix) == 0)
            return number * units->size;
    return -1;
}

static const char *read_error(const char *text, struct arena *arena)
{
    /* These two are second names of other errors. */
    text = strcmp(text, "EWOULDBLOCK") == 0 ? "EAGAIN"
           : strcmp(text, "ENOTSUP") == 0   ? "EOPNOTSUPP"
                                            : text;
    struct near_names near = {.wanted = text};
    for (int number = 1; number < (int)ptap_error_names.count; number++) {
        const char *name = ptap_error_names.names[number];
        if (name && strcmp(name, text) == 0)
            return arena_format(arena, "%d", -number);
        if (name)
            near_offer(&near, name);
    }
    struct failure failure;
    near_fail(&near, "there is no error", &failure);
    (void)refuse("%s", failure.message);
    return NULL;
}

const char *call_arguments_fault(const char *text, struct arena *arena)
{
    static const struct unit units[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {0}};
    if (*text == 'E')
        return read_error(text, arena);
    double nanoseconds = read_quantity(text, units);
    if (nanoseconds >= 1 && nanoseconds <= LONGEST_DELAY)
        return arena_format(arena, "%.0f", nanoseconds);
    (void)refuse("give an error such as ENOENT, or a delay of up to an hour such as 500us, 10ms or "
                 "1.5s, not '%s'",
                 text);
    return NULL;
}

const char *call_arguments_probability(const char *text, struct arena *arena)
{
    static const struct unit units[] = {{"", MILLION}, {"%", MILLION / 100}, {0}};
    double millionths = read_quantity(text, units);
    if (millionths > 0.5 && millionths <= MILLION)
        return arena_format(arena, "%.0f", millionths);
    (void)refuse("PROBABILITY is from 0.000001 to 1, such as 0.25 or 25%%, not '%s'", text);
    return NULL;
}
