#include "translator/probes/code.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

enum {
    DEEPEST_CALLEES = 64,
};

static bool has(const struct code_request *request, const char *name)
{
    return point_find(request->point, name);
}

static const char *modifier(const struct code_request *request)
{
    static const char *const modifiers[] = {".return", ".call", ".inline", ".exported", ".nearest"};
    for (size_t i = 0; i < COUNT_OF(modifiers); i++)
        if (has(request, modifiers[i] + 1))
            return modifiers[i];
    return "";
}

static const char *place_text(const struct code_request *request, const struct found_point *found)
{
    const char *name = found->point.name;
    return process_quote(request->arena, found->file ? arena_format(request->arena, "%s@%s:%u",
                                                                    name, found->file, found->line)
                                                     : name);
}

static const char *point_text(const struct code_request *request, const struct found_point *found,
                              const struct found_point *caller)
{
    struct arena *arena = request->arena;
    if (!request->resolution->translation->listing) /* SystemTap's pp() names the callee alone. */
        caller = NULL;
    const char *place = place_text(request, caller ?: found), *detail = "";
    if (!request->pattern.name && (has(request, "statement") || !found->copy))
        place = arena_format(arena, "%#" PRIx64, found->site);
    if (caller)
        detail = arena_format(arena, ".callee(%s)", place_text(request, found));
    else if (found->label)
        detail = arena_format(arena, ".label(%s)", process_quote(arena, found->label));
    return arena_format(arena, "%s.%s(%s)%s%s", request->target->prefix, request->subject->name,
                        place, detail, modifier(request));
}

static bool is_wanted(struct code_request *request, const struct found_point *found)
{
    bool is_inlined = found->point.kind == POINT_INLINE;
    if (is_inlined && request->returns)
        request->inlined = found;
    if (has(request, "exported"))
        return found->exported;
    if (has(request, "inline"))
        return is_inlined;
    return !is_inlined || !(request->returns || has(request, "call"));
}

bool code_names_its_sites(const struct code_request *request)
{
    const char *label = point_string(request->point, "label");
    const char *callee = point_string(request->point, "callee");
    return !request->has_wildcard && !(label && pattern_has_wildcard(label)) &&
           !(callee && name_has_wildcard(callee, READING_PART)) && !has(request, "callees");
}

struct site *code_add_site(struct code_request *request, struct found_point *found,
                           const struct found_point *caller)
{
    struct site *site = is_wanted(request, found) ? request->place(request, found) : NULL;
    if (!site)
        return NULL;
    site->point = point_text(request, found, caller);
    site->function = found->point.name;
    site->payload = &found->point;
    const char *reason = table_get(&request->reasons, found->point.name);
    if (reason)
        site->remark = arena_format(request->arena, "not the source's count: %s", reason);
    if (request->returns)
        found->point.kind = POINT_RETURN;
    return site;
}

static bool is_defined(const struct translation *translation, const char *name)
{
    for (const char *const *each = translation->options->definitions; each && *each; each++)
        if (strcspn(*each, "=") == strlen(name) && strncmp(*each, name, strlen(name)) == 0)
            return true;
    return false;
}

/* A callee's site lists its caller's code, which ptap_called_from_site() looks for on the stack. */
static void add_callees(struct code_request *request, const struct found_point *caller)
{
    struct translation *translation = request->resolution->translation;
    int64_t depth = 1;
    point_number(request->point, "callees", &depth);
    depth = depth < DEEPEST_CALLEES ? depth : DEEPEST_CALLEES;
    const char *name = point_string(request->point, "callee") ?: "*";
    struct search callees = {.binary = caller->point.binary, .arena = request->arena};
    search_callees(&callees, caller, arena_copy(request->arena, name, strcspn(name, "@")), depth);
    uint32_t first =
        program_add_ranges(&translation->program, caller->ranges.items, caller->ranges.count);
    VECTOR_EACH (found, &callees.points) {
        bool is_certain = (*found)->at_jump || is_defined(translation, "STAP_CALLEE_MATCHALL");
        struct site *site = code_add_site(request, *found, caller);
        if (site && !is_certain) {
            site->parameter = first;
            site->spread = depth << 32 | caller->ranges.count;
        }
    }
    request->resolution->guard = "if (!_called_from_site()) next";
    failure_set(&request->search.failure, "%s makes no direct call to \"%s\" within %s",
                caller->point.name, name, binary_path(caller->point.binary));
}

/* A backtrace shows a PLT stub as "puts@plt". */
static bool names_stub(const struct code_request *request)
{
    return request->pattern.file && strcmp(request->pattern.file, "plt") == 0;
}

bool code_names_stubs(const struct code_request *request)
{
    return has(request, "plt") || names_stub(request);
}

static void search(struct code_request *request)
{
    struct search *search = &request->search;
    const char *label = point_string(request->point, "label");
    int64_t address;
    if (code_names_stubs(request))
        search_imports(search, &request->pattern);
    else if (point_number(request->point, "function", &address))
        search_function_at(search, address);
    else if (point_number(request->point, "statement", &address))
        search_instruction_at(search, address);
    else if (has(request, "statement"))
        search_statements(search, &request->pattern, has(request, "nearest"));
    else if (label)
        search_labels(search, &request->pattern, label);
    else
        search_functions(search, &request->pattern);
}

static void explain_unknown_function(struct code_request *request)
{
    struct binary *binary = request->search.binary;
    const char *name = request->pattern.name;
    struct diagnostic *problem =
        resolution_fail(request->resolution, request->subject, "no function \"%s\" in %s", name,
                        binary_path(binary));
    if (request->point->optional)
        return;
    struct near_names near = {.wanted = name};
    struct text names = {0};
    search_offer_functions(binary, &near);
    near_describe(&near, &names);
    if (near.count)
        diagnostic_note(problem, NOWHERE, "did you mean %s?", text_string(&names));
    text_release(&names);
    struct search imports = {.binary = binary, .arena = request->arena};
    struct failure failure;
    search_imports(&imports, &request->pattern);
    if (imports.points.count)
        diagnostic_note(
            problem, NOWHERE,
            "it is in a library: use .library(\"NAME\").function(\"%s\") or .plt(\"%s\")", name,
            name);
    else if (!binary_dwarf_is_whole(binary, &failure))
        diagnostic_note(problem, NOWHERE, "%s", failure.message);
}

static const char *why_none_is_wanted(const struct code_request *request)
{
    if (has(request, "exported"))
        return "is not exported";
    if (has(request, "inline"))
        return "is not inlined anywhere";
    return request->returns ? "is inlined everywhere, so it has no return to probe"
                            : "is inlined everywhere, so it is never called";
}

static void explain(struct code_request *request)
{
    struct search *search = &request->search;
    struct resolution *resolution = request->resolution;
    const char *path = binary_path(search->binary), *name = request->pattern.name;
    bool needs_dwarf = (request->pattern.file && !names_stub(request)) || has(request, "label") ||
                       has(request, "inline");
    if ((needs_dwarf && !binary_dwarf_is_whole(search->binary, &search->failure)) ||
        *search->failure.message) {
        resolution_fail(resolution, request->subject, "%s", search->failure.message);
        return;
    }
    if (search->points.count) {
        resolution_fail(resolution, request->subject, "%s %s",
                        name ?: search->points.items[0]->point.name, why_none_is_wanted(request));
        return;
    }
    if (code_names_stubs(request)) {
        resolution_fail(resolution, request->subject, "%s calls no \"%s\" through its PLT or GOT",
                        path, name);
        return;
    }
    NAME_EACH_READING (reading, name)
        if (request->pattern.file && !search->points.count)
            search_functions(search, &(struct source_pattern){.name = name, .reading = reading});
    if (!search->points.count) {
        explain_unknown_function(request);
        return;
    }
    const struct found_point *found = search->points.items[0];
    struct diagnostic *problem =
        resolution_fail(resolution, request->subject, "nothing in %s matches \"%s\"", path,
                        point_string(request->point, request->subject->name));
    if (found->file && !name_has_wildcard(name, READING_PART))
        diagnostic_note(problem, NOWHERE, "%s is at %s:%u", name, found->file, found->line);
}

/* Under a wildcard nobody expects every copy; under one name, a count that falls short misleads. */
static void warn_of_missed_calls(const struct code_request *request)
{
    struct translation *translation = request->resolution->translation;
    const char *name = request->pattern.name;
    const struct source *source = request->subject->span.source;
    bool is_in_library = source && source->is_shipped; /* which the user cannot change */
    if (!name || request->has_wildcard || translation->listing || !request->search.points.count ||
        is_in_library)
        return;
    const struct found_point *first = request->search.points.items[0];
    if (request->inlined)
        report_warning(&translation->diagnostics, request->subject->span,
                       "%s is also inlined, and those copies have no return to probe",
                       request->inlined->point.name);
    else if (request->search.has_doubtful_copy && !has(request, "call") &&
             !has(request, "exported"))
        report_warning(&translation->diagnostics, request->subject->span,
                       "an inlined copy of %s may hold several calls that the debuginfo does not "
                       "tell apart, so some calls may be missed",
                       name);
    else if (first->fragment && !strstr(name, ".part."))
        report_warning(
            &translation->diagnostics, request->subject->span,
            "the start of %s is inlined, and without debuginfo only the calls that reach "
            "the rest of it are seen",
            name);
}

/* With a wildcard, the other function is likely to be meant too. */
static void warn_of_merging(struct code_request *request)
{
    struct translation *translation = request->resolution->translation;
    if (translation->listing || !request->pattern.name || !code_names_its_sites(request) ||
        !has(request, "function"))
        return;
    VECTOR_EACH (found, &request->search.points) {
        const char *other = search_merged_with(&request->search, *found);
        if (other) {
            report_warning(&translation->diagnostics, request->subject->span,
                           "%s was merged with %s, so their calls cannot be told apart",
                           (*found)->point.name, other);
            return;
        }
    }
}

static void add_sites(struct code_request *request)
{
    size_t before = request->resolution->sites.count;
    VECTOR_EACH (found, &request->search.points) {
        if (has(request, "callee") || has(request, "callees"))
            add_callees(request, *found);
        else
            code_add_site(request, *found, NULL);
    }
    if (request->search.doubtful_import && !request->resolution->translation->listing)
        report_warning(&request->resolution->translation->diagnostics, request->subject->span,
                       "calls of %s may be missed: one call instruction serves several imports",
                       request->search.doubtful_import);
    if (request->resolution->sites.count == before)
        return;
    warn_of_missed_calls(request);
    warn_of_merging(request);
}

/* These sites fire at the start, once for each function, so that a script can mark its figures. */
static void add_inexact_sites(struct code_request *request)
{
    const char *wanted = point_string(request->point, "inexact");
    TABLE_EACH (entry, &request->reasons) {
        if (fnmatch(wanted, entry->value, 0) != 0)
            continue;
        struct site *site = resolution_add_site(request->resolution, PTAP_SITE_BEGIN);
        site->function = arena_copy(request->arena, entry->key, entry->key_size);
        site->format = entry->value;
        site->point =
            arena_format(request->arena, "%s.function(%s).inexact(%s)", request->target->prefix,
                         process_quote(request->arena, site->function),
                         process_quote(request->arena, site->format));
    }
    request->resolution->needs_no_site |= request->search.points.count > 0;
}

static bool needs_reasons(const struct code_request *request)
{
    return has(request, "inexact") ||
           (request->resolution->translation->lists_variables && has(request, "process") &&
            has(request, "function") && !has(request, "label") && !has(request, "callee") &&
            !has(request, "callees"));
}

static void resolve_in(struct code_request *request, const struct process_target *target)
{
    request->target = target;
    request->inlined = NULL;
    /* Under one name the inlined copies serve to explain a failure, or for a warning. */
    request->pattern.only_calls =
        request->has_wildcard && !has(request, "callee") &&
        (request->returns || has(request, "call") || has(request, "exported"));
    request->pattern.only_calls |= has(request, "inexact");
    request->search = (struct search){.binary = target->binary, .arena = request->arena};
    search(request);
    if (needs_reasons(request))
        search_inexact(&request->search, &request->pattern, &request->reasons);
    if (has(request, "inexact"))
        add_inexact_sites(request);
    else
        add_sites(request);
    table_release(&request->reasons);
}

/* One reading holds for all the files: a name that is exact in one is no wildcard in another. */
void code_add_sites(struct code_request *request, const process_target_list *targets)
{
    const char *name = request->pattern.name ?: "";
    NAME_EACH_READING (reading, name) {
        bool is_meant = false;
        request->pattern.reading = reading;
        request->has_wildcard = name_has_wildcard(name, reading);
        VECTOR_EACH (target, targets) {
            resolve_in(request, target);
            is_meant |= request->search.points.count || *request->search.failure.message;
        }
        if (is_meant)
            return;
    }
}

bool code_read_request(struct code_request *request)
{
    const struct point *point = request->point = request->resolution->point;
    struct failure failure;
    int64_t number;
    request->arena = &request->resolution->translation->arena;
    request->subject =
        point_find(point, "function") ?: point_find(point, "statement") ?: point_find(point, "plt");
    request->returns = has(request, "return");
    const char *text = point_string(point, request->subject->name);
    if (has(request, "plt")) {
        request->pattern.name = text ?: "*";
    } else if (text && !source_pattern_parse(text, &request->pattern, request->arena, &failure)) {
        resolution_fail(request->resolution, request->subject, "%s", failure.message);
        return false;
    }
    if (point_number(point, "callees", &number) && number < 1) {
        resolution_fail(request->resolution, point_find(point, "callees"),
                        "the depth must be at least 1");
        return false;
    }
    return true;
}

void code_explain(struct code_request *request, const process_target_list *targets)
{
    if (request->resolution->sites.count)
        return;
    if (targets->count == 1)
        explain(request);
    else if (targets->count)
        resolution_fail(request->resolution, request->subject,
                        "nothing matches in any of the %zu files%s", targets->count,
                        has(request, "library") ? "; for a library that is loaded later from "
                                                  "another folder, put that folder in the pattern"
                                                : "");
}
