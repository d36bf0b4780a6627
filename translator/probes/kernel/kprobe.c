/* kprobe.function("name"), kprobe.module("m").function("name") and their .return. They need no
   debuginfo, and so have registers but no variables. Names are looked up if the kernel's symbols or
   its debuginfo are at hand; otherwise loading the module is what finds a wrong one. */
#include "binary/elf/symbols.h"
#include "binary/search/search.h"
#include "translator/core/target_kernel.h"
#include "translator/probes/kernel/kprobe_sites.h"
#include "translator/probes/kernel/parts.h"
#include "translator/probes/kernel/safety.h"
#include "translator/probes/process.h"

#include <fnmatch.h>
#include <string.h>

/* The functions of the kernel, or of one module. */
struct function_names {
    struct table names;
    bool is_whole; /* it has those of the loaded modules too */
};

static void release_lists(void *lists)
{
    TABLE_EACH (entry, (struct table *)lists)
        table_release(&((struct function_names *)entry->value)->names);
    table_release(lists);
}

/* A line is "address type name", and perhaps a tab and a module in brackets. */
static void add_listed(struct function_names *functions, char *lines, const char *module)
{
    for (char *line; (line = strtok_r(lines, "\n", &lines));) {
        char *type = strchr(line, ' ');
        if (!type || strlen(type) <= strlen(" t ") || !strchr("tTwW", type[1]))
            continue;
        char *owner = type + strlen(" t ");
        const char *name = strsep(&owner, "\t");
        if (!module || (owner && strcmp(owner, module) == 0))
            *table_slot(&functions->names, name) = functions;
    }
}

static void read_names(struct translation *translation, const char *module,
                       struct function_names *functions)
{
    struct arena *arena = &translation->arena;
    struct text symbols = {0};
    struct failure unwanted;
    if (target_kernel_read_symbols(translation->options, arena, &symbols))
        add_listed(functions, symbols.bytes, module ? arena_format(arena, "[%s]", module) : NULL);
    text_release(&symbols);
    functions->is_whole =
        functions->names.entries.count && target_kernel_is_running(translation->options, arena);
    struct binary *file =
        functions->names.entries.count ? NULL : kernel_file(translation, module, &unwanted);
    if (file)
        VECTOR_EACH (symbol, &binary_own_symbols(file)->symbols)
            if (symbol->code)
                *table_slot(&functions->names, symbol->name) = functions;
}

static const struct function_names *names_in(struct translation *translation, const char *module)
{
    void **slot = table_slot(
        translation_state(translation, "kprobe names", sizeof(struct table), release_lists),
        module ?: "");
    if (!*slot)
        read_names(translation, module,
                   *slot = ARENA_NEW(&translation->arena, struct function_names));
    return *slot;
}

static void add_kprobe(struct resolution *resolution, const char *module, const char *name,
                       bool may_be_missing)
{
    struct arena *arena = &resolution->translation->arena;
    struct site *site =
        kprobe_add_site(resolution, kernel_part_named(resolution->translation, module, NULL), 0);
    site->function = arena_string(arena, name);
    site->point = arena_format(
        arena, "kprobe%s.function(%s)%s",
        module ? arena_format(arena, ".module(%s)", process_quote(arena, module)) : "",
        process_quote(arena, name), site->kind == PTAP_SITE_KPROBE_RETURN ? ".return" : "");
    site->flags = PTAP_SITE_AT_ENTRY | (may_be_missing ? PTAP_SITE_UNNAMED : 0);
}

static void resolve_wildcard(struct resolution *resolution, const char *module, const char *pattern)
{
    const struct component *function = point_find(resolution->point, "function");
    const struct function_names *functions = names_in(resolution->translation, module);
    TABLE_EACH (entry, &functions->names) {
        if (fnmatch(pattern, entry->key, 0) != 0 || strstr(entry->key, ".cold"))
            continue;
        const char *danger =
            kernel_danger_of_name(entry->key, point_find(resolution->point, "return"));
        if (danger)
            kprobe_note_left_out(resolution, entry->key, danger);
        else
            add_kprobe(resolution, module, entry->key, true);
    }
    if (resolution->sites.count)
        return;
    resolution->is_refused = !functions->names.entries.count && !module;
    if (resolution->is_refused)
        resolution_fail(resolution, function,
                        "a wildcard needs /proc/kallsyms, so the module must be built on the "
                        "kernel that it is for, or with its System.map, vmlinux or BTF");
    else
        resolution_fail(resolution, function, "%s has no function %s that can be probed",
                        module ?: "the kernel", pattern);
}

/* A name that another kernel's list lacks may be that of a function in one of its modules. */
static void resolve_name(struct resolution *resolution, const char *module, const char *name)
{
    const struct component *function = point_find(resolution->point, "function");
    const struct function_names *functions = names_in(resolution->translation, module);
    const char *danger = kernel_danger_of_name(name, point_find(resolution->point, "return"));
    bool is_missing = functions->names.entries.count && !table_get(&functions->names, name);
    if (danger)
        resolution_fail(resolution, function, "%s is unsafe to probe: it %s", name, danger);
    else if (is_missing && module)
        resolution_fail(resolution, function, "the module %s has no function %s", module, name);
    else if (is_missing && functions->is_whole)
        resolution_fail(resolution, function,
                        "the running kernel has no function %s (see /proc/kallsyms)", name);
    else if (is_missing && resolution->is_alternative)
        resolution_fail(resolution, function, "Linux %s has no function %s",
                        target_kernel_release(resolution->translation->options,
                                              &resolution->translation->arena),
                        name);
    else
        add_kprobe(resolution, module, name,
                   resolution->is_optional && !resolution->is_alternative);
}

static void resolve_kprobe(struct resolution *resolution)
{
    const char *name = point_string(resolution->point, "function");
    const char *module = point_string(resolution->point, "module");
    if (!resolution_has_kernel(resolution))
        return;
    if (module)
        module = kernel_module_name(&resolution->translation->arena, module);
    if (!name)
        kprobe_resolve_absolute(resolution);
    else if (pattern_has_wildcard(name))
        resolve_wildcard(resolution, module, name);
    else
        resolve_name(resolution, module, name);
}

const struct probe_family kprobe_family = {
    .patterns =
        (const char *const[]){
            "kprobe{,.module(string)}.function(string){,.call,.return,.return.maxactive(number)}",
            "kprobe.statement(number).absolute",
            NULL,
        },
    .resolve = resolve_kprobe,
};
