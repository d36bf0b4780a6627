/* What the translator prints for people and tools: -p1, -p2, -l, -L and the --dump options. */
#include "translator/semantics/point_tree.h"
#include "translator/semantics/target_values.h"
#include "translator/syntax/syntax.h"
#include "translator/translator.h"

#include <inttypes.h>
#include <string.h>

typedef VECTOR(char *) line_list;

static void write_text(struct text *text, FILE *stream)
{
    fputs(text_string(text), stream);
    text_release(text);
}

static void take_line(line_list *lines, struct text *text)
{
    VECTOR_PUSH(lines, memory_string(text_string(text)));
    text_release(text);
}

static int compare_lines(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Sorted, and without repeats. */
static void write_lines(line_list *lines, FILE *stream)
{
    VECTOR_SORT(lines, compare_lines);
    VECTOR_EACH (line, lines)
        if (line == lines->items || strcmp(line[-1], *line) != 0)
            fprintf(stream, "%s\n", *line);
    VECTOR_EACH (line, lines)
        free(*line);
    VECTOR_RELEASE(lines);
}

void translator_print_parsed(struct translation *translation, FILE *stream)
{
    struct text text = {0};
    text_add(&text, "# parse tree dump\n");
    VECTOR_EACH (script, &translation->scripts) {
        text_add_format(&text, "# file %s\n", (*script)->source->name);
        print_script(&text, *script);
    }
    write_text(&text, stream);
}

static void add_typed_variable(struct text *text, const struct variable *variable)
{
    text_add_format(text, "%s%s", variable->name, variable->wraps ? "%" : "");
    if (variable->size)
        text_add_format(text, "[%" PRId64 "]", variable->size);
    text_add_format(text, ":%s", type_text(variable->type));
    for (unsigned index = 0; index < variable->key_count; index++)
        text_add_format(text, "%s%s", index ? ", " : " [", type_text(variable->key_types[index]));
    text_add(text, variable->key_count ? "]" : "");
    if (variable->initial) {
        text_add(text, " = ");
        print_node(text, variable->initial);
    }
    text_add_character(text, '\n');
}

static void add_body(struct text *text, const variable_list *locals, const struct node *body)
{
    text_add(text, locals->count ? "  # locals\n" : "");
    VECTOR_EACH (local, locals) {
        text_add(text, "  ");
        add_typed_variable(text, *local);
    }
    if (body) {
        print_node(text, body);
        text_add_character(text, '\n');
    }
}

static void add_handler_text(struct text *text, const struct handler *handler)
{
    VECTOR_EACH (site, &handler->sites) {
        text_add(text, (*site)->point);
        if (handler->probe->condition) {
            text_add(text, " if (");
            print_node(text, handler->probe->condition);
            text_add(text, ")");
        }
        if ((*site)->object != PTAP_NONE)
            text_add_format(text, " /* pc=%#" PRIx64 " */", (*site)->address);
        text_add_format(text, " /* <- %s */\n", handler->probe->name);
    }
    add_body(text, &handler->locals, handler->body);
}

void translator_print_elaborated(struct translation *translation, FILE *stream)
{
    const struct program *program = &translation->program;
    struct text text = {0};
    text_add(&text, program->globals.count ? "# globals\n" : "");
    VECTOR_EACH (global, &program->globals)
        add_typed_variable(&text, *global);
    text_add(&text, program->functions.count ? "# functions\n" : "");
    VECTOR_EACH (function, &program->functions) {
        print_function_header(&text, *function);
        text_add_character(&text, '\n');
        if ((*function)->script->source->kind == SOURCE_USER || translation->options->verbosity)
            add_body(&text, &(*function)->locals, (*function)->body);
    }
    text_add(&text, "# probes\n");
    VECTOR_EACH (handler, &program->handlers)
        add_handler_text(&text, *handler);
    write_text(&text, stream);
}

/* The script variables that the aliases set, as far as their types can be told. */
static void add_alias_variables(struct text *text, const struct handler *handler)
{
    VECTOR_EACH (local, &handler->locals) {
        settle_variable(*local);
        if (strncmp((*local)->name, "__", 2) != 0)
            text_add_format(text, " %s:%s", (*local)->name, type_text((*local)->type));
    }
}

static void list_handler(struct translation *translation, const struct handler *handler,
                         bool with_variables, line_list *lines)
{
    const struct probe *probe = handler->probe;
    struct text text = {0};
    if (!handler->sites.count) {
        text_add(&text, probe->name);
        take_line(lines, &text);
    }
    VECTOR_EACH (site, &handler->sites) {
        if ((*site)->never_fires)
            continue;
        text_add(&text, probe->aliases ? probe->name : (*site)->point);
        if (with_variables) {
            add_alias_variables(&text, handler);
            values_list(translation, *site, &text);
            if ((*site)->remark)
                text_add_format(&text, " /* %s */", (*site)->remark);
        }
        take_line(lines, &text);
    }
}

static void type_alias_variables(struct elaboration *elaboration)
{
    elaboration->diagnostics->muted = true;
    expand_program(elaboration);
    find_live_bodies(elaboration);
    if (!elaboration->overflowed)
        infer_types(elaboration);
    elaboration->diagnostics->muted = false;
}

bool translator_list(struct translation *translation, const char *points, bool with_variables,
                     FILE *stream)
{
    const char *text = arena_format(&translation->arena, "probe %s {}", points);
    struct script *script = parse_script(
        translation, source_new(&translation->arena, "<input>", text, strlen(text), SOURCE_USER));
    if (!script)
        return false;
    translation->listing = true;
    translation->lists_variables = with_variables;
    struct elaboration *elaboration = elaboration_start(translation);
    VECTOR_EACH (probe, &script->probes)
        derive_probe(elaboration, *probe);
    size_t listed = elaboration->derived.count;
    const handler_list *handlers = &elaboration->derived;
    if (with_variables) {
        type_alias_variables(elaboration);
        handlers = &translation->program.handlers;
    }
    line_list lines = {0};
    for (size_t index = 0, probes = 0; index < handlers->count; index++) {
        probes += !index || handlers->items[index]->probe != handlers->items[index - 1]->probe;
        if (probes <= listed)
            list_handler(translation, handlers->items[index], with_variables, &lines);
    }
    write_lines(&lines, stream);
    return listed && !translation->diagnostics.error_count;
}

static void add_pattern_line(const char *pattern, void *data)
{
    VECTOR_PUSH((line_list *)data, memory_string(pattern));
}

bool translator_dump_probe_types(struct translation *translation, FILE *stream)
{
    (void)translation;
    line_list lines = {0};
    for (const struct probe_family *const *family = probe_families; *family; family++)
        for (const char *const *pattern = (*family)->patterns; *pattern; pattern++)
            expand_braces(*pattern, add_pattern_line, &lines);
    write_lines(&lines, stream);
    return true;
}

static void list_alias(const struct probe_definition *alias, line_list *lines)
{
    VECTOR_EACH (name, &alias->names) {
        struct text text = {0};
        print_point(&text, *name);
        VECTOR_EACH (point, &alias->points) {
            text_add(&text, point != alias->points.items ? ", " : alias->body ? " = " : " += ");
            print_point(&text, *point);
        }
        take_line(lines, &text);
    }
}

bool translator_dump_probe_aliases(struct translation *translation, FILE *stream)
{
    line_list lines = {0};
    VECTOR_EACH (script, &translation->tapsets)
        VECTOR_EACH (alias, &(*script)->aliases)
            list_alias(*alias, &lines);
    write_lines(&lines, stream);
    return true;
}

/* Adds the first sentence of a documentation comment, on one line. */
static void add_summary(struct text *text, const char *comment)
{
    const char *cursor = comment + 3, *end = comment + strlen(comment) - 2;
    text_add(text, " /*");
    for (bool ended = false; !ended && (cursor += strspn(cursor, " \t\n*")) < end;) {
        size_t length = strcspn(cursor, " \t\n");
        length = cursor + length > end ? (size_t)(end - cursor) : length;
        text_add_format(text, " %.*s", (int)length, cursor);
        cursor += length;
        ended = cursor[-1] == '.';
    }
    text_add(text, " */");
}

static void list_function(const struct function *function, line_list *lines)
{
    struct text text = {0};
    text_add_format(&text, "%s:%s (", function->name, type_text(function->type));
    VECTOR_EACH (parameter, &function->parameters)
        text_add_format(&text, "%s%s:%s", parameter == function->parameters.items ? "" : ", ",
                        (*parameter)->name, type_text((*parameter)->type));
    text_add(&text, function->embedded && function->embedded->guru ? ") /* guru */" : ")");
    if (function->comment)
        add_summary(&text, function->comment);
    take_line(lines, &text);
}

bool translator_dump_functions(struct translation *translation, FILE *stream)
{
    bool typed = translator_type_tapsets(translation);
    line_list lines = {0};
    VECTOR_EACH (script, &translation->tapsets)
        VECTOR_EACH (function, &(*script)->functions)
            if (!(*function)->is_private &&
                ((*function)->name[0] != '_' || translation->options->verbosity))
                list_function(*function, &lines);
    write_lines(&lines, stream);
    return typed;
}
