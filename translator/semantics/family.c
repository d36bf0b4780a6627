/* The helpers that probe families share. */
#include "translator/semantics/family.h"

#include <string.h>

struct site *resolution_add_site(struct resolution *resolution, enum ptap_site_kind kind)
{
    struct arena *arena = &resolution->translation->arena;
    struct site *site = ARENA_NEW(arena, struct site);
    site->kind = kind;
    site->scope = site->object = PTAP_NONE;
    site->point = resolution->text;
    site->function = "";
    VECTOR_PUSH_IN(arena, &resolution->sites, site);
    return site;
}

struct diagnostic *resolution_fail(struct resolution *resolution, const struct component *component,
                                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    resolution->problem = diagnostic_new_list(&resolution->translation->diagnostics,
                                              component ? component->span : resolution->point->span,
                                              format, arguments);
    va_end(arguments);
    return resolution->problem;
}

bool resolution_has_kernel(struct resolution *resolution)
{
    if (resolution->translation->options->kernel_runtime)
        return true;
    const char *need = translation_need_kernel(resolution->translation);
    if (resolution->is_optional)
        resolution_fail(resolution, NULL, "it %s", need);
    else
        resolution_fail(resolution, NULL, "the probe point %s %s", resolution->text, need);
    resolution->is_refused = true;
    return false;
}

const struct component *point_find(const struct point *point, const char *name)
{
    VECTOR_EACH (component, &point->components)
        if (strcmp(component->name, name) == 0)
            return component;
    return NULL;
}

static const struct node *find_argument(const struct point *point, const char *name,
                                        enum node_kind kind)
{
    const struct component *component = point_find(point, name);
    const struct node *argument = component ? component->argument : NULL;
    return argument && argument->kind == kind ? argument : NULL;
}

const char *point_string(const struct point *point, const char *name)
{
    const struct node *argument = find_argument(point, name, NODE_STRING);
    return argument ? argument->string : NULL;
}

bool point_number(const struct point *point, const char *name, int64_t *number)
{
    const struct node *argument = find_argument(point, name, NODE_NUMBER);
    if (argument)
        *number = argument->number;
    return argument;
}
