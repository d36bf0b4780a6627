/* Regular expressions and formats, from the text to what the runtime does with it. An input is a
   line with the text, and then what it is applied to. */
#include "testsuite/fuzz/fuzz.h"

#include "runtime/core/format.h"
#include "runtime/library/trace_format.h"
#include "runtime/regex/regex.h"
#include "testsuite/fuzz/runtime.h"
#include "translator/core/format.h"
#include "translator/regex/regex.h"

#include <string.h>

/* The automaton and the steps must agree, and a group is a part of the match. */
void fuzz_regex(struct input *input)
{
    struct failure failure;
    struct regex *regex = regex_compile(input->arena, take_until(input, '\n'), &failure);
    if (!regex || ptap_regex_workspace_size(&regex->program) > REGEX_SIZE / 16)
        return;
    struct ptap_regex steps = regex->program;
    if (steps.step_count <= 100) /* A larger one can take a thousand times as long as the rest. */
        regex_add_automaton(input->arena, regex);
    struct ptap_context *context = fuzz_context();
    for (int round = 0; round < 4; round++) {
        const char *subject = take_until(input, '\n');
        char whole[STRING_SIZE], part[STRING_SIZE];
        if (strlen(subject) >= STRING_SIZE)
            return;
        bool matches = ptap_regex_test(context, &steps, subject);
        DEMAND(ptap_regex_match(context, &regex->program, subject) == matches);
        for (uint32_t group = 0; matches && group < steps.group_count; group++) {
            ptap_regex_group(context, group, group ? part : whole);
            DEMAND(group ? strstr(whole, part) : strstr(subject, whole));
        }
        DEMAND(!ptap_failed(context));
    }
}

/* The runtime gets exactly the values that the translator counted. */
void fuzz_format(struct input *input)
{
    struct failure failure;
    const struct format *format = format_parse(input->arena, take_until(input, '\n'), &failure);
    if (!format)
        return;
    int64_t *values = arena_allocate(input->arena, format->argument_count * sizeof *values);
    size_t count = 0;
    VECTOR_EACH (piece, &format->pieces) {
        int stars = (piece->width == FORMAT_STAR) + (piece->precision == FORMAT_STAR);
        while (stars--)
            values[count++] = (int64_t)take_number(input, 8);
        if (piece->conversion == 's')
            values[count++] = (intptr_t)take_until(input, '\n');
        else if (piece->conversion)
            values[count++] = (int64_t)take_number(input, 8) + MEMORY_START;
    }
    DEMAND(count == format->argument_count);
    char place[STRING_SIZE];
    ptap_sprintf(fuzz_context(), place, format->text, values);
    DEMAND(memchr(place, '\0', sizeof place));
    struct ptap_context *context = fuzz_context();
    ptap_printf(context, format->text, values);
    DEMAND(context->staged <= PTAP_STAGE_SIZE);
}

/* A message that is cut is the start of the whole one. */
void fuzz_trace_format(struct input *input)
{
    struct ptap_site site = {.format = take_until(input, '\n')};
    site.parameter = (int64_t)(take_number(input, 1) % (PTAP_TRACE_ARGUMENTS + 1));
    size_t size = SIZE_MAX;
    const struct ptap_trace_record *record = take_bytes(input, &size);
    if (size < sizeof *record)
        return;
    char whole[2048], start[37];
    struct ptap_trace_text texts[] = {{whole, sizeof whole, 0}, {start, sizeof start, 0}};
    ptap_trace_format(&texts[0], &site, record, size);
    ptap_trace_format(&texts[1], &site, record, size);
    size_t length = texts[0].length;
    DEMAND(texts[1].length == length);
    DEMAND(memcmp(whole, start, length < sizeof start ? length : sizeof start) == 0);
}
