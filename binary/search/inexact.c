/* Finds the functions whose code is entered more or less often than their source is called. */
#include "binary/dwarf/merged.h"
#include "binary/dwarf/variants.h"
#include "binary/search/points.h"
#include "binary/search/recursion.h"

#include <string.h>

const char *search_merged_with(struct search *search, const struct found_point *found)
{
    struct binary *binary = found->point.binary;
    const struct merged_functions *merged =
        found->point.kind == POINT_ENTRY || found->point.kind == POINT_RETURN
            ? merged_functions_at(binary, found->point.entry)
            : NULL;
    const char *other = NULL;
    if (!merged)
        return NULL;
    VECTOR_EACH (source, &merged->sources) {
        const char *name = source_shown_name(binary, &(struct function_copy){.source = *source});
        if (!other || strcmp(other, found->point.name) == 0)
            other = name;
    }
    return merged->sources.count == 2
               ? other
               : arena_format(search->arena, "%s and %zu more", other, merged->sources.count - 2);
}

static void add_reason(struct search *search, struct table *reasons, const char *name,
                       const char *reason)
{
    const char **known = (const char **)table_slot(reasons, name);
    if (!*known)
        *known = reason;
    else if (!strstr(*known, reason))
        *known = arena_format(search->arena, "%s, %s", *known, reason);
}

static void add_inlined(struct search *search, const struct source_pattern *pattern,
                        struct table *reasons)
{
    struct binary *binary = search->binary;
    struct chosen_functions chosen = {0};
    struct table called = {0};
    VECTOR_EACH (found, &search->points)
        if ((*found)->point.kind != POINT_INLINE)
            *table_slot(&called, (*found)->point.name) = *found;
    choose_functions(search, pattern, &chosen);
    VECTOR_EACH (copy, &binary_functions(binary)->copies) {
        const char *name = copy->parent == NO_COPY ? NULL : chosen_name(&chosen, copy);
        if (name && !table_get(reasons, name) && copy_fits_place(search, copy, pattern) &&
            copy_starts_call(binary, copy))
            add_reason(search, reasons, name,
                       table_get(&called, name) ? "inlined" : "inlined everywhere");
    }
    table_release(&called);
    table_release(&chosen.names);
}

void search_inexact(struct search *search, const struct source_pattern *pattern,
                    struct table *reasons)
{
    struct source_text source = {0};
    if (pattern->name)
        add_inlined(search, pattern, reasons);
    VECTOR_EACH (each, &search->points) {
        const struct found_point *found = *each;
        const char *name = found->point.name, *other = search_merged_with(search, found);
        if (found->point.kind == POINT_INLINE)
            continue;
        enum recursion recursion = recursion_of(found, &source);
        if (found->fragment && !strstr(pattern->name ?: ".part.", ".part."))
            add_reason(search, reasons, name, "inlined");
        if (recursion != RECURSION_KEPT)
            add_reason(search, reasons, name,
                       recursion == RECURSION_LOOPED ? "recursion made a loop"
                                                     : "perhaps recursion made a loop");
        if (other)
            add_reason(search, reasons, name, arena_format(search->arena, "merged with %s", other));
    }
    source_text_release(&source);
}
