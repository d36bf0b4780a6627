#include "commands/ptap/call_arguments.h"

#include "commands/ptap/message.h"
#include "runtime/library/names.h"
#include "runtime/system_calls/table.h"
#include "support/near.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_DELAY 3600e9
#define MILLION 1e6

struct unit {
    const char *suffix;
    double size;
};

static void refuse_name(const char *what, const struct near_names *near, struct arena *arena)
{
    struct text names = {0};
    if (near->count)
        near_describe(near, &names);
    (void)refuse("%s '%s'%s", what, near->wanted,
                 near->count ? arena_format(arena, "; did you mean %s?", names.bytes) : "");
    text_release(&names);
}

static bool choose_calls(const char *pattern, bool *chosen, struct arena *arena)
{
    struct near_names near = {.wanted = pattern};
    bool is_found = false;
    for (size_t number = 0; number < ptap_system_call_count; number++) {
        const struct ptap_system_call *call = ptap_system_call_at(number);
        if (call && fnmatch(pattern, call->name, 0) == 0)
            is_found = chosen[number] = true;
        else if (call)
            near_offer(&near, call->name);
    }
    if (!is_found)
        refuse_name("no system call matches", &near, arena);
    return is_found;
}

const char *call_arguments_names(const char *text, struct arena *arena)
{
    bool *chosen = arena_allocate(arena, ptap_system_call_count);
    for (char *rest = arena_string(arena, text), *pattern; (pattern = strsep(&rest, ","));)
        if (!choose_calls(pattern, chosen, arena))
            return NULL;
    struct text names = {0};
    for (size_t number = 0; number < ptap_system_call_count; number++)
        if (chosen[number])
            text_add_format(&names, "%s%s", names.length ? "," : "",
                            ptap_system_calls[number].name);
    text = arena_string(arena, text_string(&names));
    text_release(&names);
    return text;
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
    struct near_names near = {.wanted = text};
    for (int number = 1; number < (int)ptap_error_names.count; number++) {
        const char *name = ptap_error_names.names[number];
        if (name && strcmp(name, text) == 0)
            return arena_format(arena, "%d", -number);
        if (name)
            near_offer(&near, name);
    }
    refuse_name("there is no error", &near, arena);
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
