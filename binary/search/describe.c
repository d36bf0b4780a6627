/* Completes a point with what the debuginfo says of it, when a probe first needs that. */
#include "binary/search/describe.h"

#include "binary/search/points.h"

static void marker_find_function(struct code_point *point)
{
    struct binary *binary = point->binary;
    struct search search = {.binary = binary, .arena = &binary->arena};
    struct function_copy *copy = innermost_copy_at(binary, point->address);
    if (!copy)
        return;
    const struct marker *marker = point->marker;
    *point =
        search_add(&search, POINT_STATEMENT, point->address, copy, source_shown_name(binary, copy))
            ->point;
    point->marker = marker;
}

bool point_describe(struct code_point *point, struct failure *failure)
{
    struct binary *binary = point->binary;
    if (point->marker && !point->described)
        marker_find_function(point);
    if (point->has_function)
        return true;
    point->described = true;
    if (point->plt)
        return fail(failure, "a PLT stub has no debuginfo; use int_arg() and its family");
    if (!binary_dwarf_is_whole(binary, failure))
        return false;
    return fail(failure, "the debuginfo of %s does not cover %s; build its source file with -g",
                binary->file.path, point->name);
}
