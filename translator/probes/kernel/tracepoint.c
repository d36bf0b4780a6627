/* kernel.trace("system:event") and module("name").trace. For each tracepoint the kernel has a
   function __traceiter_EVENT(void *data, arguments...), whose debuginfo describes the arguments. */
#include "translator/probes/kernel/tracepoint.h"

#include "abi/kernel/tracepoints.h"
#include "binary/dwarf/datatype.h"
#include "binary/elf/symbols.h"
#include "translator/core/target_kernel.h"
#include "translator/probes/kernel/systems.h"
#include "translator/probes/kernel_files.h"
#include "translator/probes/process.h"

#include <ctype.h>
#include <dwarf.h>
#include <fnmatch.h>
#include <string.h>

#define ITERATOR "__traceiter_"
#define SYMBOL "__tracepoint_"
#define WILDCARDS "*?["

struct request {
    struct resolution *resolution;
    struct translation *translation;
    struct arena *arena;
    const char *system, *event; /* patterns */
    struct table searched;      /* modules, by name */
    struct table units;         /* those that have been read into `iterators` */
    struct table iterators;     /* the DIEs in the file that is being searched, by name */
    struct near_names near;
    const char *other_system; /* of an event whose name fits */
    struct failure failure;
};

static bool has_prefix(const char *name, const char *prefix)
{
    return name && strncmp(name, prefix, strlen(prefix)) == 0;
}

static Dwarf_Die *find_iterator(struct request *request, struct binary *binary,
                                const struct symbol *symbol)
{
    Dwarf_Die unit;
    if (!table_get(&request->iterators, symbol->name) &&
        binary_unit_at(binary, symbol->address, &unit) &&
        !table_get_bytes(&request->units, &unit.addr, sizeof unit.addr)) {
        *table_slot_bytes(&request->units, &unit.addr, sizeof unit.addr) = request;
        DIE_EACH_CHILD (die, &unit)
            if (dwarf_tag(&die) == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration) &&
                has_prefix(dwarf_diename(&die), ITERATOR))
                *table_slot(&request->iterators, dwarf_diename(&die)) =
                    arena_copy(request->arena, &die, sizeof die);
    }
    return table_get(&request->iterators, symbol->name);
}

static struct tracepoint *describe(struct request *request, struct binary *binary,
                                   const struct symbol *symbol)
{
    struct tracepoint *tracepoint = ARENA_NEW(request->arena, struct tracepoint);
    Dwarf_Die *iterator = find_iterator(request, binary, symbol);
    size_t count = 0;
    tracepoint->binary = binary;
    if (!iterator)
        return tracepoint;
    DIE_EACH_CHILD (die, iterator)
        if (dwarf_tag(&die) == DW_TAG_formal_parameter && count++ &&
            tracepoint->arguments.count < PTAP_MOST_EVENT_ARGUMENTS)
            VECTOR_PUSH_IN(request->arena, &tracepoint->arguments, die);
    return tracepoint;
}

static void consider(struct request *request, const char *asked, struct binary *binary,
                     const struct symbol *symbol)
{
    struct resolution *resolution = request->resolution;
    struct arena *arena = request->arena;
    const char *event = symbol->name + strlen(ITERATOR), *module;
    if (fnmatch(request->event, event, 0) != 0) {
        near_offer(&request->near, event);
        return;
    }
    const char *system = tracepoint_system(request->translation, asked, event);
    if (fnmatch(request->system, system, 0) != 0) {
        request->other_system = system;
        return;
    }
    kernel_file_owner(request->translation, binary, &module);
    struct site *site = resolution_add_site(resolution, PTAP_SITE_TRACEPOINT);
    site->provider = system;
    site->name = event;
    site->format = module;
    site->payload = describe(request, binary, symbol);
    site->spread = (int64_t)tracepoint_of(site)->arguments.count;
    site->parameter = resolution->is_optional || strpbrk(request->event, WILDCARDS);
    site->point = arena_format(
        arena, "%s.trace(%s)",
        point_find(resolution->point, "module")
            ? arena_format(arena, "module(%s)", process_quote(arena, asked))
            : "kernel",
        process_quote(arena, arena_format(arena, "%s%s%s", system, *system ? ":" : "", event)));
}

/* False if the module, or with NULL the kernel, has no debuginfo. */
static bool search(struct request *request, const char *module)
{
    if (table_get(&request->searched, module ?: ""))
        return true;
    *table_slot(&request->searched, module ?: "") = request;
    struct binary *binary = kernel_file(request->translation, module, &request->failure);
    if (!binary)
        return false;
    VECTOR_EACH (symbol, &binary_symbols(binary)->symbols)
        if (has_prefix(symbol->name, ITERATOR) && symbol->code && !strchr(symbol->name, '.'))
            consider(request, module, binary, symbol);
    table_release(&request->iterators);
    request->iterators = (struct table){0};
    return true;
}

/* A line of /proc/kallsyms or of Module.symvers has a symbol, a tab and the module. Releases
   `lines`. */
static void search_definers(struct request *request, struct text *lines)
{
    for (char *at = lines->bytes; at && (at = strstr(at, SYMBOL));) {
        char *line = strsep(&at, "\n") + strlen(SYMBOL);
        const char *event = strsep(&line, "\t");
        char *module = line ? (char *)file_name(strtok(line, "[]\t") ?: "") : NULL;
        if (!module || strcmp(module, "vmlinux") == 0 || fnmatch(request->event, event, 0) != 0 ||
            fnmatch(request->system,
                    tracepoint_listed_system(request->translation, event) ?: request->system, 0))
            continue;
        for (char *dash = module; (dash = strchr(dash, '-'));)
            *dash = '_';
        search(request, arena_string(request->arena, module));
    }
    text_release(lines);
}

static void search_named(struct request *request, const char *start, size_t length,
                         const char *rest)
{
    const char *pattern = arena_format(request->arena, "%.*s%s", (int)length, start, rest);
    file_list names = length && !request->resolution->sites.count
                          ? kernel_module_names(request->translation)
                          : (file_list){0};
    VECTOR_EACH (name, &names)
        if (!request->resolution->sites.count && fnmatch(pattern, *name, 0) == 0)
            search(request, *name);
}

/* There are thousands of modules, so only those are opened that are named after the system or the
   event, until one has it: xfs for xfs_ilock, scsi_mod for scsi:*, nfsv4 for nfs4_read. */
static void search_namesakes(struct request *request)
{
    const char *event = request->event;
    const char *system = strpbrk(request->system, WILDCARDS)
                             ? tracepoint_listed_system(request->translation, event) ?: ""
                             : request->system;
    size_t letters = strspn(event, "abcdefghijklmnopqrstuvwxyz");
    search_named(request, system, strlen(system), "");
    search_named(request, event, strcspn(event, "_" WILDCARDS), "");
    search_named(request, system, strlen(system), "*");
    search_named(request, event, isdigit((unsigned char)event[letters]) ? letters : 0, "*");
}

static void search_everywhere(struct request *request)
{
    const struct translator_options *options = request->translation->options;
    const site_list *sites = &request->resolution->sites;
    struct text lines = {0};
    if (!search(request, NULL) || (sites->count && !strpbrk(request->event, WILDCARDS)))
        return;
    if (target_kernel_is_running(options, request->arena) &&
        target_kernel_read_symbols(options, request->arena, &lines))
        search_definers(request, &lines);
    if (!sites->count)
        search_namesakes(request);
    if (!sites->count && file_read(arena_format(request->arena, "%s/Module.symvers",
                                                target_kernel_tree(options, request->arena)),
                                   &lines, NULL))
        search_definers(request, &lines);
    *request->failure.message = 0;
    text_release(&lines);
}

static void search_modules(struct request *request, const char *pattern)
{
    if (!strpbrk(pattern, WILDCARDS)) {
        search(request, pattern);
        return;
    }
    file_list names = kernel_module_names(request->translation);
    VECTOR_EACH (name, &names)
        if (fnmatch(pattern, *name, 0) == 0)
            search(request, *name);
    *request->failure.message = 0;
}

static void explain(struct request *request)
{
    struct resolution *resolution = request->resolution;
    const struct component *trace = point_find(resolution->point, "trace");
    const char *module = point_string(resolution->point, "module");
    if (*request->failure.message) {
        resolution_fail(resolution, NULL, "%s", request->failure.message);
        resolution->is_refused = !module;
        return;
    }
    struct diagnostic *problem =
        resolution_fail(resolution, trace, "%sLinux %s has no tracepoint \"%s\"",
                        module ? arena_format(request->arena, "module \"%s\" of ", module) : "",
                        target_kernel_release(request->translation->options, request->arena),
                        trace->argument->string);
    if (strpbrk(request->event, WILDCARDS))
        return;
    if (request->other_system && *request->other_system)
        diagnostic_note(problem, NOWHERE, "its system is \"%s\"", request->other_system);
    else if (request->other_system)
        diagnostic_note(problem, NOWHERE, "its system is not known: name the event alone");
    else if (request->near.count)
        diagnostic_suggest(problem, request->near.wanted, request->near.names, request->near.count);
    else if (!module)
        diagnostic_note(problem, NOWHERE,
                        "for a module that is not loaded, use module(\"NAME\").trace");
}

static void resolve_tracepoint(struct resolution *resolution)
{
    struct translation *translation = resolution->translation;
    const char *text = point_string(resolution->point, "trace"), *colon = strchr(text, ':');
    const char *module = point_string(resolution->point, "module");
    struct request request = {.resolution = resolution,
                              .translation = translation,
                              .arena = &translation->arena,
                              .system =
                                  colon ? arena_copy(&translation->arena, text, colon - text) : "*",
                              .event = colon ? colon + 1 : text};
    request.near.wanted = request.event;
    if (!resolution_has_kernel(resolution))
        return;
    if (module)
        search_modules(&request, module);
    else
        search_everywhere(&request);
    if (!resolution->sites.count)
        explain(&request);
    table_release(&request.searched);
    table_release(&request.units);
}

const struct probe_family tracepoint_family = {
    .patterns = (const char *const[]){"{kernel,module(string)}.trace(string)", NULL},
    .resolve = resolve_tracepoint,
};
