/* Embedded C: functions, expressions and top-level blocks, with the macros that each may use. */
#include "translator/emit/emitter.h"

#include <ctype.h>
#include <string.h>

typedef VECTOR(const char *) name_list;

/* `head` is the macro's name, with its parameters if it has any. */
static void define(struct emitter *emitter, name_list *defined, const char *head, const char *text)
{
    text_add_format(&emitter->body->code, "#define %s %s\n", head, text);
    VECTOR_PUSH_IN(emitter->arena, defined, head);
}

static void undefine(struct emitter *emitter, const name_list *defined)
{
    VECTOR_EACH (head, defined)
        text_add_format(&emitter->body->code, "#undef %.*s\n", (int)strcspn(*head, "("), *head);
}

static void define_accessors(struct emitter *emitter, name_list *defined, const char *name,
                             const char *keys, const char *get, const char *set)
{
    define(emitter, defined, c_format(emitter, "STAP_GLOBAL_GET_%s(%s)", name, keys), get);
    define(emitter, defined,
           c_format(emitter, "STAP_GLOBAL_SET_%s(%s%svalue)", name, keys, *keys ? ", " : ""), set);
}

static void define_array(struct emitter *emitter, name_list *defined, const struct variable *map)
{
    const char *keys = "", *cells = "";
    for (unsigned i = 0; i < map->key_count; i++) {
        keys = c_format(emitter, "%s%skey%u", keys, i ? ", " : "", i);
        cells = c_format(emitter, "%s(int64_t)(key%u), ", cells, i);
    }
    const char *arguments =
        c_format(emitter, "%s, (const int64_t[]){%s}", map_arguments(emitter, map), cells);
    define_accessors(
        emitter, defined, map->name, keys,
        c_format(emitter, "ptap_value_%s(ptap_map_find(%s))", type_text(map->type), arguments),
        c_format(emitter, "ptap_map_set_%s(context, %s, value)", type_text(map->type), arguments));
}

static void define_global(struct emitter *emitter, name_list *defined,
                          const struct variable *global)
{
    if (global->type == TYPE_STATISTIC)
        return;
    const char *text = variable_text(emitter, global);
    if (global->key_count)
        define_array(emitter, defined, global);
    else
        define_accessors(
            emitter, defined, global->name, "", c_format(emitter, "(%s)", text),
            c_format(emitter,
                     global->type == TYPE_STRING ? "ptap_string_copy(%s, value)" : "(%s = (value))",
                     text));
}

static void add_code(struct emitter *emitter, struct text *text, const struct embedded *embedded)
{
    add_line_directive(emitter, text, embedded->span);
    text_add_format(text, "%s\n", embedded->code);
}

/* Writes the code between `before` and `after`, with its globals and what else is `defined`. */
static void emit_code(struct emitter *emitter, const struct embedded *embedded, name_list *defined,
                      const char *before, const char *after)
{
    VECTOR_EACH (global, &embedded->globals)
        define_global(emitter, defined, *global);
    line(emitter, "%s", before);
    add_code(emitter, &emitter->body->code, embedded);
    line(emitter, "%s", after);
    undefine(emitter, defined);
    emitter->body->line = NOWHERE;
}

static void define_locals(struct emitter *emitter, name_list *defined, const variable_list *locals,
                          const struct embedded *embedded)
{
    VECTOR_EACH (local, locals) {
        const char *name = c_format(emitter, "STAP_ARG_%s", (*local)->name);
        if (strstr(embedded->code, name))
            define(emitter, defined, name, variable_text(emitter, *local));
    }
}

static void enter(struct emitter *emitter, const struct embedded *embedded)
{
    if (embedded->is_scripts)
        line(emitter, "PTAP_C_ENTER;");
}

struct c_value emit_embedded_value(struct emitter *emitter, const struct node *node)
{
    const struct c_function *body = emitter->body;
    bool is_string = node->type == TYPE_STRING;
    struct c_value result = is_string ? new_string(emitter) : new_long(emitter, "0");
    name_list defined = {0};
    line(emitter, "{");
    line(emitter, "__label__ out, deref_fault;");
    enter(emitter, node->embedded);
    if (body->function)
        define_locals(emitter, &defined, &body->function->parameters, node->embedded);
    define_locals(emitter, &defined, body->locals, node->embedded);
    emit_code(
        emitter, node->embedded, &defined,
        c_format(emitter, is_string ? "ptap_string_copy(%s, (" : "%s = (int64_t)((", result.text),
        "));");
    label(emitter, "deref_fault");
    label(emitter, "out");
    line(emitter, "}");
    emitter->body->other_bytes += INLINED_BYTES;
    check(emitter, node);
    return result;
}

static void define_result(struct emitter *emitter, name_list *defined, enum type type)
{
    if (type == TYPE_NONE)
        line(emitter, "int64_t ptap_result[1];");
    line(emitter, "*ptap_result = 0;");
    bool is_string = type == TYPE_STRING;
    define(emitter, defined, "STAP_RETVALUE", is_string ? "ptap_result" : "(*ptap_result)");
    define(emitter, defined, "STAP_RETURN(...)",
           is_string ? "PTAP_RETURN_STRING(__VA_ARGS__)" : "PTAP_RETURN_LONG(__VA_ARGS__)");
}

/* The old way to reach the arguments and the result: THIS->name and THIS->__retvalue. */
static void emit_this(struct emitter *emitter, name_list *defined, const struct function *function)
{
    line(emitter, "struct {");
    line(emitter, "__typeof__(STAP_RETVALUE) __retvalue;");
    const char *values = "STAP_RETVALUE";
    VECTOR_EACH (parameter, &function->parameters) {
        const char *text = variable_text(emitter, *parameter);
        line(emitter, "__typeof__(%s + 0) %s;", text, (*parameter)->name);
        values = c_format(emitter, "%s, %s", values, text);
    }
    line(emitter, "} ptap_this = {%s};", values);
    define(emitter, defined, "THIS", "(&ptap_this)");
}

void emit_embedded_body(struct emitter *emitter, const struct function *function)
{
    name_list defined = {0};
    define_result(emitter, &defined, function->type);
    enter(emitter, function->embedded);
    VECTOR_EACH (parameter, &function->parameters)
        define(emitter, &defined, c_format(emitter, "STAP_ARG_%s", (*parameter)->name),
               variable_text(emitter, *parameter));
    if (function->embedded->unmangled)
        emit_this(emitter, &defined, function);
    emit_code(emitter, function->embedded, &defined, "{", "}");
    label(emitter, "out");
    if (function->embedded->unmangled && function->type == TYPE_LONG)
        line(emitter, "*ptap_result = *ptap_result ?: ptap_this.__retvalue;");
}

/* A macro with a lower-case name could clash with the runtime's C, so it is defined only if the
   user's own C mentions it. Of two with one name the last holds. */
static bool is_wanted(struct emitter *emitter, const char *name)
{
    bool has_lower_case = false;
    for (const char *letter = name; *letter; letter++)
        has_lower_case |= islower((unsigned char)*letter) != 0;
    VECTOR_EACH (code, &emitter->users_code)
        if (strstr(*code, name))
            return true;
    return emitter->has_embedded && !has_lower_case;
}

static void add_macros(struct emitter *emitter, struct text *output, bool defines)
{
    for (const char *const *macro = emitter->options->macros; macro && *macro; macro++) {
        size_t length = strcspn(*macro, "=");
        const char *name = arena_copy(emitter->arena, *macro, length);
        if (macro_is_limit(*macro) || !is_wanted(emitter, name))
            continue;
        text_add_format(output, "#undef %s\n", name);
        if (defines)
            text_add_format(output, "#define %s %s\n", name,
                            (*macro)[length] ? *macro + length + 1 : "1");
    }
}

void add_embedded_prelude(struct emitter *emitter, struct text *output)
{
    add_macros(emitter, output, true);
    VECTOR_EACH (embedded, &emitter->program->embedded) {
        text_add(output, "\n");
        if ((*embedded)->is_scripts)
            add_script_c_block(emitter, output, *embedded);
        add_code(emitter, output, *embedded);
    }
}

void add_embedded_postlude(struct emitter *emitter, struct text *output)
{
    add_macros(emitter, output, false);
}
