/* What the user wrote, among all that was parsed. */
#include "commands/ptap/user_scripts.h"

#include "support/install/installation.h"
#include "translator/core/translation.h"

#include <string.h>

static bool is_users(const struct script *script)
{
    return script->source->kind != SOURCE_SYNTHETIC &&
           !installation_has_tapset(script->source->name);
}

static bool contains(const struct script *script, const char *part)
{
    return is_users(script) &&
           memmem(script->source->text, script->source->size, part, strlen(part));
}

bool user_scripts_contain(const struct translation *translation, const char *part)
{
    VECTOR_EACH (script, &translation->scripts)
        if (contains(*script, part))
            return true;
    VECTOR_EACH (tapset, &translation->tapsets)
        if ((*tapset)->is_used && contains(*tapset, part))
            return true;
    return false;
}

bool user_scripts_include_headers(const struct translation *translation)
{
    return user_scripts_contain(translation, "%{") && user_scripts_contain(translation, "include");
}

static void add_line(struct text *lines, const char *kind, const char *name,
                     struct source_span place)
{
    place = span_in_file(place);
    if (place.source)
        text_add_format(lines, "%s\t0\t%u\t%s\t%s\n", kind, place.line, name, place.source->name);
}

static void add_statements(struct text *lines, struct node *node)
{
    if (!node)
        return;
    if (node->kind != NODE_BLOCK) {
        add_line(lines, "line", "", node->span);
        return;
    }
    NODE_EACH_CHILD (child, node)
        add_statements(lines, *child);
}

static void list_scripts(const script_list *scripts, struct text *lines)
{
    VECTOR_EACH (script, scripts) {
        if (!is_users(*script))
            continue;
        VECTOR_EACH (function, &(*script)->functions)
            add_line(lines, "function", (*function)->name, (*function)->span);
        VECTOR_EACH (alias, &(*script)->aliases) {
            add_statements(lines, (*alias)->body);
            add_statements(lines, (*alias)->epilogue);
        }
    }
}

void user_scripts_list_coverage(const struct translation *translation, struct text *lines)
{
    list_scripts(&translation->scripts, lines);
    list_scripts(&translation->tapsets, lines);
}
