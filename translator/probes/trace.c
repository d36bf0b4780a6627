/* Probes on the trace sites of include/ptap/trace.h, chosen by "FILE:LINE" or any level above. */
#include "binary/search/search.h"
#include "runtime/library/trace_format.h"
#include "support/site_path.h"
#include "translator/probes/marker.h"

struct candidate {
    const struct process_target *target;
    const struct marker *marker;
};

static bool has_strings(const char *format)
{
    struct ptap_trace_reader reader = {.cursor = format};
    struct ptap_conversion conversion;
    while (ptap_trace_next(&reader, &conversion))
        if (conversion.letter == 's')
            return true;
    return false;
}

static void add_site(struct resolution *resolution, struct candidate candidate, const char *path)
{
    struct arena *arena = &resolution->translation->arena;
    const struct marker *marker = candidate.marker;
    struct site *site = marker_add_site(resolution, candidate.target, marker,
                                        point_string(resolution->point, "trace"));
    if (!site)
        return;
    site->flags |= PTAP_SITE_TRACE;
    site->provider = marker->file;
    site->name = marker->line;
    site->format = marker->format;
    site->parameter = marker->operand_count;
    site->spread = has_strings(marker->format);
    site->point =
        arena_format(arena, "%s.trace(%s)", candidate.target->prefix, process_quote(arena, path));
}

static void explain(struct resolution *resolution, const char *place, size_t count)
{
    const struct component *trace = point_find(resolution->point, "trace");
    if (!count)
        resolution_fail(resolution, trace, "there are no trace sites in %s", place);
    else
        diagnostic_note(resolution_fail(resolution, trace, "no trace site in %s matches \"%s\"",
                                        place, point_string(resolution->point, "trace")),
                        NOWHERE, "ptap -L with .trace(\"*\") lists them; there are %zu", count);
}

static void resolve_trace(struct resolution *resolution)
{
    struct arena *arena = &resolution->translation->arena;
    resolution->can_be_bound = true;
    process_target_list targets = process_find_targets(resolution);
    VECTOR(struct candidate) candidates = {0};
    VECTOR(const char *) paths = {0};
    VECTOR_EACH (target, &targets) {
        marker_list sites = binary_trace_sites(target->binary, arena);
        VECTOR_EACH (site, &sites) {
            VECTOR_PUSH_IN(arena, &candidates, {target, site});
            VECTOR_PUSH_IN(arena, &paths, arena_format(arena, "%s:%s", site->file, site->line));
        }
    }
    bool *chosen = arena_allocate(arena, paths.count + 1);
    site_path_select(point_string(resolution->point, "trace") ?: "", paths.items, paths.count,
                     chosen);
    for (size_t i = 0; i < paths.count; i++)
        if (chosen[i])
            add_site(resolution, candidates.items[i], paths.items[i]);
    struct site *model = marker_add_model(resolution, PTAP_SITE_TRACE);
    if (model)
        model->parameter = MARKER_ARGUMENTS_MOST;
    if (targets.count && !resolution->sites.count)
        explain(resolution, marker_files_text(arena, &targets), paths.count);
    resolution->if_empty = marker_trace_call(arena, "_trace_print", &resolution->sites);
}

const struct probe_family trace_family = {
    .patterns = (const char *const[]){LIBRARY_PATTERN ".trace(string)", NULL},
    .resolve = resolve_trace,
};

const char *marker_trace_call(struct arena *arena, const char *function, const site_list *sites)
{
    int64_t most = 0;
    VECTOR_EACH (site, sites)
        most = (*site)->parameter > most ? (*site)->parameter : most;
    const char *call = function;
    for (int number = 1; number <= MARKER_ARGUMENTS_MOST; number++)
        call = arena_format(arena, number <= most ? "%s%s$__trace%d" : "%s%s0", call,
                            number == 1 ? "(" : ", ", number);
    return arena_format(arena, "%s)", call);
}
