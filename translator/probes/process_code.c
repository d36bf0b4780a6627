/* Probes on a process's code: functions, their returns and callees, statements, labels and PLT
   stubs. */
#include "binary/search/site_check.h"
#include "translator/probes/code.h"

#include <inttypes.h>

/* For a return that is caught after a call instruction. */
#define CALL_GUARD "if (!_call_has_returned()) next"

static void set_ranges(const struct code_request *request, struct site *site,
                       const struct found_point *found)
{
    struct program *program = &request->resolution->translation->program;
    struct ptap_range jump = {found->site, found->jump_end};
    site->range_count = found->at_jump ? 1 : found->ranges.count;
    site->first_range = program_add_ranges(program, found->at_jump ? &jump : found->ranges.items,
                                           site->range_count);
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
static bool check_site(struct code_request *request, const struct found_point *found)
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
    bool is_named = code_names_its_sites(request) &&
                    (!point_find(request->point, "statement") || request->search.points.count == 1);
    return process_refuse_site(translation, request->subject->span, is_named, refusal->message);
}

static struct site *place_in_process(struct code_request *request, struct found_point *found)
{
    if (!check_site(request, found))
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
                  (code_names_its_sites(request) ? 0 : PTAP_SITE_UNNAMED);
    if (kind != PTAP_SITE_STATEMENT)
        set_ranges(request, site, found);
    if (request->returns && found->at_call) {
        site->address = found->ranges.items[0].end;
        request->resolution->guard = CALL_GUARD;
    }
    return site;
}

static void resolve_absolute(struct code_request *request, const struct process_target *process)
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
        code_add_site(request, search->points.items[0], NULL)->point = arena_format(
            request->arena, "process(%" PRId64 ").statement(%#" PRIx64 ").absolute", pid, absolute);
    else
        resolution_fail(request->resolution, request->subject, "%s", search->failure.message);
}

static bool add_model(const struct code_request *request)
{
    struct site *site = process_add_model(request->resolution,
                                          point_find(request->point, "inexact") ? PTAP_SITE_BEGIN
                                          : request->returns                    ? PTAP_SITE_RETURN
                                                                                : PTAP_SITE_ENTRY);
    if (!site)
        return false;
    struct code_point *point = site->payload;
    point->plt = code_names_stubs(request);
    if (point->plt && request->returns)
        request->resolution->guard = CALL_GUARD;
    return true;
}

static void resolve(struct resolution *resolution)
{
    struct code_request request = {.resolution = resolution, .place = place_in_process};
    if (!code_read_request(&request))
        return;
    resolution->can_be_bound = request.pattern.name && !point_find(request.point, "callee") &&
                               !point_find(request.point, "callees");
    process_target_list targets = process_find_targets(resolution);
    if (targets.count && point_find(request.point, "absolute")) {
        resolve_absolute(&request, targets.items);
        return;
    }
    code_add_sites(&request, &targets);
    if (point_find(request.point, "inexact") && targets.count)
        resolution->openings.count = 0;
    if (!resolution->needs_no_site && !add_model(&request))
        code_explain(&request, &targets);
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
