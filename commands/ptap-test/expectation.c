/* Compares what ptap did with what a case expects, and says how they differ. */
#include "commands/ptap-test/expectation.h"

#include "commands/ptap-test/difference.h"

#include <regex.h>
#include <string.h>

enum {
    LINES_AT_EACH_END = 20,
    MOST_COPIES = 4000,
};

static bool is_ellipsis(const char *pattern)
{
    return strcmp(pattern, "...") == 0;
}

/* How many copies the repetition at `at` makes of what it follows; 0 if there is none. */
static size_t copies_by(const char *at)
{
    char *end;
    if (*at != '{')
        return *at == '+' ? 2 : *at == '*' || *at == '?';
    size_t least = strtoul(at + 1, &end, 10), most = *end == ',' ? strtoul(end + 1, NULL, 10) : 0;
    return least > MOST_COPIES || most > MOST_COPIES ? MOST_COPIES + 2
                                                     : (least > most ? least : most) + 1;
}

/* The last character of an escape or a set, or the character itself. */
static const char *end_of_atom(const char *at)
{
    if (*at == '\\' && at[1])
        return at + 1;
    const char *first = at + 1 + (*at == '[' && at[1] == '^');
    const char *end = *at == '[' && *first ? strchr(first + 1, ']') : NULL;
    return end ? end : at;
}

/* regcomp() writes repetitions out, so a few within each other take all the memory there is. */
static bool repeats_too_much(const char *pattern)
{
    VECTOR(size_t) openings = {0};
    size_t size = 0, last = 0, most = strlen(pattern) + MOST_COPIES;
    for (const char *at = pattern; *at && size <= most; at++) {
        size_t copies = copies_by(at);
        if (copies) {
            size += last * (copies - 1);
            last *= copies;
            at += *at == '{' ? strspn(at + 1, "0123456789,") : 0;
            at += at[1] == '}';
        } else if (*at == '(') {
            VECTOR_PUSH(&openings, size++);
        } else if (*at == ')' && openings.count) {
            last = size - openings.items[--openings.count];
        } else {
            at = end_of_atom(at);
            size += last = 1;
        }
    }
    VECTOR_RELEASE(&openings);
    return size > most;
}

bool expectation_check_pattern(const char *pattern, struct failure *failure)
{
    regex_t compiled;
    if (repeats_too_much(pattern))
        return fail(failure, "its repetitions come to more than %d copies", MOST_COPIES);
    int problem = regcomp(&compiled, pattern, REG_EXTENDED);
    if (problem)
        regerror(problem, &compiled, failure->message, sizeof failure->message);
    else
        regfree(&compiled);
    return !problem;
}

/* POSIX finds the leftmost and then the longest match, so a whole line wins if it matches. */
static bool matches_whole(const regex_t *pattern, const char *line)
{
    regmatch_t match;
    return regexec(pattern, line, 1, &match, 0) == 0 && match.rm_so == 0 && !line[match.rm_eo];
}

struct position {
    size_t pattern, line;
};

/* As a glob is matched: after a mismatch, the last "..." takes one more line. `furthest` is where
   the attempt that matched most patterns failed. */
static bool match_lines(const line_list *patterns, const regex_t *compiled, const line_list *lines,
                        struct position *furthest)
{
    struct position at = {0}, retry = {0};
    for (;;) {
        bool has_pattern = at.pattern < patterns->count, has_line = at.line < lines->count;
        if (!has_pattern && !has_line)
            return true;
        if (has_pattern && is_ellipsis(patterns->items[at.pattern])) {
            at.pattern++;
            retry = at;
        } else if (has_pattern && has_line &&
                   matches_whole(&compiled[at.pattern], lines->items[at.line])) {
            at.pattern++, at.line++;
        } else {
            if (at.pattern > furthest->pattern)
                *furthest = at;
            if (!retry.pattern || retry.line++ == lines->count)
                return false;
            at = retry;
        }
    }
}

static void explain_mismatch(const struct section *section, const line_list *patterns,
                             const line_list *lines, struct position at, struct text *details)
{
    if (at.pattern == patterns->count) {
        text_add_format(details, "no pattern is left for line %zu:\n", at.line + 1);
    } else {
        text_add_format(details, "the pattern at line %zu of the test is not matched:\n",
                        section->line + 1 + at.pattern);
        difference_add_line(details, "- ", patterns->items[at.pattern]);
    }
    if (at.line < lines->count && !(at.pattern && is_ellipsis(patterns->items[at.pattern - 1])))
        difference_add_line(details, "+ ", lines->items[at.line]);
}

static bool patterns_hold(const struct section *section, const line_list *patterns,
                          const line_list *lines, struct text *details)
{
    regex_t *compiled = memory_allocate((patterns->count + 1) * sizeof *compiled);
    for (size_t i = 0; i < patterns->count; i++)
        regcomp(&compiled[i], patterns->items[i], REG_EXTENDED);
    struct position furthest = {0};
    bool hold = match_lines(patterns, compiled, lines, &furthest);
    if (!hold)
        explain_mismatch(section, patterns, lines, furthest, details);
    for (size_t i = 0; i < patterns->count; i++)
        regfree(&compiled[i]);
    free(compiled);
    return hold;
}

bool expectation_holds(const struct section *section, const struct text *output,
                       struct text *details)
{
    if (!section)
        return true;
    struct arena arena = {0};
    line_list expected = lines_split(section->text, strlen(section->text), &arena);
    line_list actual = lines_split(output->bytes, output->length, &arena);
    const char *stream = section->kind == SECTION_STDOUT ? "stdout" : "stderr";
    size_t before = details->length;
    text_add_format(details, "%s differs (- expected, + actual):\n", stream);
    bool holds = section->has_patterns ? patterns_hold(section, &expected, &actual, details)
                                       : !difference_add(details, &expected, &actual);
    if (holds)
        text_truncate(details, before);
    else if (section->has_patterns)
        details_add_output(details, stream, output);
    arena_release(&arena);
    return holds;
}

bool expectation_of_error_holds(const struct test_case *test, const struct text *errors,
                                struct text *details)
{
    const struct section *section = test_case_section(test, SECTION_ERROR);
    if (!section)
        return true;
    struct arena arena = {0};
    line_list parts = lines_split(section->text, strlen(section->text), &arena);
    bool holds = true;
    VECTOR_EACH (part, &parts) {
        *part = line_trimmed(*part, &arena);
        if (!memmem(text_string(errors), errors->length, *part, strlen(*part))) {
            difference_add_line(details, "stderr lacks: ", *part);
            holds = false;
        }
    }
    arena_release(&arena);
    return holds;
}

int expectation_of_status(const struct test_case *test)
{
    return test_case_number(test, SECTION_STATUS, test_case_section(test, SECTION_ERROR) ? 1 : 0);
}

bool expectations_hold(const struct test_case *test, const struct subprocess_result *result,
                       struct text *details)
{
    int status = expectation_of_status(test);
    bool hold = result->status == status;
    if (!hold && result->signal)
        text_add_format(details, "ptap was killed by signal %d (%s)\n", result->signal,
                        strsignal(result->signal));
    else if (!hold)
        text_add_format(details, "the exit status is %d, not %d\n", result->status, status);
    const struct section *errors = test_case_section(test, SECTION_STDERR);
    hold &= expectation_holds(test_case_section(test, SECTION_STDOUT), &result->output, details);
    hold &= expectation_holds(errors, &result->errors, details);
    hold &= expectation_of_error_holds(test, &result->errors, details);
    if (!hold && !errors)
        details_add_output(details, "stderr", &result->errors);
    return hold;
}

void details_add_output(struct text *details, const char *title, const struct text *output)
{
    struct arena arena = {0};
    line_list lines = lines_split(output->bytes, output->length, &arena);
    if (lines.count)
        text_add_format(details, "%s was:\n", title);
    for (size_t i = 0; i < lines.count; i++) {
        if (i < LINES_AT_EACH_END || lines.count - i <= LINES_AT_EACH_END)
            difference_add_line(details, "  ", lines.items[i]);
        else if (i == LINES_AT_EACH_END)
            text_add_format(details, "(%zu lines left out)\n", lines.count - 2 * i);
    }
    arena_release(&arena);
}
