/* `=~` and `!~`: each distinct pattern becomes tables. */
#include "translator/emit/emitter.h"
#include "translator/regex/regex.h"

#include <inttypes.h>

static void add_item(struct text *text, size_t index, size_t per_line, const char *item)
{
    text_add_format(text, "%s%s,", index % per_line ? " " : "\n        ", item);
}

static void add_automaton(struct emitter *emitter, struct text *text, const struct regex *regex)
{
    const struct ptap_regex *program = &regex->program;
    text_add_format(text, "    .class_count = %" PRIu32 ",\n    .classes = (const uint8_t[]){",
                    program->class_count);
    for (size_t byte = 0; byte < 256; byte++)
        add_item(text, byte, 32, c_format(emitter, "%u", program->classes[byte]));
    text_add(text, "},\n    .transitions = (const uint16_t[]){");
    for (size_t i = 0; i < regex->state_count * program->class_count; i++)
        add_item(text, i, program->class_count, c_format(emitter, "%u", program->transitions[i]));
    text_add(text, "},\n");
}

static void add_steps(struct emitter *emitter, struct text *text, const struct regex *regex)
{
    const struct ptap_regex *program = &regex->program;
    text_add_format(text, "    .group_count = %" PRIu32 ",\n    .step_count = %" PRIu32 ",\n",
                    program->group_count, program->step_count);
    text_add(text, "    .steps = (const struct ptap_regex_step[]){");
    for (size_t i = 0; i < program->step_count; i++) {
        const struct ptap_regex_step *step = &program->steps[i];
        add_item(text, i, 6,
                 c_format(emitter, "{%u, %u, %u}", step->operation, step->first, step->second));
    }
    text_add(text, "},\n");
    if (!regex->set_count)
        return;
    text_add(text, "    .sets = (const struct ptap_regex_set[]){");
    for (size_t i = 0; i < regex->set_count; i++) {
        const uint64_t *bits = program->sets[i].bits;
        add_item(text, i, 1,
                 c_format(emitter, "{{%#" PRIx64 ", %#" PRIx64 ", %#" PRIx64 ", %#" PRIx64 "}}",
                          bits[0], bits[1], bits[2], bits[3]));
    }
    text_add(text, "},\n");
}

static const char *regex_name(struct emitter *emitter, const char *pattern)
{
    void **name = table_slot(&emitter->regex_names, pattern);
    if (*name)
        return *name;
    *name = arena_format(emitter->arena, "regex_%zu", emitter->regex_names.entries.count);
    struct regex *regex = regex_compile(emitter->arena, pattern, NULL);
    regex_add_automaton(emitter->arena, regex);
    struct text *text = &emitter->regexes;
    text_add_format(text, "\n/* %s */\nstatic const struct ptap_regex %s = {\n",
                    c_comment(emitter, pattern), (const char *)*name);
    if (regex->program.transitions)
        add_automaton(emitter, text, regex);
    if (!regex->program.transitions || emitter->keeps_groups) {
        add_steps(emitter, text, regex);
        size_t size = ptap_regex_workspace_size(&regex->program);
        if (size > emitter->regex_size)
            emitter->regex_size = size;
    }
    text_add(text, "};\n");
    return *name;
}

struct c_value emit_match(struct emitter *emitter, const struct node *node)
{
    unsigned strings = emitter->body->strings;
    struct c_value subject = emit_value(emitter, node->operand);
    struct c_value result =
        new_long(emitter, c_format(emitter, "%sptap_regex_%s(context, &%s, %s)",
                                   node->operation == OPERATOR_UNEQUAL ? "!" : "",
                                   emitter->keeps_groups ? "match" : "test",
                                   regex_name(emitter, node->string), subject.text));
    check(emitter, node);
    emitter->body->strings = strings;
    return result;
}
