/* Probes on a process's code: functions, their returns and callees, statements, labels and PLT
   stubs. binary/search/search.h finds the places, and this file makes sites of them. */
#include "binary/search/search.h"
#include "binary/search/site_check.h"
#include "translator/probes/process.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

/* For a return that is caught after a call instruction. */
#define CALL_GUARD "if (!_call_has_returned()) next"

enum {
    DEEPEST_CALLEES = 64,
};

/* One point, in one of the files that it names. */
struct request {
    struct resolution *resolution;
    const struct point *point;
    struct arena *arena;
    const struct process_target *target;
    const struct component *subject; /* function, statement or plt */
    struct source_pattern pattern;   /* its name is NULL for an address */
    bool has_wildcard;               /* in the name, as that is now being read */
    bool returns;
    struct search search;
    const struct found_point *inlined; /* a copy that was left out for having no return */
    struct table reasons;              /* see search_inexact() */
};

static bool has(const struct request *request, const char *name)
{
    return point_find(request->point, name);
}

static const char *modifier(const struct request *request)
{
    static const char *const modifiers[] = {".return", ".call", ".inline", ".exported", ".nearest"};
    for (size_t i = 0; i < COUNT_OF(modifiers); i++)
        if (has(request, modifiers[i] + 1))
            return modifiers[i];
    return "";
}

static const char *place_text(const struct request *request, const struct found_point *found)
{
    const char *name = found->point.name;
    return process_quote(request->arena, found->file ? arena_format(request->arena, "%s@%s:%u",
                                                                    name, found->file, found->line)
                                                     : name);
}

static const char *point_text(const struct request *request, const struct found_point *found,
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

static void set_ranges(const struct request *request, struct site *site,
                       const struct found_point *found)
{
    struct program *program = &request->resolution->translation->program;
    struct ptap_range jump = {found->site, found->jump_end};
    site->range_count = found->at_jump ? 1 : found->ranges.count;
    site->first_range = program_add_ranges(program, found->at_jump ? &jump : found->ranges.items,
                                           site->range_count);
}

static bool is_wanted(struct request *request, const struct found_point *found)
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

static bool names_its_sites(const struct request *request)
{
    const char *label = point_string(request->point, "label");
    const char *callee = point_string(request->point, "callee");
    return !request->has_wildcard && !(label && pattern_has_wildcard(label)) &&
           !(callee && name_has_wildcard(callee, READING_PART)) && !has(request, "callees");
}

bool process_refuse_site(struct translation *translation, struct source_span span, bool is_named,
                         const char *reason)
{
    if (is_named)
        report_error(&translation->diagnostics, span, "%s", reason);
    else if (!translation->listing)
        report_warning(&translation->diagnostics, span, "%s", reason);
    return is_named;
}

/* False if the site is to be left out. */
static bool check_site(struct request *request, const struct found_point *found)
{
    struct translation *translation = request->resolution->translation;
    struct binary *binary = found->point.binary;
    struct failure why, *refusal = &request->search.failure;
    /* The end of a Go function's stack check was found by decoding from its entry. */
    bool is_go_entry = found->point.go && found->point.kind == POINT_ENTRY && !found->at_jump;
    if (binary_check_site(binary, is_go_entry ? found->point.entry : found->site, &why))
        return true;
    failure_set(refusal, "cannot probe %s in %s: %s", found->point.name, binary_path(binary),
                why.message);
    bool is_named = names_its_sites(request) &&
                    (!has(request, "statement") || request->search.points.count == 1);
    return process_refuse_site(translation, request->subject->span, is_named, refusal->message);
}

static struct site *add_site(struct request *request, struct found_point *found,
                             const struct found_point *caller)
{
    if (!is_wanted(request, found) || !check_site(request, found))
        return NULL;
    enum ptap_site_kind kind = request->returns && !found->at_call ? PTAP_SITE_RETURN
                               : found->point.kind == POINT_ENTRY  ? PTAP_SITE_ENTRY
                                                                   : PTAP_SITE_STATEMENT;
    struct site *site = resolution_add_site(request->resolution, kind);
    site->scope = request->target->scope;
    site->object = process_object(request->resolution->translation, found->point.binary);
    site->address = found->site;
    site->flags = (found->point.go ? PTAP_SITE_GO : 0) |
                  (found->at_loop_head ? PTAP_SITE_LOOP_HEAD : 0) |
                  (names_its_sites(request) ? 0 : PTAP_SITE_UNNAMED);
    site->point = point_text(request, found, caller);
    site->function = found->point.name;
    site->payload = &found->point;
    const char *reason = table_get(&request->reasons, found->point.name);
    if (reason)
        site->remark = arena_format(request->arena, "not the source's count: %s", reason);
    if (kind != PTAP_SITE_STATEMENT)
        set_ranges(request, site, found);
    if (request->returns)
        found->point.kind = POINT_RETURN;
    if (request->returns && found->at_call) {
        site->address = found->ranges.items[0].end;
        request->resolution->guard = CALL_GUARD;
    }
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
static void add_callees(struct request *request, const struct found_point *caller)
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
        struct site *site = add_site(request, *found, caller);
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
static bool names_stub(const struct request *request)
{
    return request->pattern.file && strcmp(request->pattern.file, "plt") == 0;
}

static void search(struct request *request)
{
    struct search *search = &request->search;
    const char *label = point_string(request->point, "label");
    int64_t address;
    if (has(request, "plt") || names_stub(request))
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

static void explain_unknown_function(struct request *request)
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

static const char *why_none_is_wanted(const struct request *request)
{
    if (has(request, "exported"))
        return "is not exported";
    if (has(request, "inline"))
        return "is not inlined anywhere";
    return request->returns ? "is inlined everywhere, so it has no return to probe"
                            : "is inlined everywhere, so it is never called";
}

static void explain(struct request *request)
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
    if (has(request, "plt") || names_stub(request)) {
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
static void warn_of_missed_calls(const struct request *request)
{
    struct translation *translation = request->resolution->translation;
    const char *name = request->pattern.name;
    if (!name || request->has_wildcard || translation->listing || !request->search.points.count)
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
static void warn_of_merging(struct request *request)
{
    struct translation *translation = request->resolution->translation;
    if (translation->listing || !request->pattern.name || !names_its_sites(request) ||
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

static void add_sites(struct request *request)
{
    size_t before = request->resolution->sites.count;
    VECTOR_EACH (found, &request->search.points) {
        if (has(request, "callee") || has(request, "callees"))
            add_callees(request, *found);
        else
            add_site(request, *found, NULL);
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
static void add_inexact_sites(struct request *request)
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

static bool needs_reasons(const struct request *request)
{
    return has(request, "inexact") ||
           (request->resolution->translation->lists_variables && has(request, "function") &&
            !has(request, "label") && !has(request, "callee") && !has(request, "callees"));
}

static void resolve_in(struct request *request, const struct process_target *target)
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
static void resolve_in_all(struct request *request, const process_target_list *targets)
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

static void resolve_absolute(struct request *request, const struct process_target *process)
{
    struct translation *translation = request->resolution->translation;
    int64_t pid, absolute;
    point_number(request->point, "process", &pid);
    point_number(request->point, "statement", &absolute);
    uint64_t address = absolute;
    struct search *search = &request->search;
    request->target = process;
    search->arena = request->arena;
    if (translation->options->guru)
        search->binary = process_file_at(translation, pid, &address, &search->failure);
    else
        failure_set(&search->failure, "an absolute address needs -g");
    if (search->binary)
        search_instruction_at(search, address);
    if (search->points.count)
        add_site(request, search->points.items[0], NULL)->point = arena_format(
            request->arena, "process(%" PRId64 ").statement(%#" PRIx64 ").absolute", pid, absolute);
    else
        resolution_fail(request->resolution, request->subject, "%s", search->failure.message);
}

static bool read_request(struct request *request)
{
    const struct point *point = request->point;
    struct failure failure;
    int64_t number;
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

static bool add_model(const struct request *request)
{
    struct site *site =
        process_add_model(request->resolution, has(request, "inexact") ? PTAP_SITE_BEGIN
                                               : request->returns      ? PTAP_SITE_RETURN
                                                                       : PTAP_SITE_ENTRY);
    if (!site)
        return false;
    struct code_point *point = site->payload;
    point->plt = has(request, "plt") || names_stub(request);
    if (point->plt && request->returns)
        request->resolution->guard = CALL_GUARD;
    return true;
}

static void resolve(struct resolution *resolution)
{
    struct request request = {.resolution = resolution,
                              .point = resolution->point,
                              .arena = &resolution->translation->arena};
    if (!read_request(&request))
        return;
    resolution->can_be_bound =
        request.pattern.name && !has(&request, "callee") && !has(&request, "callees");
    process_target_list targets = process_find_targets(resolution);
    if (targets.count && has(&request, "absolute")) {
        resolve_absolute(&request, targets.items);
        return;
    }
    resolve_in_all(&request, &targets);
    if (has(&request, "inexact") && targets.count)
        resolution->openings.count = 0;
    if (resolution->needs_no_site || add_model(&request))
        return;
    if (targets.count == 1 && !resolution->sites.count)
        explain(&request);
    else if (targets.count && !resolution->sites.count)
        resolution_fail(resolution, request.subject, "nothing matches in any of the %zu files%s",
                        targets.count,
                        has(&request, "library") ? "; for a library that is loaded later from "
                                                   "another folder, put that folder in the pattern"
                                                 : "");
}

const struct probe_family process_code_family = {
    .patterns =
        (const char *const[]){
            LIBRARY_PATTERN ".function{(number),(string)}{,.call,.inline,.exported,.return}",
            LIBRARY_PATTERN ".function{(number),(string)}.return.maxactive(number)",
            LIBRARY_PATTERN ".function(string).callee(string){,.call,.return}",
            LIBRARY_PATTERN ".function(string).callees{,(number)}",
            LIBRARY_PATTERN ".function(string).label(string)",
            LIBRARY_PATTERN ".function(string).inexact(string)",
            LIBRARY_PATTERN ".statement{(number),(string)}{,.nearest}",
            LIBRARY_PATTERN ".plt{,(string)}{,.return}",
            "process(number).statement(number).absolute",
            NULL,
        },
    .resolve = resolve,
};
