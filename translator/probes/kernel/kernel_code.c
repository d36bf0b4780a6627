/* Probes on the code of the kernel and of its modules, by their debuginfo. A file that was made
   from BTF has no real addresses, so its functions are placed by name. */
#include "translator/core/target_kernel.h"
#include "translator/probes/code.h"
#include "translator/probes/kernel/kprobe_sites.h"
#include "translator/probes/kernel/parts.h"
#include "translator/probes/kernel/safety.h"

#include <fnmatch.h>
#include <string.h>

static struct site *place_in_kernel(struct code_request *request, struct found_point *found)
{
    struct resolution *resolution = request->resolution;
    struct translation *translation = resolution->translation;
    struct binary *binary = found->point.binary;
    const char *danger = kernel_danger_at(translation, found, request->returns);
    bool has_code = kernel_file_has_code(binary);
    uint32_t part = danger     ? PTAP_NONE
                    : has_code ? kernel_part_at(translation, binary, found->site)
                               : kernel_part_of_file(translation, binary);
    if (part == PTAP_NONE) {
        struct binary_symbol around = {.name = found->point.name};
        const char *name = found->point.name;
        if (found->point.kind == POINT_INLINE && binary_symbol_at(binary, found->site, &around))
            name = arena_format(request->arena, "%s, inlined in %s,", name, around.name);
        danger = danger ?: "is in a section that has no symbol by which to find it";
        failure_set(&request->search.failure, "%s is unsafe to probe: it %s", name, danger);
        kprobe_note_left_out(resolution, around.name, danger);
        return NULL;
    }
    struct site *site = kprobe_add_site(resolution, part, has_code ? found->site : 0);
    /* The kernel refuses instructions that it patches itself, which spoils only one of many copies.
     */
    if (!code_names_its_sites(request) || resolution->is_optional ||
        (found->point.kind != POINT_ENTRY && request->search.points.count > 1))
        site->flags = PTAP_SITE_UNNAMED;
    site->flags |= found->point.kind == POINT_ENTRY ? PTAP_SITE_AT_ENTRY : 0;
    return site;
}

/* What the point asks for that only DWARF can give, or NULL. */
static const char *need_of_dwarf(const struct code_request *request)
{
    return point_find(request->point, "statement") ? "statements"
           : point_find(request->point, "inline")  ? "inlined copies"
           : point_find(request->point, "label")   ? "labels"
           : request->pattern.file                 ? "source files"
           : !request->pattern.name                ? "addresses"
                                                   : NULL;
}

static void add_file(const struct code_request *request, const char *module,
                     process_target_list *targets)
{
    struct translation *translation = request->resolution->translation;
    const char *release = target_kernel_release(translation->options, request->arena);
    struct failure failure;
    struct binary *binary = kernel_file(translation, module, &failure);
    if (!binary) {
        resolution_fail(request->resolution, request->point->components.items, "%s",
                        failure.message);
        request->resolution->is_refused = !module;
    } else if (!kernel_file_has_code(binary) && need_of_dwarf(request)) {
        resolution_fail(request->resolution, request->subject,
                        "only BTF was found for %s, and it has no %s. Install the kernel's debug "
                        "package (apt install linux-image-%s-dbg)",
                        module ?: "the kernel", need_of_dwarf(request), release);
    } else {
        VECTOR_PUSH_IN(request->arena, targets,
                       {binary, PTAP_NONE,
                        module ? arena_format(request->arena, "module(%s)",
                                              process_quote(request->arena, module))
                               : "kernel"});
    }
}

static process_target_list find_files(const struct code_request *request)
{
    const char *pattern = point_string(request->point, "module");
    process_target_list targets = {0};
    if (!pattern || strchr(pattern, '/') || !pattern_has_wildcard(pattern)) {
        add_file(request, pattern, &targets);
        return targets;
    }
    const char *wanted = kernel_module_name(request->arena, pattern);
    file_list names = kernel_module_names(request->resolution->translation);
    VECTOR_EACH (name, &names)
        if (fnmatch(wanted, *name, 0) == 0)
            add_file(request, *name, &targets);
    if (!targets.count && !request->resolution->problem)
        resolution_fail(request->resolution, request->point->components.items,
                        "no module that is installed matches \"%s\"", pattern);
    return targets;
}

static void resolve_kernel_code(struct resolution *resolution)
{
    struct code_request request = {.resolution = resolution, .place = place_in_kernel};
    if (!resolution_has_kernel(resolution))
        return;
    if (point_find(resolution->point, "absolute")) {
        kprobe_resolve_absolute(resolution);
    } else if (code_read_request(&request)) {
        process_target_list targets = find_files(&request);
        code_add_sites(&request, &targets);
        code_explain(&request, &targets);
    }
}

#define KERNEL_PATTERN "{kernel,module(string)}"

const struct probe_family kernel_code_family = {
    .patterns =
        (const char *const[]){
            KERNEL_PATTERN ".function(string){,.call,.inline,.exported,.return}",
            KERNEL_PATTERN ".function(string).return.maxactive(number)",
            KERNEL_PATTERN ".function(string).label(string)",
            KERNEL_PATTERN ".statement(string){,.nearest}",
            "kernel.function(number){,.call,.return}",
            "kernel.statement(number){,.absolute}",
            NULL,
        },
    .resolve = resolve_kernel_code,
};
