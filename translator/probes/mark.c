/* Probes on SDT markers. A point that names a provider and no file is looked for in the target, in
   its libraries, and last in the index of markers; process("*") goes straight to the index. */
#include "binary/index/index.h"
#include "binary/search/search.h"
#include "binary/search/site_check.h"
#include "translator/probes/marker.h"
#include "translator/probes/process_files.h"

#include <fnmatch.h>
#include <string.h>

struct request {
    struct resolution *resolution;
    struct arena *arena;
    const char *provider; /* or NULL */
    const char *name;
    struct near_names near_providers, near_names;
    size_t marker_count; /* in the files that were looked at */
    bool has_provider;
};

struct site *marker_add_site(struct resolution *resolution, const struct process_target *target,
                             const struct marker *marker, const char *pattern)
{
    bool is_named = !pattern_has_wildcard(pattern);
    struct failure why;
    if (!binary_check_marker(target->binary, marker->address, &why) &&
        !process_refuse_site(resolution->translation, resolution->point->span, is_named,
                             arena_format(&resolution->translation->arena,
                                          "cannot probe the marker %s in %s: %s", marker->name,
                                          binary_path(target->binary), why.message)))
        return NULL;
    struct code_point *point = ARENA_NEW(&resolution->translation->arena, struct code_point);
    *point = (struct code_point){target->binary,  POINT_STATEMENT,      marker->address,
                                 marker->address, .name = marker->name, .marker = marker};
    struct site *site = resolution_add_site(resolution, PTAP_SITE_STATEMENT);
    site->scope = target->scope;
    site->object = process_object(resolution->translation, target->binary);
    site->address = marker->address;
    site->semaphore = marker->semaphore;
    site->flags = is_named ? 0 : PTAP_SITE_UNNAMED;
    site->payload = point;
    return site;
}

struct site *marker_add_model(struct resolution *resolution, unsigned flags)
{
    static const struct marker unknown = {0};
    struct site *site = process_add_model(resolution, PTAP_SITE_STATEMENT);
    if (site) {
        site->flags = flags;
        ((struct code_point *)site->payload)->marker = &unknown;
    }
    return site;
}

const char *marker_files_text(struct arena *arena, const process_target_list *targets)
{
    return targets->count == 1 ? binary_path(targets->items[0].binary)
                               : arena_format(arena, "any of the %zu files", targets->count);
}

/* dtrace writes "query-start" where the note has "query__start". */
static const char *spell_dashes(struct arena *arena, const char *name)
{
    struct text spelt = {0};
    for (bool in_brackets = false; *name; name++) {
        in_brackets = *name == '[' || (in_brackets && *name != ']');
        text_add_format(&spelt, *name == '-' && !in_brackets ? "__" : "%c", *name);
    }
    const char *result = arena_string(arena, text_string(&spelt));
    text_release(&spelt);
    return result;
}

static bool is_wanted(struct request *request, const struct marker *marker)
{
    request->marker_count++;
    if (request->provider && fnmatch(request->provider, marker->provider, 0) != 0) {
        near_offer(&request->near_providers, marker->provider);
        return false;
    }
    request->has_provider = true;
    if (fnmatch(request->name, marker->name, 0) == 0)
        return true;
    near_offer(&request->near_names, marker->name);
    return false;
}

static void add_sites(struct request *request, const struct process_target *target)
{
    struct arena *arena = request->arena;
    marker_list markers = binary_markers(target->binary, arena);
    VECTOR_EACH (marker, &markers) {
        if (!is_wanted(request, marker))
            continue;
        struct site *site = marker_add_site(request->resolution, target, marker, request->name);
        if (!site)
            continue;
        const char *provider =
            request->provider
                ? arena_format(arena, ".provider(%s)", process_quote(arena, marker->provider))
                : "";
        site->flags |= PTAP_SITE_MARKER;
        site->provider = marker->provider;
        site->name = marker->name;
        site->point = arena_format(arena, "%s%s.mark(%s)", target->prefix, provider,
                                   process_quote(arena, marker->name));
    }
}

static void push_component(struct arena *arena, struct point *point, const char *name,
                           const char *argument)
{
    struct node *string = argument ? node_new(arena, NODE_STRING, point->span) : NULL;
    if (string)
        string->string = argument;
    VECTOR_PUSH_IN(arena, &point->components, {name, string, point->span});
}

/* Looks where process(PROGRAM).library(LIBRARY) would. Either may be NULL. Returns why there is no
   such file, or NULL. */
static struct diagnostic *look_in(struct request *request, const char *program, const char *library)
{
    struct point *point = ARENA_NEW(request->arena, struct point);
    point->span = request->resolution->point->span;
    push_component(request->arena, point, "process", program);
    if (library)
        push_component(request->arena, point, "library", library);
    struct resolution files = {.translation = request->resolution->translation, .point = point};
    process_target_list targets = process_find_targets(&files);
    VECTOR_EACH (target, &targets)
        add_sites(request, target);
    return files.problem;
}

static void look_in_index(struct request *request)
{
    struct resolution *resolution = request->resolution;
    struct diagnostic *problem = NULL;
    file_list paths = index_find(request->provider ?: "*", request->name, request->arena);
    VECTOR_EACH (path, &paths)
        problem = look_in(request, *path, point_string(resolution->point, "library")) ?: problem;
    if (resolution->sites.count)
        return;
    if (problem) {
        resolution->problem = problem;
        return;
    }
    diagnostic_note(
        resolution_fail(resolution, point_find(resolution->point, "mark"),
                        "no binary in the marker index has a marker \"%s\" of provider \"%s\"",
                        request->name, request->provider ?: "*"),
        NOWHERE,
        "name the file with process(\"PATH\"), or add its folder with `ptap-ctl index DIR`");
}

static void explain(struct request *request, const char *place)
{
    struct resolution *resolution = request->resolution;
    const struct component *mark = point_find(resolution->point, "mark");
    const struct near_names *near =
        request->has_provider ? &request->near_names : &request->near_providers;
    struct diagnostic *problem;
    if (!request->marker_count)
        problem = resolution_fail(resolution, mark, "there are no markers in %s", place);
    else if (request->has_provider)
        problem = resolution_fail(resolution, mark, "no marker \"%s\" in %s", request->name, place);
    else
        problem = resolution_fail(resolution, point_find(resolution->point, "provider"),
                                  "no provider \"%s\" in %s", request->provider, place);
    if (near->count)
        diagnostic_suggest(problem, near->wanted, near->names, near->count);
    if (!request->marker_count && !point_find(resolution->point, "library"))
        diagnostic_note(problem, NOWHERE, "for those of its libraries, add .library(\"*\")");
}

static bool names_no_file(const struct point *point)
{
    const struct component *process = point_find(point, "process");
    return point_find(point, "provider") && !point_find(point, "library") &&
           !(process && process->argument);
}

static void resolve(struct resolution *resolution)
{
    const struct point *point = resolution->point;
    struct arena *arena = &resolution->translation->arena;
    struct request request = {.resolution = resolution,
                              .arena = arena,
                              .provider = point_string(point, "provider"),
                              .name = spell_dashes(arena, point_string(point, "mark"))};
    request.near_providers.wanted = request.provider ?: "";
    request.near_names.wanted = request.name;
    if (strcmp(point_string(point, "process") ?: "", "*") == 0) {
        look_in_index(&request);
    } else if (names_no_file(point)) {
        look_in(&request, NULL, NULL);
        if (!request.has_provider)
            look_in(&request, NULL, "*");
        if (!request.has_provider)
            look_in_index(&request);
        else if (!resolution->sites.count)
            explain(&request, "the target");
    } else {
        resolution->can_be_bound = true;
        process_target_list targets = process_find_targets(resolution);
        VECTOR_EACH (target, &targets)
            add_sites(&request, target);
        if (!marker_add_model(resolution, PTAP_SITE_MARKER) && targets.count &&
            !resolution->sites.count)
            explain(&request, marker_files_text(arena, &targets));
    }
}

const struct probe_family mark_family = {
    .patterns = (const char *const[]){LIBRARY_PATTERN "{,.provider(string)}.mark(string)",
                                      "provider(string).mark(string)", NULL},
    .resolve = resolve,
};
