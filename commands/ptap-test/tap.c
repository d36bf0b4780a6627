/* Reads the Test Anything Protocol. */
#include "commands/ptap-test/tap.h"

#include <string.h>

/* What follows `word` at the start of the line, or NULL. */
static const char *after_word(const char *line, const char *word)
{
    size_t length = strlen(word);
    if (strncmp(line, word, length) != 0 || (line[length] && line[length] != ' '))
        return NULL;
    return line + length + strspn(line + length, " ");
}

static struct tap_point read_point(const char *rest, enum verdict verdict, struct arena *arena)
{
    size_t digits = strspn(rest, "0123456789");
    if (!rest[digits] || rest[digits] == ' ')
        rest += digits + strspn(rest + digits, " ");
    const char *after_dash = after_word(rest, "-");
    if (after_dash)
        rest = after_dash;
    const char *skip = verdict == VERDICT_PASSED ? strcasestr(rest, "# SKIP") : NULL;
    if (!skip)
        return (struct tap_point){.verdict = verdict, .description = rest};
    const char *reason = skip + strlen("# SKIP");
    reason += strcspn(reason, " ");
    while (skip > rest && skip[-1] == ' ')
        skip--;
    return (struct tap_point){.verdict = VERDICT_SKIPPED,
                              .description = arena_copy(arena, rest, skip - rest),
                              .reason = reason + strspn(reason, " ")};
}

static void read_plan(struct tap *tap, const char *count, struct arena *arena)
{
    char *rest;
    tap->planned = strtoul(count, &rest, 10);
    tap->has_plan = tap->planned;
    if (!tap->planned && strcasestr(rest, "# SKIP"))
        VECTOR_PUSH_IN(arena, &tap->points, read_point(rest, VERDICT_PASSED, arena));
}

struct tap tap_parse(const struct text *text, struct arena *arena)
{
    struct tap tap = {0};
    line_list lines = lines_split(text->bytes, text->length, arena);
    VECTOR_EACH (item, &lines) {
        const char *line = *item, *passed = after_word(line, "ok");
        const char *failed = after_word(line, "Bail out!") ? line : after_word(line, "not ok");
        if (passed)
            VECTOR_PUSH_IN(arena, &tap.points, read_point(passed, VERDICT_PASSED, arena));
        else if (failed)
            VECTOR_PUSH_IN(arena, &tap.points, read_point(failed, VERDICT_FAILED, arena));
        else if (strncmp(line, "1..", 3) == 0)
            read_plan(&tap, line + 3, arena);
        else if (line[0] == '#' && tap.points.count)
            VECTOR_PUSH_IN(arena, &VECTOR_LAST(&tap.points).details, line + 1 + (line[1] == ' '));
    }
    return tap;
}
