/* Builds the tree of probe points, and matches a script's points against it. */
#include "translator/semantics/point_tree.h"

#include <fnmatch.h>
#include <string.h>

static const char *label_of(struct arena *arena, const char *name, enum type argument)
{
    if (!argument)
        return name;
    return arena_format(arena, "%s(%s)", name, argument == TYPE_LONG ? "number" : "string");
}

static enum type argument_of(const struct component *component)
{
    return component->argument ? component->argument->type : TYPE_NONE;
}

static struct point_tree **child_slot(struct elaboration *elaboration,
                                      const struct point_tree *tree, const char *name,
                                      enum type argument)
{
    /* Each type of argument has its own owner: a byte of the parent. */
    return (struct point_tree **)scoped_slot(elaboration, (const char *)tree + argument, name);
}

static struct point_tree *add_child(struct elaboration *elaboration, struct point_tree *tree,
                                    const char *name, enum type argument)
{
    struct point_tree **place = child_slot(elaboration, tree, name, argument);
    if (!*place) {
        *place = ARENA_NEW(elaboration->arena, struct point_tree);
        (*place)->name = arena_string(elaboration->arena, name);
        (*place)->argument = argument;
        VECTOR_PUSH_IN(elaboration->arena, &tree->children, *place);
    }
    return *place;
}

/* The comma or brace that ends the alternative at `cursor`. */
static const char *alternative_end(const char *cursor)
{
    for (int depth = 0; depth || (*cursor != ',' && *cursor != '}'); cursor++)
        depth += (*cursor == '{') - (*cursor == '}');
    return cursor;
}

void expand_braces(const char *pattern, void (*visit)(const char *pattern, void *data), void *data)
{
    const char *open = strchr(pattern, '{'), *close = open;
    if (!open)
        return visit(pattern, data);
    while (*close != '}')
        close = alternative_end(close + 1);
    for (const char *start = open + 1, *end; start <= close; start = end + 1) {
        end = alternative_end(start);
        char *choice = memory_format("%.*s%.*s%s", (int)(open - pattern), pattern,
                                     (int)(end - start), start, close + 1);
        expand_braces(choice, visit, data);
        free(choice);
    }
}

struct registration {
    struct elaboration *elaboration;
    const struct probe_family *family;
};

static void add_pattern(const char *pattern, void *data)
{
    const struct registration *registration = data;
    struct elaboration *elaboration = registration->elaboration;
    struct point_tree *tree = elaboration->points;
    char *copy = memory_string(pattern);
    for (char *rest = copy; rest;) {
        char *argument = strsep(&rest, "."), *name = strsep(&argument, "(");
        tree = add_child(elaboration, tree, name,
                         !argument          ? TYPE_NONE
                         : *argument == 'n' ? TYPE_LONG
                                            : TYPE_STRING);
    }
    VECTOR_PUSH_IN(elaboration->arena, &tree->families, registration->family);
    free(copy);
}

void point_tree_start(struct elaboration *elaboration)
{
    elaboration->points = ARENA_NEW(elaboration->arena, struct point_tree);
    for (const struct probe_family *const *family = probe_families; *family; family++)
        for (const char *const *pattern = (*family)->patterns; *pattern; pattern++)
            expand_braces(*pattern, add_pattern, &(struct registration){elaboration, *family});
}

void point_tree_add_alias(struct elaboration *elaboration, const struct probe_definition *alias)
{
    VECTOR_EACH (name, &alias->names) {
        struct point_tree *tree = elaboration->points;
        VECTOR_EACH (component, &(*name)->components) {
            if (component->argument)
                report_error(elaboration->diagnostics, component->span,
                             "the name of an alias cannot have an argument");
            tree = add_child(elaboration, tree, component->name, argument_of(component));
        }
        VECTOR_PUSH_IN(elaboration->arena, &tree->aliases, {alias, *name});
    }
}

struct matcher {
    struct elaboration *elaboration;
    const struct point *point;
    VECTOR(struct component) path;
    match_list matches;
};

/* `position` is that of the first component that the path does not cover. */
static void add_match(struct matcher *matcher, const struct point_tree *tree, size_t position,
                      bool by_wildcard)
{
    struct arena *arena = matcher->elaboration->arena;
    if (by_wildcard) {
        void **seen = scoped_slot(matcher->elaboration, tree, "matched by");
        if (*seen == (void *)(uintptr_t)matcher->elaboration->mark)
            return;
        *seen = (void *)(uintptr_t)matcher->elaboration->mark;
    }
    struct point *point = ARENA_NEW(arena, struct point);
    point->span = matcher->point->span;
    VECTOR_EACH (component, &matcher->path)
        VECTOR_PUSH_IN(arena, &point->components, *component);
    for (; position < matcher->point->components.count; position++)
        VECTOR_PUSH_IN(arena, &point->components, matcher->point->components.items[position]);
    VECTOR_PUSH_IN(arena, &matcher->matches, {tree, point, matcher->path.count, by_wildcard});
}

static void match_from(struct matcher *matcher, const struct point_tree *tree, size_t position,
                       bool by_wildcard);

static bool takes_any_name(const struct point_tree *tree)
{
    return strcmp(tree->name, ANY_NAME) == 0;
}

/* `name` is what the point has for the child. */
static void push_step(struct matcher *matcher, const struct point_tree *child, size_t position,
                      const char *name)
{
    struct component step = matcher->point->components.items[position];
    step.name = takes_any_name(child) ? name : child->name;
    if (!child->argument)
        step.argument = NULL;
    VECTOR_PUSH(&matcher->path, step);
}

/* One `*` stays within a component; `**` may also cross into the next, which takes the argument. */
static void match_wildcard(struct matcher *matcher, const struct point_tree *tree, size_t position,
                           const char *pattern)
{
    struct arena *arena = matcher->elaboration->arena;
    enum type argument = argument_of(&matcher->point->components.items[position]);
    VECTOR_EACH (place, &tree->children) {
        const struct point_tree *child = *place;
        bool takes_any = takes_any_name(child);
        push_step(matcher, child, position, takes_any ? arena_string(arena, pattern) : NULL);
        if (child->argument == argument && (takes_any || fnmatch(pattern, child->name, 0) == 0))
            match_from(matcher, child, position + 1, true);
        for (const char *stars = pattern; !child->argument && (stars = strstr(stars, "**"));
             stars += strspn(stars, "*")) {
            char *head = memory_format("%.*s*", (int)(stars - pattern), pattern);
            if (takes_any)
                VECTOR_LAST(&matcher->path).name = arena_string(arena, head);
            if (takes_any || fnmatch(head, child->name, 0) == 0)
                match_wildcard(matcher, child, position, stars);
            free(head);
        }
        matcher->path.count--;
    }
}

static void match_child(struct matcher *matcher, const struct point_tree *tree, size_t position,
                        bool by_wildcard, const char *name)
{
    const struct component *component = &matcher->point->components.items[position];
    const struct point_tree *child =
        *child_slot(matcher->elaboration, tree, name, argument_of(component));
    if (!child)
        return;
    push_step(matcher, child, position, component->name);
    match_from(matcher, child, position + 1, by_wildcard);
    matcher->path.count--;
}

static void match_from(struct matcher *matcher, const struct point_tree *tree, size_t position,
                       bool by_wildcard)
{
    if (position == matcher->point->components.count) {
        if (tree->families.count || tree->aliases.count)
            add_match(matcher, tree, position, by_wildcard);
        return;
    }
    const struct component *component = &matcher->point->components.items[position];
    size_t before = matcher->matches.count;
    if (strchr(component->name, '*')) {
        match_wildcard(matcher, tree, position, component->name);
    } else {
        match_child(matcher, tree, position, by_wildcard, component->name);
        if (strcmp(component->name, ANY_NAME) != 0)
            match_child(matcher, tree, position, by_wildcard, ANY_NAME);
    }
    if (matcher->matches.count == before && tree->aliases.count)
        add_match(matcher, tree, position, by_wildcard);
}

static int compare_matches(const void *left, const void *right)
{
    const struct match *first = left, *second = right;
    for (size_t index = 0; index < first->length && index < second->length; index++) {
        int order = strcmp(first->point->components.items[index].name,
                           second->point->components.items[index].name);
        if (order)
            return order;
    }
    return (int)first->length - (int)second->length;
}

match_list point_tree_match(struct elaboration *elaboration, const struct point *point)
{
    struct matcher matcher = {.elaboration = elaboration, .point = point};
    elaboration->mark++;
    match_from(&matcher, elaboration->points, 0, false);
    VECTOR_RELEASE(&matcher.path);
    VECTOR_SORT(&matcher.matches, compare_matches);
    return matcher.matches;
}

/* Notes the children, or only those that have the name. Returns how many there are. */
static size_t note_children(struct diagnostic *problem, const struct point_tree *tree,
                            const char *name, const char *introduction)
{
    enum {
        SHOWN = 20
    };
    struct text text = {0};
    size_t count = 0;
    VECTOR_EACH (child, &tree->children)
        if ((!name || strcmp(name, (*child)->name) == 0) && ++count <= SHOWN)
            text_add_format(&text, "%s%s", count > 1 ? ", " : "",
                            label_of(problem->arena, (*child)->name, (*child)->argument));
    if (count)
        diagnostic_note(problem, NOWHERE, "%s %s%s", introduction, text_string(&text),
                        count > SHOWN ? ", ..." : "");
    text_release(&text);
    return count;
}

static void note_alternatives(struct diagnostic *problem, const struct point_tree *tree,
                              const struct component *component)
{
    if (note_children(problem, tree, component->name, "it can be written as"))
        return;
    struct near_names near = {.wanted = component->name};
    VECTOR_EACH (child, &tree->children)
        near_offer(&near, (*child)->name);
    diagnostic_suggest_near(problem, &near);
    if (!near.count && !note_children(problem, tree, NULL, "what can come here:"))
        diagnostic_note(problem, NOWHERE, "nothing can follow '%s'", tree->name);
}

struct diagnostic *point_tree_explain(struct elaboration *elaboration, const struct point *point)
{
    struct diagnostics *diagnostics = elaboration->diagnostics;
    struct text text = {0};
    print_components(&text, point);
    const char *name = arena_string(elaboration->arena, text_string(&text));
    text_release(&text);

    const struct point_tree *tree = elaboration->points;
    VECTOR_EACH (component, &point->components) {
        const struct point_tree *child =
            *child_slot(elaboration, tree, component->name, argument_of(component));
        child = child ?: *child_slot(elaboration, tree, ANY_NAME, argument_of(component));
        const char *refusal =
            child ? NULL : point_refusal(elaboration->translation, point, component);
        if (refusal)
            return diagnostic_new(diagnostics, point->span, "the probe point %s %s", name, refusal);
        if (!child && strchr(component->name, '*'))
            return diagnostic_new(diagnostics, component->span, "no probe point matches %s", name);
        if (!child) {
            struct diagnostic *problem =
                diagnostic_new(diagnostics, component->span, "unknown probe point %s", name);
            note_alternatives(problem, tree, component);
            return problem;
        }
        tree = child;
    }
    struct diagnostic *problem =
        diagnostic_new(diagnostics, point->span, "the probe point %s is incomplete", name);
    note_children(problem, tree, NULL, "it can go on with");
    return problem;
}

bool point_tree_has_head(struct elaboration *elaboration, const char *name)
{
    VECTOR_EACH (child, &elaboration->points->children)
        if ((*child)->is_built_in && strcmp((*child)->name, name) == 0)
            return true;
    return false;
}

void point_tree_seal(struct elaboration *elaboration)
{
    VECTOR_EACH (child, &elaboration->points->children)
        (*child)->is_built_in = true;
}
